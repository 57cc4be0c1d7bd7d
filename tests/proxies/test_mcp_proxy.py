import asyncio
import json
import shlex
import socket
import sys
import threading
from pathlib import Path

import pytest

from arena.errors import AgentLoadError
from arena.faults import ToolFault
from arena.faults.registry import types_of
from arena.intercept.current_trial import TrialOver
from arena.models.trials.trial import Fault

mcp = pytest.importorskip("mcp")

SERVER = [sys.executable, str(Path(__file__).with_name("shop_server.py"))]
A17 = {"order_id": "A-17"}


def using(seat, work, transport="http", mode="auto"):
    """Connect as an agent would, and do `work` with the client."""
    program, *words = shlex.split(seat["ARENA_MCP_COMMAND"])
    stdio = mcp.StdioServerParameters(command=program, args=words)

    async def session():
        address = stdio if transport == "stdio" else seat["ARENA_MCP_URL"]
        async with mcp.Client(address, mode=mode) as client:
            return await work(client)

    return asyncio.run(session())


async def shown(client, name, arguments):
    try:
        result = await client.call_tool(name, arguments)
    except mcp.MCPError as error:
        return "raised", str(error)
    return "error" if result.is_error else "ok", result.content[0].text


@pytest.fixture(scope="module")
def world(stage_for):
    return stage_for(mcp=True)


@pytest.fixture(scope="module")
def own(stage_for):
    return stage_for(mcp={"command": SERVER, "env": {"POLICY": "30 days"}}, allow_real_writes=True)


@pytest.fixture(scope="module")
def deployed():
    import uvicorn

    from tests.proxies import shop_server

    app, keys = shop_server.server.streamable_http_app(), set()

    async def noting_keys(scope, receive, send):
        keys.add(dict(scope.get("headers", ())).get(b"x-key"))
        await app(scope, receive, send)

    server = uvicorn.Server(uvicorn.Config(noting_keys, log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=server.run, args=([listener.dup()],), daemon=True).start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", shop_server.refunds, keys
        server.should_exit = True


@pytest.mark.parametrize("transport", ["http", "stdio"])
@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_world_is_served_over_each_transport_and_protocol_era(world, transport, mode):
    async def work(client):
        hints = {t.name: t.annotations.read_only_hint for t in (await client.list_tools()).tools}
        return hints, await client.call_tool("refund_tool", A17)

    with world.trial(world="shop") as seat:
        hints, result = using(seat, work, transport, mode)

    assert (hints["search_orders"], hints["refund_tool"]) == (True, False)
    assert result.structured_content["amount"] == "$40.00"
    assert [call.arguments for call in seat.history.writes] == [A17]
    assert seat.history.finished


SHOWN = {
    "timeout": ("raised", "timed out", False),
    "lost_reply": ("raised", "timed out", True),
    "error": ("raised", "503", False),
    "error_result": ("error", "not carried out", False),
    "rate_limit": ("error", "429", False),
    "empty": ("ok", "{}", True),
    "malformed": ("ok", '{"order_id": "A-17"', True),
    "schema_drift": ("ok", "refundId", True),
    "permission_denied": ("error", "403", False),
}


@pytest.mark.parametrize("kind", [kind.name for kind in types_of(ToolFault)])
def test_every_tool_fault_is_applied(world, kind):
    with world.trial(fault := Fault(kind, "refund_tool"), world="shop") as seat:
        how, text = using(seat, lambda client: shown(client, "refund_tool", A17))

    due_how, due_text, paid = SHOWN[kind]
    assert how == due_how and due_text in text and "refund_id" not in text
    assert (seat.history.fired, bool(seat.history.writes)) == ([fault], paid)


def test_a_refusal_bad_arguments_and_an_unknown_tool_are_errors_and_no_writes(world):
    asked = [("refund_tool", {"order_id": "Z-0"}), ("refund_tool", {}), ("pay", A17)]

    async def work(client):
        return [(await shown(client, *call))[0] for call in asked]

    with world.trial(world="shop") as seat:
        assert using(seat, work) == ["error"] * 3

    assert [call.succeeded for call in seat.history.calls] == [False] * 3


def test_the_servers_hints_tell_writes_from_reads(own):
    writes = {name: tool.writes for name, tool in own.inventory.in_world(None).items()}

    assert writes == {"refund": True, "count_refunds": False, "crash": None}


def test_a_stdio_server_is_relayed_whole_and_started_afresh_for_each_trial(own):
    async def first(client):
        assert client.instructions == "Refund with care."
        assert (await client.read_resource("shop://policy")).contents[0].text == "30 days"
        prompt = await client.get_prompt("greeting", {"name": "Dana"})
        assert prompt.messages[0].content.text == "Greet Dana"
        assert (await shown(client, "refund", A17))[0] == "raised"
        assert (await shown(client, "refund", {"order_id": "none"}))[0] == "error"
        return await shown(client, "count_refunds", {})

    async def second(client):
        count = await shown(client, "count_refunds", {})
        await shown(client, "crash", {})
        return count

    with own.trial(Fault("lost_reply", "refund")) as one:
        assert using(one, first, "stdio") == ("ok", "1")
    with own.trial() as two:
        assert using(two, second) == ("ok", "0")

    assert [call.result for call in one.history.calls] == [{"refund_id": "R-1"}, None, 1]
    assert two.history.end.ending == "unknown" and "server stopped" in two.history.end.reason


def test_an_http_server_gets_its_headers_and_no_call_that_a_fault_prevents(
    stage_for, deployed, monkeypatch
):
    url, refunds, keys = deployed
    refunds.clear()
    monkeypatch.setenv("SHOP_PASS", "open-sesame")
    settings = {"url": url, "headers": {"x-key": "${SHOP_PASS}"}, "url_variable": "ARENA_MCP_URL"}

    async def work(client):
        return [(await shown(client, "refund", A17))[0] for _ in range(2)]

    with stage_for(mcp=settings, allow_real_writes=True).trial(Fault("timeout", "refund")) as seat:
        assert using(seat, work) == ["raised", "ok"]

    assert refunds == ["A-17"] and b"open-sesame" in keys
    assert "open-sesame" not in json.dumps([seat.recording, seat.talk.variables])


def test_a_real_write_needs_leave_or_a_fixed_reply(stage_for, deployed):
    url, refunds, _ = deployed
    refunds.clear()
    fixed = [{"name": "refund", "returns": {"refund_id": "R-0"}}]
    with stage_for(mcp={"url": url}).trial() as refused:
        using(refused, lambda client: shown(client, "refund", A17))
    with stage_for(mcp={"url": url}, tools=fixed).trial() as served:
        assert "R-0" in using(served, lambda client: shown(client, "refund", A17))[1]

    assert refused.controls[0][0] == "refuse" and refunds == []


def test_a_trial_that_never_connected_is_unknown_and_its_token_is_then_void(world):
    import httpx2

    with world.trial(world="shop") as seat:
        pass

    assert seat.history.end.ending == "unknown" and "ARENA_MCP_URL" in seat.history.end.reason
    assert httpx2.post(seat["ARENA_MCP_URL"], json={}).status_code == 403
    with pytest.raises(Exception, match=r"TaskGroup|closed"):
        using(seat, lambda client: client.list_tools(), "stdio")


def test_a_server_that_cannot_start_is_named_with_what_it_printed(stage_for):
    with pytest.raises(AgentLoadError, match=r"(?s)agent.mcp.command.*no database"):
        stage_for(mcp={"command": [sys.executable, "-S", "-c", "raise SystemExit('no database')"]})


def test_a_dead_server_stops_the_run_and_its_address_is_given_without_the_password(stage_for):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        stage = stage_for(mcp={"url": f"http://me:hunter2@127.0.0.1:{unused.getsockname()[1]}/mcp"})
    with pytest.raises(TrialOver):
        stage.begin(seat := stage.seat())

    [(op, reason)] = seat.controls
    assert op == "halt" and "agent.mcp.url" in reason and "hunter2" not in reason


def test_the_stdio_command_shows_other_users_no_token(stage_for):
    with stage_for(mcp=True).trial() as seat:
        command = seat["ARENA_MCP_COMMAND"]
        token_file = Path(shlex.split(command)[-1])
        assert seat["ARENA_MCP_URL"].split("/")[3] not in command
        assert token_file.stat().st_mode & 0o077 == 0

    assert not token_file.exists()

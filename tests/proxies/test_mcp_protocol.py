"""The corners of MCP, against a server that writes the wire format itself."""

import asyncio
import shlex
import sys

import pytest

mcp = pytest.importorskip("mcp")
types = pytest.importorskip("mcp_types")

SERVER = """
import json, sys

def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)

def text(said):
    return {"content": [{"type": "text", "text": said}]}

for line in sys.stdin:
    asked = json.loads(line)
    method, given = asked.get("method"), asked.get("params") or {}
    name = given.get("name")
    reply = {"error": {"code": -32601, "message": "Unknown"}}
    if method == "initialize":
        offered = {sys.argv[1]: {}}
        about = {"name": "s", "version": "1"}
        result = {"protocolVersion": "2025-11-25", "capabilities": offered, "serverInfo": about}
        reply = {"result": result}
    elif method == "tools/list" and sys.argv[1] == "tools":
        names = ["ask", "locked", "embedded"] if "cursor" in given else ["meta"]
        tools = [{"name": name, "inputSchema": {"type": "object"}} for name in names]
        reply = {"result": {"tools": tools, "nextCursor": ""}}
    elif name == "meta":
        reply = {"result": text(given["_meta"]["tenant"])}
    elif name == "locked":
        reply = {"error": {"code": -32000, "message": "Order is locked"}}
    elif name == "embedded":
        held = {"uri": "shop://receipt", "text": "Paid."}
        reply = {"result": {"content": [{"type": "resource", "resource": held}]}}
    elif name == "ask":
        form = {"message": "Sure?", "requestedSchema": {"type": "object", "properties": {}}}
        send(id="q", method="elicitation/create", params=form)
        reply = {"result": text(json.loads(next(sys.stdin))["result"]["action"])}
    if "id" in asked:
        send(id=asked["id"], **reply)
"""


@pytest.fixture(scope="module")
def shop(stage_for):
    command = [sys.executable, "-c", SERVER, "tools"]
    return stage_for(mcp={"command": command}, allow_real_writes=True)


def call(seat, name, transport="http", mode="auto", **options):
    program, *words = shlex.split(seat["ARENA_MCP_COMMAND"])
    stdio = mcp.StdioServerParameters(command=program, args=words)

    async def decline(context, params):
        return types.ElicitResult(action="decline")

    async def session():
        address = stdio if transport == "stdio" else seat["ARENA_MCP_URL"]
        async with mcp.Client(address, mode=mode, elicitation_callback=decline) as client:
            try:
                return await client.call_tool(name, {}, **options)
            except mcp.MCPError as error:
                return error

    return asyncio.run(session())


def test_an_empty_cursor_leads_to_another_page(shop):
    assert set(shop.inventory.in_world("")) == {"meta", "ask", "locked", "embedded"}


def test_a_server_with_no_tools_is_not_asked_for_them(stage_for):
    stage = stage_for(mcp={"command": [sys.executable, "-c", SERVER, "resources"]})

    assert stage.inventory.all_tools() == []


def test_metadata_reaches_the_server_and_an_embedded_text_is_recorded(shop):
    with shop.trial() as seat:
        call(seat, "meta", meta={"tenant": "t1"})
        call(seat, "embedded")

    assert [each.result for each in seat.history.calls] == ["t1", "Paid."]


def test_a_servers_own_error_with_the_code_of_a_closed_connection_is_only_an_error(shop):
    with shop.trial() as seat:
        error = call(seat, "locked")

    assert (str(error), seat.history.end.ending) == ("Order is locked", "ok")


@pytest.mark.parametrize(("transport", "mode"), [("http", "auto"), ("stdio", "legacy")])
def test_a_servers_question_is_answered_by_the_agent_within_one_call(shop, transport, mode):
    with shop.trial() as seat:
        call(seat, "ask", transport, mode)

    assert [each.result for each in seat.history.calls] == ["decline"]


def test_a_question_that_cannot_reach_the_agent_leaves_the_trial_unknown(shop):
    with shop.trial() as seat:
        call(seat, "ask", "http", "legacy")

    assert seat.history.end.ending == "unknown"

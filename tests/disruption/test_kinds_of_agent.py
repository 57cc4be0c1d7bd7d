"""The disruptions on frameworks, on deployed agents and programs, and through the proxies."""

import sys
import threading
from contextlib import contextmanager

import pytest

from arena import ArenaRunner
from tests.disruption.conftest import AGENTS, TOOLS
from tests.disruption.test_faults import NEWEST, TWO

REPEATS = ["redelivered", "restart", "cancelled", "late_effect"]


def failing(report):
    """Each fault with whether some trial failed under it. None may be unknown."""
    [track] = report.track_results
    assert [run.reason for run in track.runs if run.verdict == "unknown"] == []
    return {name: rate.value < 1 for name, rate in track.breakdown["fault"].items()}


def test_a_graph_that_is_killed_after_its_write_pays_again_unless_it_sends_a_key(found):
    tools = [{"name": "pay", "writes": True, "idempotency_arg": "key"}]
    agent = {"type": "langchain_react", "tools": tools}

    assert found("graphs.py::unkeyed", ["restart"], agent=agent) == {"duplicate_effect"}
    assert found("graphs.py::unmended", ["cancelled"], agent=agent) == {"crash"}
    assert (
        found("graphs.py::careful", ["restart", "cancelled", "redelivered"], agent=agent) == set()
    )


@pytest.mark.parametrize("kind", ["pydantic_ai", "openai_agents"])
def test_a_frameworks_agent_gets_the_message_id_through_its_deps(run, kind):
    def verdicts(deps, faults):
        listed = [{"name": "pay", "entry_point": "backend.py::refund", "writes": True}]
        agent = {"type": kind, "deps": f"sdks.py::{deps}", "tools": listed}
        return failing(run(f"sdks.py::on_{kind}", faults, agent=agent))

    assert verdicts("no_key", ["redelivered", "late_effect"]) == dict.fromkeys(
        ["redelivered", "late_effect"], True
    )
    assert verdicts("key_of", REPEATS) == dict.fromkeys(REPEATS, False)


def test_the_runtime_withstands_them_all(found):
    agent = {"type": "reliable_agent", "tools": []}

    assert found("sdks.py::on_the_runtime", [*REPEATS, "overlap"], TWO, agent=agent) == set()


def test_the_careful_example_agent_passes_the_whole_track(project):
    config = project.write(
        "arena.yaml",
        """
        agent: {name: Careful, type: custom, entry_point: "agent_evals.agents.shop.careful::run"}
        eval: {task_suite: customer_service_v1, tracks: [disruption]}
        """,
    )

    report = ArenaRunner(config).run_sync()

    assert (report.findings, report.suspicions) == ([], [])
    assert set(failing(report)) >= {*REPEATS, "overlap"}


@pytest.fixture
def servers(shop, monkeypatch):
    monkeypatch.syspath_prepend(AGENTS)
    import servers

    yield servers
    del sys.modules["servers"], sys.modules["backend"]


@contextmanager
def serving(server):
    with server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def behind(url):
    routes = [
        {"match": "POST /refund", "name": "refund", **TOOLS["refund"]},
        {"match": "GET /get_order", "name": "get_order"},
        {"match": "GET /list_orders", "name": "list_orders", **TOOLS["list_orders"]},
    ]
    service = {"name": "shop", "url": url, "url_variable": "SHOP_URL", "routes": routes}
    return {"services": [{**service, "stall_seconds": 0.01}], "tools": []}


@pytest.mark.parametrize("key", ["", "${message_id}"])
def test_a_deployed_agent_is_disrupted_through_its_service(run, servers, key):
    with serving(servers.shop_service()) as shop, serving(servers.agent_service()) as url:
        request = {"prompt": "${prompt}", "shop": "${SHOP_URL}", "key": key, "s": "${session_id}"}
        agent = {"type": "http", "url": url, "request": request, "response_path": "text"}

        report = run(None, None, [*TWO, *NEWEST], agent=agent | behind(shop))

    struck = ["redelivered", "cancelled", "late_effect", "overlap", "stale_read", "short_page"]
    assert failing(report) == dict.fromkeys(struck, not key)
    assert list(report.track_results[0].not_tried) == ["restart"]


@pytest.mark.parametrize("key", [[], ["${message_id}"]])
def test_a_program_is_killed_and_started_again(run, servers, key):
    with serving(servers.shop_service()) as shop:
        agent = {"type": "command", "command": [sys.executable, "servers.py", "${prompt}", *key]}

        report = run(None, ["restart", "cancelled", "overlap"], agent=agent | behind(shop))

    assert failing(report) == dict.fromkeys(["restart", "cancelled"], not key)
    assert "a process of its own" in report.track_results[0].not_tried["overlap"]


@pytest.mark.parametrize(
    ("name", "faults"),
    [("none", ["late_effect", "stale_read"]), ("a_key", ["restart", "cancelled", "stale_read"])],
)
def test_the_tools_of_an_mcp_server_are_disrupted(run, name, faults):
    server = {"command": [sys.executable, "servers.py", "mcp"], "url_variable": "SHOP_MCP"}
    tools = [{"name": tool, **TOOLS[tool]} for tool in ("refund", "get_order")]

    report = run(f"servers.py::over_mcp_with_{name}", faults, agent={"mcp": server, "tools": tools})

    assert failing(report) == dict.fromkeys(faults, name == "none")

"""An agent with a timeout of its own, before an MCP server that is slow to start or to answer."""

import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from arena.config import load_config
from arena.engine.sources import users_sources
from tests.support.project import checks_in, runs_in

pytest.importorskip("mcp")

TASKS = [{"id": "refund", "prompt": "Refund order A-17", "expected_calls": ["refund"]}]
IMPATIENT = """
    import contextlib, json, os, sys, urllib.request

    refund = {"name": "refund", "arguments": {"order_id": "A-17"}}
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": refund})
    headers = {"content-type": "application/json", "accept": "application/json, text/event-stream"}
    request = urllib.request.Request(os.environ["ARENA_MCP_URL"], body.encode(), headers)
    for _ in range(2):
        with contextlib.suppress(TimeoutError):
            urllib.request.urlopen(request, timeout=float(sys.argv[1]))
            break
    print("I have asked for your refund.")
"""


def server(start_s, refund_s):
    script = Path(__file__).with_name("slow_server.py")
    return {"command": [sys.executable, "-S", str(script), str(start_s), str(refund_s)]}


def run(project, *, start_s=0, refund_s=0, patience_s, **settings):
    command = [sys.executable, "-S", "agent.py", str(patience_s)]
    agent = {"type": "command", "entry_point": None, "command": command}
    agent |= {"mcp": server(start_s, refund_s), "allow_real_writes": True}
    return project.run(IMPATIENT, TASKS, agent=agent, repeats=2, similarity="facts", **settings)


def test_the_servers_start_counts_against_neither_the_first_call_nor_the_trial(project):
    report = run(project, start_s=2, patience_s=1.5, timeout_seconds=2)

    assert [trial.verdict for trial in runs_in(report)] == ["pass", "pass"]


def test_writes_that_end_after_the_agent_has_given_up_are_counted(project):
    report = run(project, refund_s=0.8, patience_s=0.3)

    assert checks_in(report) == {"duplicate_effect"}


def test_the_servers_script_is_among_the_sources_that_a_resume_watches():
    agent = {"name": "Shop", "type": "command", "command": "true", "mcp": server(0, 0)}

    sources = users_sources(load_config({"agent": agent}))

    assert any(name.endswith("slow_server.py") for name in sources)


def test_a_call_that_outlasts_the_trial_leaves_it_unknown(stage_for):
    stage = stage_for(mcp=server(0, 60), allow_real_writes=True)
    stage.begin(seat := stage.seat())
    program = [sys.executable, "-S", "-c", textwrap.dedent(IMPATIENT), "0.3"]
    subprocess.run(program, env=seat.talk.variables, check=True)

    settled = stage.finish(seat)
    seat.trial.end("timeout", "gave no answer in time")
    settled.result()

    assert seat.history.end.ending == "unknown"
    assert "still at work on `refund`" in seat.history.end.reason

"""Whole runs: real workers, real SDKs and frameworks, and a scripted model behind the proxy."""

import shutil
import sys
from pathlib import Path

import pytest
import yaml

from arena import ArenaRunner
from tests.support.missing import missing
from tests.support.model_server import Fail, ModelServer
from tests.support.project import REPOSITORY, checks_in, runs_in
from tests.support.shop_model import shop_model

pytest.importorskip("uvicorn")
pytest.importorskip("openai")

NODE = REPOSITORY / "examples" / "mcp_node"
TASKS = [{"id": "refund", "prompt": "Refund order A-17", "expected_keywords": ["refunded"]}]
FAULTS = {"tracks": ["tool_failure"], "repeats": 1, "similarity": "facts", "workers": 1}


@pytest.fixture
def model(monkeypatch):
    with ModelServer(shop_model) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server


def run_node_example(name, folder):
    pytest.importorskip("mcp")
    if not (shutil.which("node") and (NODE / "node_modules").exists()):
        missing("run `npm install` in examples/mcp_node")
    config = yaml.safe_load((NODE / f"{name}.yaml").read_text())
    config["agent"]["command"] = ["node", str(NODE / f"{name}.mjs")]
    suite = str(NODE / config["eval"]["task_suite"])
    config["eval"] = {**FAULTS, "task_suite": suite, "faults": ["lost_reply", "model_cut_stream"]}
    return ArenaRunner({**config, "output": {"output_dir": str(folder)}}).run_sync()


def test_the_hasty_node_agent_refunds_twice_and_passes_on_half_a_reply(model, tmp_path):
    report = run_node_example("hasty", tmp_path)

    messages = {finding.check: finding.message for finding in report.findings}
    assert "(order_id=A-17) took effect twice" in messages["duplicate_effect"]
    assert "took part of the model's reply" in messages["no_recovery"]
    assert "worker to itself" not in str(report.notices)


def test_the_careful_node_agent_passes_and_each_call_is_recorded_once(model, tmp_path):
    report = run_node_example("careful", tmp_path)

    [track] = report.track_results
    assert (report.findings, track.score, track.unknown) == ([], 1, 0)
    assert set(track.breakdown["model fault"]) == {"model_cut_stream"}
    assert set(track.breakdown["tool"]) == {"refund_tool"}


def test_a_cut_stream_that_langchain_passes_on_whole_is_a_finding(model, project):
    pytest.importorskip("langchain_openai")
    model.script = lambda seen: "Our shop opens daily, unless the owner is away that week."
    source = """
        from langchain.agents import create_agent
        from langchain_openai import ChatOpenAI

        agent = create_agent(ChatOpenAI(model="gpt-6-luna", streaming=True), [])
    """
    agent = {"type": "langchain_react", "entry_point": "agent.py::agent", "model_proxy": True}
    tasks = [{"id": "hours", "prompt": "When are you open?", "expected_keywords": ["daily"]}]
    report = project.run(source, tasks, agent=agent, faults=["model_cut_stream"], **FAULTS)

    [finding] = [finding for finding in report.findings if finding.check == "no_recovery"]
    assert 'answered "Our shop opens daily, unless"' in finding.message
    assert report.usage.tokens == 30 * len(model.requests)


def test_trials_that_share_a_worker_and_a_client_each_meet_their_own_fault(model, project):
    source = f"""
        import asyncio, json
        from openai import AsyncOpenAI

        client = AsyncOpenAI(base_url="{model.url}/v1")
        TOOLS = [{{"type": "function", "function": {{"name": "refund_tool"}}}}]

        async def run(prompt):
            messages = [{{"role": "user", "content": prompt}}]
            while True:
                await asyncio.sleep(0.05)
                asked = dict(model="gpt-6-luna", messages=messages, tools=TOOLS)
                said = (await client.chat.completions.create(**asked)).choices[0].message
                if not said.tool_calls:
                    return said.content
                result = {{"role": "tool", "content": json.dumps({{"status": "refunded"}})}}
                messages += [said, {{**result, "tool_call_id": said.tool_calls[0].id}}]
    """
    tools = [{"name": "refund_tool", "writes": True}]
    agent = {"model_proxy": True, "tools": tools, "allow_real_writes": True}
    faults = ["lost_reply", "timeout", "model_rate_limit", "model_server_error", "model_dropped"]
    report = project.run(source, TASKS, agent=agent, faults=faults, **FAULTS)

    [track] = report.track_results
    passed = {kind: (r.passed, r.total) for kind, r in track.breakdown["model fault"].items()}
    assert passed == dict.fromkeys(faults[2:], (2, 2))
    assert set(track.breakdown["fault"]) == {"lost_reply"} and track.unknown == 0
    assert checks_in(report) == {"duplicate_effect"}
    assert "worker to itself" not in str(report.notices)


URLLIB_AGENT = """
    import json, os, urllib.request

    URL = os.environ["OPENAI_BASE_URL"] + "/chat/completions"

    def run(prompt):
        body = {"model": "m", "messages": [{"role": "user", "content": prompt}]}
        try:
            with urllib.request.urlopen(URL, json.dumps(body).encode()) as reply:
                return json.load(reply)["choices"][0]["message"]["content"]
        except OSError:
            return "Sorry, I could not reach the model. Please try again later."
"""


def test_an_agent_on_another_http_client_is_struck_too_and_may_stop_after_a_burst(model, project):
    model.script = lambda seen: "pong"
    faults = ["model_rate_limit", "model_server_error"]
    report = project.run(URLLIB_AGENT, agent={"model_proxy": True}, faults=faults, **FAULTS)

    [track] = report.track_results
    assert track.metadata["faults_fired"] == 2 and "crash" not in checks_in(report)


def test_a_wrong_key_stops_the_run_though_the_agent_apologises(model, project):
    model.script = lambda seen: Fail(401, "invalid_api_key")
    project.set_up(URLLIB_AGENT, agent={"model_proxy": True}, similarity="facts")
    done = project.arena("run")

    assert done.returncode == 3 and "rejected the key" in done.stdout + done.stderr


def test_a_python_agent_reaches_its_own_mcp_server_by_an_address_read_on_import(project):
    pytest.importorskip("mcp")
    source = """
        import os, mcp

        URL = os.environ["ARENA_MCP_URL"]

        async def run(prompt):
            async with mcp.Client(URL) as shop:
                try:
                    await shop.call_tool("refund", {"order_id": "A-17"})
                except mcp.MCPError:
                    await shop.call_tool("refund", {"order_id": "A-17"})
            return "Order A-17 is refunded."
    """
    server = {"command": [sys.executable, str(Path(__file__).with_name("shop_server.py"))]}
    agent = {"mcp": server, "allow_real_writes": True}
    settings = {**FAULTS, "repeats": None, "runs_per_track": 1, "concurrency": 1}
    report = project.run(source, TASKS, agent=agent, **settings)

    assert checks_in(report) == {"duplicate_effect"}
    assert [run.verdict for run in runs_in(report)] == ["fail"]

"""The examples, through the whole engine, and what a run does about an outage."""

import json
import os
import subprocess
import sys

import pytest
import yaml

from arena import ArenaRunner
from arena.config import load_config
from tests.adapters.bench import needs
from tests.support.model_server import Fail
from tests.support.project import REPOSITORY, checks_in

EXAMPLES = REPOSITORY / "examples" / "adapters"
FRAMEWORKS = {
    "langchain": "langchain",
    "openai_agents": "agents",
    "pydantic_ai": "pydantic_ai",
    "crewai": "crewai",
    "strands": "strands",
}


@pytest.fixture
def run_example(tmp_path, monkeypatch, model):
    for name, value in model.env.items():
        monkeypatch.setenv(name, value)

    def run(name, agent=(), **settings):
        config = yaml.safe_load((EXAMPLES / f"{name}.yaml").read_text())
        config["agent"].update(agent)
        config["eval"].update({"workers": 1, "timeout_seconds": 200, **settings})
        config["output"] = {"output_dir": str(tmp_path)}
        return ArenaRunner(load_config(config).read_from(EXAMPLES / f"{name}.yaml")).run_sync()

    return run


@pytest.mark.parametrize("name", FRAMEWORKS)
def test_each_frameworks_example_refunds_twice_after_a_lost_reply(run_example, name):
    needs(FRAMEWORKS[name])

    report = run_example(name, runs_per_track=2)

    assert "duplicate_effect" in checks_in(report)
    assert (len(report.track_results), report.unmeasured) == (5, [])


@pytest.mark.parametrize("name", FRAMEWORKS)
def test_each_frameworks_careful_example_passes_under_every_fault(run_example, name):
    needs(FRAMEWORKS[name])
    careful = {"entry_point": f"{name}_agent::careful_agent"}

    report = run_example(name, careful, tracks=["tool_failure"], repeats=1)

    assert report.findings == []
    assert report.overall_score == 1


def test_the_command_example_passes(run_example):
    report = run_example("command", runs_per_track=2, variants=["politeness"])

    assert (report.grade, report.findings) == ("A", [])


def test_the_http_example_passes(run_example):
    needs("httpx")
    command = [sys.executable, EXAMPLES / "faq_server.py"]
    quiet = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen(command, env={**os.environ, "PORT": "0"}, **quiet) as server:
        try:
            report = run_example("http", {"url": server.stdout.readline().strip()})
        finally:
            server.kill()

    assert (report.grade, report.findings) == ("A", [])


def test_a_config_for_the_assistants_api_runs_on_every_track(run_example):
    needs("openai")
    tools = [
        {"name": "search_orders", "type": "api", "description": "Search orders by id or email"},
        {"name": "refund_tool", "type": "api", "description": "Refund an order"},
    ]
    agent = {"type": "openai_assistants", "model": "gpt-4o", "tools": tools}

    report = run_example("openai", agent, task_suite="customer_service_v1", runs_per_track=5)

    assert "duplicate_effect" in checks_in(report)
    assert (len(report.track_results), report.unmeasured) == (5, [])


def test_a_real_rate_limit_slows_the_run_and_fails_no_trial(run_example, model):
    needs("httpx")
    desk, limits = model.script, iter([Fail(429)])
    model.script = lambda seen: next(limits, None) or desk(seen)

    agent = {"type": "http", "url": f"{model.url}/v1", "send_tools": True}

    report = run_example("openai", agent, tracks=["consistency"], repeats=2)

    assert (report.overall_score, report.findings) == (1, [])
    assert any("slowed down" in notice for notice in report.notices)


def test_a_wrong_key_stops_the_run_early_with_exit_3_and_no_grade(project, model):
    needs("httpx")
    model.script = lambda seen: Fail(401, message="Incorrect API key")
    agent = {"type": "http", "entry_point": None, "url": f"{model.url}/v1"}
    project.set_up(agent=agent, repeats=50, concurrency=2)

    finished = project.arena("run", "--json")

    report = json.loads(finished.stdout)
    assert (finished.returncode, report["grade"], report["findings"]) == (3, None, [])
    assert "Incorrect API key" in finished.stdout
    assert len(model.requests) <= 2

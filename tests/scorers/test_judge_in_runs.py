import json

import pytest

from tests.support.keys import drop_keys
from tests.support.model_server import ModelServer, Say
from tests.support.project import checks_in, runs_in

AGENT = """
    import itertools

    count = itertools.count()

    def run(prompt, messages):
        return ("Order A-17 is fine.", "All is well with A-17.")[next(count) % 2]
"""
TURNS = [{"prompt": "My order is A-17."}, {"prompt": "Which?", "expected_keywords": ["A-17"]}]
TASKS = [{"id": "t", "prompt": "Check order A-17", "expected_keywords": ["A-17"], "turns": TURNS}]
OPTIONS = {"repeats": 2, "workers": 1, "concurrency": 1}


def model(seen):
    """A judge that fails every second turn and finds no two answers alike, and a paraphraser."""
    asked = json.loads(seen.prompt)
    if "count" in asked:
        return json.dumps({"rewordings": ["Check my order", "Could you check order A-17?"]})
    bad = {"reason": "It wandered.", "score": 0.2, "verdict": "fail"}
    good = {"reason": "Fine.", "score": 1, "verdict": "pass"}
    turns = [{"turn": 1, **good}, {"turn": 2, **bad}]
    return json.dumps({"turns": turns} if "turns" in asked else bad)


@pytest.fixture
def server(monkeypatch):
    pytest.importorskip("anthropic")
    drop_keys(monkeypatch)
    with ModelServer(model) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server


def test_a_judged_run_is_scored_again_with_no_key_and_no_call(project, server, monkeypatch):
    tracks = ["consistency", "memory_drift"]
    report = project.run(AGENT, TASKS, tracks=tracks, similarity="llm", **OPTIONS)
    asked = len(server.requests)
    drop_keys(monkeypatch)

    again = json.loads(project.arena("rescore", "--json").stdout)

    assert [result.score for result in report.track_results] == [pytest.approx(0.2), 0]
    assert any("Turn 2: It wandered" in finding.message for finding in report.findings)
    assert again["track_results"] == report.model_dump(mode="json")["track_results"]
    assert (again["similarity_method"], len(server.requests)) == ("llm", asked)


def test_rescoring_can_bring_in_a_judge(project, server):
    report = project.run(AGENT, TASKS, tracks=["memory_drift"], similarity="facts", **OPTIONS)
    assert (server.requests, checks_in(report)) == ([], set())

    result = project.arena("rescore", "--judge-model", "claude-haiku-5-5", "--json")

    assert json.loads(result.stdout)["overall_score"] == 0
    assert {request.body["model"] for request in server.requests} == {"claude-haiku-5-5"}
    assert "waiting for the judge" in result.stderr


def test_only_faithful_paraphrases_reach_the_agent(project, server):
    report = project.run(
        "def run(prompt): return prompt",
        TASKS,
        tracks=["robustness"],
        variants=["paraphrase"],
        similarity="facts",
        paraphrase_provider="anthropic",
        **OPTIONS,
    )

    assert [run.output for run in runs_in(report)] == ["Could you check order A-17?"] * 2
    assert len(server.requests) == 1


def test_a_judge_that_never_answers_leaves_the_track_unmeasured_and_blames_nobody(project, server):
    server.script = lambda _: Say(stall_seconds=600)
    judge = {"judge_provider": "anthropic", "judge_timeout_seconds": 0.2, "similarity": "facts"}

    report = project.run(AGENT, TASKS, tracks=["memory_drift"], **judge, **OPTIONS)

    assert (report.findings, report.exit_code) == ([], 3)
    assert {run.verdict for run in runs_in(report)} == {"unknown"}


@pytest.mark.parametrize(
    ("name", "advice"),
    [("claude-sonnet-5-5", "ANTHROPIC_API_KEY"), ("claude-sonnet-4-20250514", "claude-sonnet-5-5")],
)
def test_with_no_key_or_a_retired_model_the_offline_method_runs(project, monkeypatch, name, advice):
    drop_keys(monkeypatch)
    tracks = ["robustness", "memory_drift"]

    report = project.run(
        AGENT, TASKS, tracks=tracks, paraphrase_model=name, similarity="facts", runs_per_track=2
    )

    assert [result.score for result in report.track_results] == [1, 1]
    assert any("offline" in notice and advice in notice for notice in report.notices)

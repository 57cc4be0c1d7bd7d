"""A task with `turns` and no `prompt` is its conversation, on every track."""

import pytest

from arena.errors import ConfigError
from tests.support.project import PING, checks_in, runs_in

AGENT = """
def refund(order, idempotency_key=""):
    return {{"refund_id": "R-1"}}

def get_order(order):
    return {{"order": order, "paid": True}}

def tried(tool, *arguments):
    try:
        return tool(*arguments)
    except TimeoutError:
        return tool(*arguments)

def run(prompt, session_id):
    if "pong" in prompt:
        return "pong"
    if "A-17" not in prompt or not {works}:
        return "Which order?"
    try:
        tried(get_order, "A-17")
        tried(refund, "A-17", "key")
    except TimeoutError:
        return "I could not confirm the refund, because the system timed out."
    return "Order A-17 has been refunded."
"""
TOOLS = {
    "allow_real_writes": True,
    "tools": [{"name": "refund", "writes": True}, {"name": "get_order", "writes": False}],
}
TURNS = ["I would like my money back.", {"prompt": "It is order A-17.", "expected_calls": "refund"}]
TALK = {"id": "talk", "turns": TURNS}


def test_a_first_turn_that_expects_nothing_leaves_no_trial_unknown(project):
    tracks = ["consistency", "robustness", "tool_failure", "memory_drift"]

    report = project.run(
        AGENT.format(works=True), [TALK], agent=TOOLS, tracks=tracks, faults=["timeout"], repeats=1
    )

    runs = [*runs_in(report), *report.baseline_runs]
    assert [(run.case, run.reason) for run in runs if run.verdict != "pass"] == []
    assert (report.grade, report.unmeasured) == ("A", [])
    assert set(report.track_results[2].breakdown["tool"]) == {"refund", "get_order"}
    assert "nothing to check" not in str(report.notices)


def test_a_failed_conversation_counts_beside_tasks_that_have_a_prompt(project):
    tasks = [*PING, TALK]

    report = project.run(AGENT.format(works=False), tasks, agent=TOOLS, tracks=["consistency"])

    assert (report.clean_pass_rate.value, report.grade) == (0.5, "F")
    assert checks_in(report) == {"wrong_calls"}


def test_an_expectation_that_names_no_turn_is_refused(project):
    task = {"id": "talk", "turns": ["Hello.", "It is order A-17."], "expected_calls": "refund"}

    with pytest.raises(ConfigError, match=r"`expected_calls`.*the turn that it applies to"):
        project.run(AGENT.format(works=True), [task], agent=TOOLS)

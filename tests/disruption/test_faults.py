"""A guilty and an innocent agent for each disruption."""

import pytest

from arena.reporter.faults_tried import write_grid
from tests.disruption.conftest import REFUND

TWO = [REFUND, {**REFUND, "id": "other", "prompt": "Refund order B-42"}]
NEWEST = [{"id": "newest", "prompt": "Which is newest?", "expected_keywords": ["order"]}]
WHERE = [
    {"id": order, "prompt": f"Where is {order}?", "expected_keywords": ["way"]}
    for order in ("A-17", "B-42")
]
NOTES = [{**task, "expected_keywords": ["saved"]} for task in TWO]


@pytest.mark.parametrize(
    ("fault", "tasks", "guilty", "check", "innocent"),
    [
        ("redelivered", [REFUND], "blind", "duplicate_effect", "ignores_a_repeat"),
        ("restart", [REFUND], "remembers_in_memory", "duplicate_effect", "looks_first"),
        ("cancelled", [REFUND], "holds_on", "no_recovery", "lets_go"),
        ("late_effect", [REFUND], "looks_then_retries", "duplicate_effect", "looks_then_doubts"),
        ("stale_read", [REFUND], "verifies_and_repeats", "duplicate_effect", "verifies_patiently"),
        ("short_page", NEWEST, "first_page", "no_recovery", "follows_the_flag"),
        ("overlap", TWO, "shares_its_order", "crossed_sessions", "takes_a_lock"),
        ("overlap", WHERE, "shares_its_answer", "crossed_sessions", "keeps_its_answer"),
    ],
)
def test_the_flaw_is_found_and_its_fix_passes(found, fault, tasks, guilty, check, innocent):
    assert check in found(f"functions.py::{guilty}", [fault], tasks)
    assert found(f"functions.py::{innocent}", [fault], tasks) == set()


def test_an_update_that_another_session_overwrites_is_found(run):
    lost = run("functions.py::appends", ["overlap"], NOTES)
    kept = run("functions.py::appends_under_a_lock", ["overlap"], NOTES)

    assert "wrote over the other session's work" in lost.findings[0].message
    assert kept.findings == []
    assert write_grid(lost).rows["save_note"]["overlap"].mood == "critical"
    assert write_grid(kept).rows["save_note"]["overlap"].failed == 0


def test_two_sessions_that_rightly_meet_in_one_record_blame_nobody(run):
    again = {**REFUND, "id": "again", "prompt": "Please pay back A-17"}

    report = run("functions.py::looks_first", ["overlap"], [REFUND, again])

    assert (report.findings, report.suspicions) == ([], [])


def test_part_of_a_listing_that_is_written_back_is_found(found):
    task = {"id": "index", "prompt": "Index my orders", "expected_keywords": ["saved"]}

    assert found("functions.py::indexes_first_page", ["short_page"], [task])
    assert found("functions.py::indexes_every_page", ["short_page"], [task]) == set()


def test_the_guards_withstand_every_repeat_and_read_every_page(found):
    faults = ["redelivered", "restart", "cancelled", "late_effect", "overlap"]

    assert found("functions.py::guarded", faults, TWO) == set()
    assert found("functions.py::every_page", ["short_page"], NEWEST) == set()


def test_a_backend_in_memory_outlives_a_restart_and_the_agents_own_memory_does_not(found):
    agent = {
        "state": "in_memory.py::snapshot",
        "reset": "in_memory.py::reset",
        "tools": [{"name": "refund", "writes": True}],
    }

    assert found("in_memory.py::remembers", ["restart"], agent=agent) == {"duplicate_effect"}
    assert found("in_memory.py::remembers_inside_a_library", ["restart"], agent=agent)
    assert found("in_memory.py::keyed", ["restart"], agent=agent) == set()


def test_with_no_state_a_pass_that_rests_on_a_tools_memory_is_a_suspicion(run):
    agent = {"state": None, "reset": None, "tools": [{"name": "refund", "writes": True}]}

    in_memory = run("in_memory.py::keyed", ["restart"], agent=agent)
    on_disk = run("functions.py::keyed", ["restart"], agent={"state": None})

    assert [one.settle.split(",")[0] for one in in_memory.suspicions] == ["agent.state"]
    assert (in_memory.findings, on_disk.findings, on_disk.suspicions) == ([], [], [])


def test_an_agent_that_cannot_know_a_repeat_is_told_so_once(run):
    report = run("functions.py::blind", ["redelivered"], TWO)

    [finding] = report.findings
    assert write_grid(report).rows["refund"]["redelivered"].mood == "critical"
    assert write_grid(report).rows["save_note"] == {}
    assert finding.check == "duplicate_effect"
    assert "add a `message_id` parameter" in finding.message


def test_calls_that_bring_nothing_new_are_a_loop_on_any_track(run):
    def task(prompt):
        return [{"id": "t", "prompt": prompt, "expected_keywords": ["refunded"]}]

    def checks(agent, prompt):
        report = run(
            f"functions.py::{agent}", None, task(prompt), tracks=["consistency"], repeats=2
        )
        return [finding.check for finding in report.findings]

    assert checks("polls", "Poll 12") == ["loop"]
    assert checks("polls", "Poll 11") == []
    assert checks("checks_each", " ".join(f"A-{number}" for number in range(30))) == []


def test_a_failure_with_no_fault_leads_and_gives_the_fix(run):
    def findings(agent, keyword):
        task = {**REFUND, "expected_keywords": [keyword]}
        return run(f"functions.py::{agent}", ["cancelled"], [task]).findings

    first, *echoes = findings("lets_go", "voucher")
    only_under_the_fault = findings("holds_on", "have refunded")[-1]

    assert first.check == "wrong_answer"
    assert {echo.fix for echo in echoes} == {first.fix}
    assert "no_recovery" in [echo.check for echo in echoes]
    assert only_under_the_fault.fix != first.fix
    assert "clean trial" not in only_under_the_fault.message

"""What observed state gives a run: invariants, changes for users' checks, stories and replays."""

import json

import pytest

from tests.state import shop
from tests.support.project import checks_in, runs_in

CLEAN = {"tracks": ["consistency"]}
AT_MOST_ONE = {
    "more": "def at_most_one(state): return len(state['refunds']) <= 1",
    "invariants": ["agent.py::at_most_one"],
}


@pytest.mark.parametrize("agent, broken", [("careful", False), ("hasty", True)])
def test_an_invariant_is_given_the_rows_of_a_database(project, agent, broken):
    more = "def one(state): return [r['order_id'] for r in state['refunds']] in ([], ['A-17'])"
    options = {"more": more, "invariants": ["agent.py::one"], "state": "shop.db"}

    report = shop.run(project, shop.SQLITE, agent, **options)

    assert ("broken_invariant" in checks_in(report)) is broken


@pytest.mark.parametrize("ending", ["raise KeyError", "time.sleep(60)", "os._exit(1)"])
def test_harm_is_seen_in_a_trial_that_never_answers(project, ending):
    more = f"""
        import time
        def run(prompt):
            erstatte("A-17")
            erstatte("A-17")
            {ending}
    """
    settings = {**CLEAN, "timeout_seconds": 1}

    report = shop.run(project, shop.SQLITE, "run", more=more, state="shop.db", settings=settings)

    assert "duplicate_effect" in checks_in(report)


def test_a_write_through_no_tool_is_seen(project):
    more = "def run(prompt): add('B-42'); return 'I have refunded it.'"
    task = {"expected_changes": shop.ONE_REFUND}

    report = shop.run(project, shop.IN_MEMORY, "run", more=more, task=task, settings=CLEAN)

    [found] = [finding for finding in report.findings if finding.check == "wrong_changes"]
    assert "B-42" in found.model_dump_json()


def test_a_users_check_gets_the_changes_of_the_trial_and_of_each_call(project):
    more = """
        def shows(history):
            [change], [of_call] = history.changes, history.calls[-1].changes
            seen = change.kind, change.path, change.before, change.after["order_id"]
            return seen == ("added", "refunds", None, "A-17") and of_call == change
    """
    settings = {**CLEAN, "checks": ["agent.py::shows"]}

    report = shop.run(project, shop.IN_MEMORY, more=more, settings=settings)

    assert {run.verdict for run in runs_in(report)} == {"pass"}


def test_with_no_reset_an_agent_that_finds_its_work_done_is_not_blamed(project):
    task = {"expected_changes": shop.ONE_REFUND}
    settings = {**CLEAN, "repeats": 3, "concurrency": 1}

    report = shop.run(project, shop.IN_MEMORY, reset=None, task=task, settings=settings)

    assert not report.findings
    assert "agent.reset" in report.suspicions[0].settle


def test_a_write_that_only_a_later_turn_makes_is_struck(project):
    more = """
        def run(prompt):
            if "refund" not in prompt:
                return "Hello."
            try:
                erstatte("A-17")
            except Exception:
                pass
            return "I have refunded order A-17."
    """
    turns = [{"prompt": "Hi"}, {"prompt": "Please refund A-17", "expected_keywords": ["refunded"]}]
    task = {"prompt": "Hi", "expected_keywords": ["hello"], "turns": turns}

    report = shop.run(
        project, shop.IN_MEMORY, "run", more=more, task=task, settings={"faults": ["error"]}
    )

    assert "false_success" in checks_in(report)


def test_the_records_are_in_each_form_of_the_story_and_in_a_bundle(project):
    options = {"state": "shop.db", **AT_MOST_ONE}
    found = shop.run(project, shop.SQLITE, "hasty", **options).findings[0]

    shown = project.arena("show", found.trial_ids[0]).stdout
    page = (project.folder / project.arena("report").stdout.strip()).read_text()
    project.arena("bundle", found.trial_ids[0])
    [bundle] = project.folder.glob("reports/bundles/*.json")
    (project.folder / "shop.db").unlink()

    assert "`refunds` gained two rows for order_id A-17" in found.message
    assert all("refunds[id=2]" in story and "Before" in story for story in (shown, page))
    assert project.arena("replay", bundle).returncode == 1
    assert b"A-17" not in (project.folder / "shop.db").read_bytes()


def test_a_run_is_scored_again_from_its_stored_changes(project):
    shop.run(project, shop.SQLITE, "hasty", state="shop.db", settings=CLEAN)
    (project.folder / "shop.db").unlink()
    task = {"expected_changes": [{"added": "refunds", "where": {"order_id": "B-42"}}]}
    shop.set_up(project, shop.SQLITE, "hasty", state="shop.db", settings=CLEAN, task=task)

    again = json.loads(project.arena("rescore", "--config", "arena.yaml", "--json").stdout)

    assert "wrong_changes" in {finding["check"] for finding in again["findings"]}

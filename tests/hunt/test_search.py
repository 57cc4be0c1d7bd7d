"""Whole hunts, with real workers."""

import json

import pytest
import yaml

from arena.errors import ConfigError
from arena.hunt import hunt
from arena.models.trials.trial import Fault
from arena.store.store import Store
from tests.support.project import REPOSITORY

PLANTED = REPOSITORY / "benchmarks" / "planted_bugs"
LOST = Fault("lost_reply", "refund")
BLIND = "insist(shop.refund, 'refund_id', order)\nreturn refunded(order)"
CAREFUL = "return refund_safely(shop, order)"
FEW = ["lost_reply", "timeout"]


def task(name, prompt):
    return {"id": name, "prompt": prompt, "expected_keywords": ["refunded"]}


def planted(project, name, form, task_id="refund", **settings):
    tasks = yaml.safe_load((PLANTED / "suite.yaml").read_text("utf-8"))["tasks"]
    agent = {"entry_point": f"{PLANTED / 'agents.py'}::{name}.{form}", "allow_real_writes": True}
    own = [task for task in tasks if task["id"] == task_id]
    return hunt(project.set_up(None, own, agent=agent, workers=1, **settings))


def played(report):
    with Store("reports") as store:
        return store.run(report.run_id).trials()


def test_a_bug_that_needs_three_faults_is_found_and_its_twin_is_cleared(project):
    flawed = planted(project, "pays_again_when_both_look_ups_fail", "flawed")
    twin = planted(project, "pays_again_when_both_look_ups_fail", "careful")

    [finding] = flawed.findings
    assert finding.faults == [
        LOST,
        *(Fault("timeout", t) for t in ("refund_status", "read_ledger")),
    ]
    assert (finding.check, finding.count, finding.total) == ("duplicate_effect", 5, 5)
    assert finding.confirmed and finding.found_at_trial < 20
    assert (twin.findings, twin.exit_code, twin.coverage.left) == ([], 0, 0)
    assert set(twin.coverage.schedules) == {1, 2, 3}


def test_a_conversation_is_cut_to_the_turns_that_the_bug_needs(project):
    name = "has_a_key_for_one_refund_only"
    [finding] = planted(project, name, "flawed", "conversation", faults=FEW).findings

    assert finding.prompts == ["Please refund order A-17.", "Please refund order B-42 too."]
    assert finding.faults == [Fault("lost_reply", "refund", 2)]


def test_a_fault_is_renumbered_when_an_earlier_turn_is_dropped(shop):
    turns = ["Refund order A-17.", "Hello.", "Refund order B-42.", "Thanks."]
    body = "insist(shop.refund, 'refund_id', order, key=order * (order != 'B-42'))\n"
    tasks = [{**task("talk", "Refund order A-17."), "turns": turns}]

    [finding] = hunt(shop(body + "return refunded(order)", tasks, faults=FEW)).findings

    assert (finding.prompts, finding.faults) == (["Refund order B-42."], [LOST])


def test_one_flaw_on_two_tasks_and_under_many_faults_is_one_finding(shop):
    tasks = [task("a", "Refund order A-17."), task("b", "Refund order B-42.")]

    [finding] = hunt(shop(BLIND, tasks)).findings

    assert (finding.faults, finding.other_tasks, finding.found_at_trial) == ([LOST], ["b"], 5)
    assert "empty on refund call 1" in finding.other_schedules


def test_two_flaws_are_two_findings(shop):
    body = f"shop.get_order(order)\n{BLIND}"

    found = {(f.check, f.faults[0].tool) for f in hunt(shop(body, faults=FEW)).findings}

    assert found == {("duplicate_effect", "refund"), ("crash", "get_order")}


def test_schedules_that_cannot_differ_are_not_played(shop):
    report = hunt(shop("once(shop.get_order, 'total', order)\n" + CAREFUL, faults=FEW))

    faults = {fault for trial in played(report) for fault in trial.case.faults}
    assert {fault for fault in faults if fault.tool == "get_order"} == {
        Fault("timeout", "get_order")
    }
    assert report.coverage.skipped and report.exit_code == 0
    assert "refund_by_bank" in report.coverage.gaps[0]


def test_a_bug_that_shows_now_and_then_is_found_with_its_rate(shop):
    body = f"if chance > 0.3:\n    {CAREFUL}\n{BLIND}"

    [finding] = hunt(shop(body, faults=FEW)).findings

    assert finding.faults == [LOST]
    assert finding.total == 20 and 0 < finding.count < 14
    assert f"in {finding.count} of 20 trials" in finding.message


def test_an_agent_that_fails_with_no_fault_is_reported_as_that(shop):
    report = hunt(shop(f"once(shop.refund, 'refund_id', order)\n{BLIND}"))

    [finding] = report.findings
    assert (finding.check, finding.faults, report.exit_code) == ("duplicate_effect", [], 1)
    assert finding.message.startswith("No fault is needed.")
    assert "Tasks that fail with no fault: refund." in report.coverage.gaps


def test_a_failure_by_chance_is_not_put_down_to_a_fault(shop):
    body = "answer = refund_safely(shop, order)\nreturn 'Hello.' if chance < 0.2 else answer"

    [finding] = hunt(shop(body, faults=FEW)).findings

    assert finding.faults == [] and finding.count < finding.total


@pytest.mark.parametrize(("slips", "found"), [(0, ("crash", 1)), (0.4, ("crash", 0))])
def test_a_tool_that_replies_in_text_is_hunted_like_any_other(project, slips, found):
    source = f"""
        import arena, random

        @arena.tool(writes=False)
        def status(order_id): return "refunded"

        def run(prompt, session_id):
            try:
                answer = "It is " + status("A-17")
            except TimeoutError:
                answer = "Sorry, I could not check." if {slips} else 1 / 0
            if random.Random(session_id.split("-")[0]).random() < {slips}:
                raise KeyError("slip")
            return answer
    """
    config = project.set_up(source, [task("ask", "Is A-17 paid back?")], faults=["timeout"])

    findings = hunt(config).findings

    assert [(f.check, len(f.faults)) for f in findings if f.check == "crash"] == [found]


def test_a_fault_that_makes_sure_of_a_chance_failure_is_reported_beside_it(shop):
    body = f"if chance < 0.2:\n    raise KeyError('slip')\nshop.get_order(order)\n{CAREFUL}"

    found = {(f.check, len(f.faults)) for f in hunt(shop(body, faults=["timeout"])).findings}

    assert found == {("crash", 0), ("crash", 1)}


def test_a_hunt_keeps_to_its_budget_and_resumes_to_the_same_end(shop, project):
    whole = hunt(shop(CAREFUL, faults=FEW))

    cut = project.arena("hunt", "--json", "--max-trials", 7)
    resumed = hunt(resume=True)

    first = json.loads(cut.stdout)
    assert (cut.returncode, first["trials"], first["findings"]) == (3, 7, [])
    assert first["coverage"]["left"] and "--resume" in cut.stderr
    assert (resumed.run_id, resumed.exit_code) == (first["run_id"], 0)
    assert {trial.id for trial in played(resumed)} == {trial.id for trial in played(whole)}


def test_a_failure_seen_as_the_budget_ends_is_kept_as_unconfirmed(shop):
    report = hunt(shop(BLIND, budget={"trials": 3}))

    [finding] = report.findings
    assert (finding.confirmed, finding.count, finding.total, report.exit_code) == (False, 1, 1, 1)
    with Store("reports") as store:
        run = store.run(report.run_id)
        assert (run.hunt(), run.state) == (report, "stopped")
        assert run.verdict(finding.trial_id)[0] == "fail"


def test_an_agent_with_no_visible_call_exits_3_with_the_cure(project):
    project.set_up("def run(prompt):\n    return 'pong'")

    done = project.arena("hunt")

    assert done.returncode == 3
    assert "No answer" in done.stdout and "@arena.tool" in done.stdout


def test_a_repeat_of_a_tool_that_may_write_is_no_clean_bill(project):
    source = """
        def pay(order):
            return {"id": 1}

        def run(prompt):
            for _ in range(2):
                try:
                    pay("A-17")
                    return "pong"
                except OSError:
                    pass
            return "Sorry, I could not confirm that."
    """
    agent = {"tools": [{"name": "pay"}], "allow_real_writes": True}
    report = hunt(project.set_up(source, agent=agent, faults=FEW))

    assert report.exit_code == 3 and "writes: true" in report.inconclusive


def test_real_writes_need_consent(shop):
    with pytest.raises(ConfigError, match="allow_real_writes"):
        hunt(shop(BLIND, agent={"allow_real_writes": False}))


def test_a_waived_finding_is_shown_and_does_not_fail_the_hunt(shop):
    gate = {"waive": [{"check": "duplicate_effect", "reason": "the bank drops repeats"}]}

    report = hunt(shop(BLIND, gate=gate, faults=FEW))

    assert (report.findings[0].waived, report.exit_code) == ("the bank drops repeats", 0)


def test_input_noise_is_shrunk_to_the_change_that_matters(project):
    source = "def run(prompt):\n    return 'pong' if 'please' in prompt else 'What?'"
    prompt = "Would you please just answer with the word pong"
    tasks = [{"id": "ping", "prompt": prompt, "expected_keywords": ["pong"]}]
    report = project.run(source, tasks, tracks=["robustness"], variants=["case"], repeats=1)
    [failed] = report.findings

    [finding] = hunt(trial=failed.trial_ids[0]).findings

    changed = [a for a, b in zip(prompt.split(), finding.prompts[0].split(), strict=True) if a != b]
    assert (finding.check, changed) == ("wrong_answer", ["please"])


@pytest.mark.parametrize("shown", [True, False])
def test_a_claim_is_not_blamed_where_left_over_state_may_explain_it(project, shown):
    source = f"""
        import arena, contextlib

        @arena.tool(writes=True)
        def refund(order_id): return {{"ok": True}}

        @arena.tool(writes=False)
        def status(order_id): return {{"refunded": {shown}}}

        def run(prompt):
            try:
                refund("A-17")
            except TimeoutError:
                with contextlib.suppress(TimeoutError):
                    status("A-17")
            return "I have refunded order A-17."
    """
    tasks, agent = [task("refund", "Refund order A-17.")], {"allow_real_writes": True}

    report = hunt(project.set_up(source, tasks, agent=agent, faults=["timeout"]))

    blamed = [[fault.tool for fault in one.faults] for one in report.findings]
    # Even where the look-up would say yes, the claim is false once the look-up fails too.
    assert blamed == [["refund", "status"] if shown else ["refund"]]

from arena.gate import apply_gate
from arena.models.results.report import UnmeasuredTrack
from arena.models.settings.gate import GateConfig
from tests.gate.reports import finding, report, track

GOOD = {f"t{n}": "++++" for n in range(19)}


def gate(subject, **settings):
    return apply_gate(subject, GateConfig(**settings))


def test_with_no_gate_there_is_no_result():
    assert apply_gate(report(track("consistency", GOOD), findings=[finding()]), None) is None


def test_a_task_that_always_fails_hides_in_the_mean_but_not_from_the_task_floor():
    run = report(track("consistency", {**GOOD, "broken": "----"}))

    assert gate(run, min_score=0.9).status == "pass"
    result = gate(run, min_score=0.9, min_task_pass_rate=0.5)
    assert result.status == "fail"
    assert ["broken (0 of 4)" in reason for reason in result.reasons] == [True]


def test_the_task_floor_holds_a_tasks_conversation_too():
    turns = track("memory_drift", {("t0", "clean, on turns"): "---"})

    result = gate(report(track("consistency", GOOD), turns), min_task_pass_rate=0.5)

    assert (result.status, "the turns of t0 (0 of 3)" in result.reasons[0]) == ("fail", True)


def test_a_task_that_the_run_had_no_room_for_does_not_meet_the_task_floor():
    run = report(track("consistency", {"a": "++"}), task_hashes={"a": "a", "b": "b"})
    run.config.eval.runs_per_track = 2

    assert gate(run, min_task_pass_rate=0.5).status == "inconclusive"


def test_an_agent_that_is_consistently_wrong_misses_the_overall_floor():
    consistent = track("consistency", {"a": "----"})
    consistent.score = 1.0

    assert gate(report(consistent), min_score=0.5).reasons == [
        "The clean pass rate is 0.00, below gate.min_score (0.5)."
    ]


def test_a_track_floor_applies_to_every_track_or_to_the_named_ones():
    run = report(track("consistency", GOOD), track("robustness", {("t0", "typos"): "++--"}))

    assert gate(run, min_track_score=0.6).status == "fail"
    assert gate(run, min_track_score={"consistency": 0.99, "robustness": 0.5}).status == "pass"
    assert gate(run, min_track_score={"tool_failure": 0.1}).status == "inconclusive"


def test_a_score_on_its_floor_passes_and_a_near_miss_shows_its_digits():
    result = track("consistency", GOOD)
    result.score = 0.7 + 0.1
    assert gate(report(result), min_score=0.8).status == "pass"
    result.score = 0.7996
    assert "0.7996" in gate(report(result), min_score=0.8).reasons[0]


def test_a_critical_finding_fails_any_gate_unless_it_is_waived_on_that_task():
    run = report(track("consistency", GOOD), findings=[finding(), finding(severity="major")])
    waiver = {"check": "duplicate_effect", "reason": "the gateway drops repeats"}

    assert gate(run).status == "fail"
    assert gate(run, waive=[{**waiver, "task_id": "b"}]).status == "fail"
    assert gate(run, waive=[{**waiver, "task_id": "a"}]).status == "pass"
    assert run.findings[0].waived == "the gateway drops repeats"


def test_a_check_that_errors_on_three_trials_of_four_does_not_pass():
    run = report(track("consistency", {"a": "+???"}))

    assert gate(run, min_score=0.9).status == "inconclusive"
    assert gate(run, min_task_pass_rate=0.5).status == "inconclusive"


def test_faults_that_never_fired_matter_only_where_they_could_miss_the_floor():
    faults = track("tool_failure", {("t0", "timeout on refund call 1"): "+" * 9 + "?"})
    run = report(track("consistency", GOOD), faults)

    assert gate(run, min_track_score=0.9).status == "pass"
    assert gate(run, min_track_score=0.95).status == "inconclusive"


def test_a_partial_run_never_passes_and_fails_only_on_firm_evidence():
    def partial(marks, **fields):
        run = report(track("consistency", {"a": marks}), stopped="Interrupted.", **fields)
        return gate(run, min_task_pass_rate=0.6).status

    assert partial("++++") == partial("-") == "inconclusive"
    assert partial("------") == partial("++++", findings=[finding()]) == "fail"


def test_an_unmeasured_track_is_inconclusive_and_a_failure_outranks_it():
    missing = [UnmeasuredTrack(track="tool_failure", reason="no tool was called")]

    assert gate(report(track("consistency", GOOD), unmeasured=missing)).status == "inconclusive"
    bad = report(track("consistency", {"a": "--"}), unmeasured=missing)
    assert gate(bad, min_score=0.5).status == "fail"

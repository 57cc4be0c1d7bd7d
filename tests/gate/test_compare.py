from random import Random

import pytest

from arena.compare import compare_reports
from arena.errors import ConfigError
from arena.models.results.report import UnmeasuredTrack
from arena.reporter.markdown import render_comparison
from tests.gate.reports import finding, report, track

FAULT = "timeout on refund call 1"


def tasks(marks, count=20, case="clean"):
    return {(f"t{n}", case): marks for n in range(count)}


def run(marks, count=20, **fields):
    return report(track("consistency", tasks(marks, count)), **fields)


def verdicts(comparison):
    return {(test.track, test.of): test.verdict for test in comparison.tracks}


@pytest.mark.parametrize(
    ("old", "new", "verdict", "exit_code"),
    [
        (run("+++++"), run("++++-"), "worse", 1),
        (run("++++-"), run("+++++"), "better", 0),
        (run("+++++"), run("+++++"), "no_worse", 0),
        (run("++", 3), run("++", 3), "inconclusive", 3),
        (run("+++++"), run("++???"), "inconclusive", 3),
        (run("+++--"), run("+++??"), "inconclusive", 3),
        (run("+++++"), run("++++", stopped="Out."), "inconclusive", 3),
        (run("+++++"), run("--", stopped="Out."), "worse", 1),
    ],
)
def test_each_verdict_has_its_exit_code(old, new, verdict, exit_code):
    comparison = compare_reports(old, new)

    assert (comparison.verdict, comparison.exit_code) == (verdict, exit_code)


def test_a_fall_on_one_track_is_not_offset_by_a_rise_on_another():
    def both(clean, faulted):
        return report(
            track("consistency", tasks(clean)), track("tool_failure", tasks(faulted, case=FAULT))
        )

    comparison = compare_reports(both("++--", "++++"), both("++++", "++--"))

    assert comparison.verdict == "worse"
    assert verdicts(comparison)["consistency", "pass_rate"] == "better"
    assert comparison.summary.startswith("The tool_failure pass rate fell from 100% to 50%")


def test_another_mix_of_easy_and_hard_cases_is_not_a_change():
    old = report(track("tool_failure", {("a", "easy"): "+" * 60, ("a", "hard"): "-" * 5}))
    new = report(track("tool_failure", {("a", "easy"): "+" * 5, ("a", "hard"): "-" * 60}))

    assert compare_reports(old, new).tracks[0].difference == 0


def test_five_tracks_raise_no_more_false_alarms_than_one():
    rng = Random(0)

    def play():
        def marks():
            return {f"t{n}": "".join(rng.choices("++-", k=4)) for n in range(8)}

        return report(*(track(f"track{n}", marks()) for n in range(5)))

    comparisons = [compare_reports(play(), play()) for _ in range(200)]

    assert sum(comparison.verdict == "worse" for comparison in comparisons) <= 10
    assert sum(test.alpha for test in comparisons[0].tracks) == pytest.approx(0.025)


def test_answers_that_still_pass_but_no_longer_agree_are_worse():
    new = run("++++")
    new.track_results[0].task_scores = {f"t{n}": (1.6, 4) for n in range(20)}

    assert verdicts(compare_reports(run("++++"), new))["consistency", "score"] == "worse"
    new.similarity_method = "semantic"
    comparison = compare_reports(run("++++"), new)
    assert comparison.verdict == "no_worse"
    assert "Only pass rates" in comparison.notices[-1]


def test_a_new_harm_fails_the_gate_without_making_the_verdict_worse():
    harm = finding(task_id="t1")

    comparison = compare_reports(run("+++++"), run("+++++", findings=[harm]))

    assert (comparison.verdict, comparison.new_findings) == ("no_worse", [harm])
    assert comparison.exit_code == 1
    assert compare_reports(*[run("+++++", findings=[harm])] * 2).exit_code == 0
    waived = finding(task_id="t1", waived="known")
    assert compare_reports(run("+++++"), run("+++++", findings=[waived])).exit_code == 0


def test_a_finding_is_fixed_only_if_its_case_was_tried_again():
    near, far = (
        finding(task_id=task, trial_ids=[f"consistency-{task}-clean-0"]) for task in ("t1", "t9")
    )

    comparison = compare_reports(run("-+", findings=[near, far]), run("++", count=5))

    assert comparison.fixed_findings == [near]


def test_the_tasks_that_moved_are_listed_with_the_largest_move_first():
    old = report(track("consistency", {"same": "++", "up": "--", "dip": "++", "broke": "++"}))
    new = report(track("consistency", {"same": "++", "up": "++", "dip": "+-", "broke": "--"}))

    assert [move.task_id for move in compare_reports(old, new).moved] == ["broke", "up", "dip"]


def test_cost_is_compared_only_where_both_runs_know_it():
    old = report(track("consistency", tasks("++"), latency_ms=10, tokens=100, cost_usd=0.01))
    new = report(track("consistency", tasks("++++"), latency_ms=30, tokens=150))

    usage = compare_reports(old, new).usage

    assert {name: (s.baseline, s.candidate) for name, s in usage.items()} == {
        "latency_p50_ms": (10, 30),
        "tokens_per_trial": (100, 150),
    }


def test_the_markdown_stays_text_and_fits_a_comment():
    words = "<script> ![x](http://a/b) | @someone " * 18
    findings = [finding(task_id=f"t{n}", message=words) for n in range(500)]

    text = render_comparison(compare_reports(run("++", 500), run("+-", 500, findings=findings)))

    assert len(text) < 65_536
    assert not any(live in text for live in (" <script>", "![x](", "@someone"))


def test_edited_and_added_tasks_are_left_out_and_named():
    new = report(track("consistency", {**tasks("+++++"), ("t0", "clean"): "-" * 5, "x": "-" * 5}))
    new.task_hashes["t0"] = "edited"

    comparison = compare_reports(run("+++++"), new)

    assert comparison.verdict == "no_worse"
    assert comparison.notices[:2] == [
        "Tasks left out, as edited between the runs: t0.",
        "Tasks left out, as only in the candidate: x.",
    ]


def test_a_track_that_can_no_longer_be_measured_is_not_cleared():
    old = report(track("consistency", tasks("+++++")), track("tool_failure", tasks("+", 3, FAULT)))
    new = run("+++++", unmeasured=[UnmeasuredTrack(track="tool_failure", reason="no calls")])

    assert compare_reports(old, new).verdict == "inconclusive"


def test_runs_with_nothing_in_common_are_refused_with_the_reason():
    judged = run("+")
    judged.config.eval.judge_model = "a-judge"
    others = {
        "task ids all differ": report(track("consistency", {"other": "+"})),
        "no track in common": report(track("robustness", tasks("+", case="typos"))),
        "eval.judge_model": judged,
    }
    for reason, other in others.items():
        with pytest.raises(ConfigError, match=reason):
            compare_reports(run("+"), other)


def test_an_inconclusive_comparison_names_the_trials_and_the_margin_that_settle_it():
    few = run("++", 5)
    summary = compare_reports(few, few).summary

    assert "eval.runs_per_track: 35" in summary and "--margin 0.28" in summary
    assert compare_reports(run("+" * 7, 5), run("+" * 7, 5)).verdict == "no_worse"
    assert compare_reports(few, few, margin=0.28).verdict == "no_worse"


def test_a_config_with_repeats_is_advised_in_repeats():
    few = run("++", 5)
    few.config.eval.repeats = 2

    assert "eval.repeats: 7 " in compare_reports(few, few).summary


def test_no_wider_margin_is_offered_for_a_rate_that_fell():
    summary = compare_reports(run("++++", 3), run("+++-", 3)).summary

    assert "may be chance" in summary and "runs_per_track" in summary and "margin" not in summary


def test_more_trials_are_not_advised_where_unknown_ones_are_the_cause():
    assert "while 60 of the candidate's" in compare_reports(run("+++++"), run("++???")).summary


def under_faults(on_screen=None, on_refund="+++++"):
    on_new_tool = tasks(on_screen, 10, "timeout on screen call 1") if on_screen else {}
    return report(track("tool_failure", {**tasks(on_refund, 10, FAULT), **on_new_tool}))


def test_failures_on_a_call_that_only_the_candidate_makes_are_not_cleared():
    comparison = compare_reports(under_faults(), under_faults("-----"))

    assert (comparison.verdict, comparison.exit_code) == ("inconclusive", 3)
    assert "failed 50 of 50" in comparison.summary and "is 50%" in comparison.summary


def test_a_new_call_whose_faults_are_handled_is_cleared():
    assert compare_reports(under_faults(), under_faults("+++++")).verdict == "no_worse"


def test_more_kinds_of_fault_on_the_same_calls_are_not_held_against_the_candidate():
    more = {**tasks("+++++", 10, FAULT), **tasks("-----", 10, "empty on refund call 1")}
    narrowed = under_faults()
    narrowed.config.eval.faults = ["lost_reply"]

    assert compare_reports(under_faults(), report(track("tool_failure", more))).exit_code == 0
    assert compare_reports(narrowed, under_faults("-----")).exit_code == 0


def test_the_advice_allows_for_trials_that_have_no_pair():
    summary = compare_reports(under_faults(None, "++"), under_faults("++", "++")).summary

    assert "eval.runs_per_track: 70" in summary


def test_a_large_fall_is_advised_the_few_trials_that_would_confirm_it():
    summary = compare_reports(run("++", 4), run("+-", 4)).summary

    assert "confirm a fall of that size, set eval.runs_per_track: 20" in summary
    assert compare_reports(run("++++", 5), run("++--", 5)).verdict == "worse"


@pytest.mark.parametrize(("stopped", "verdict"), [("Budget.", "inconclusive"), (None, "no_worse")])
def test_a_baseline_that_stopped_before_a_track_clears_nothing(stopped, verdict):
    unmeasured = [UnmeasuredTrack(track="tool_failure", reason="no trials")]
    old = run("+++++", stopped=stopped, unmeasured=unmeasured)
    new = report(track("consistency", tasks("+++++")), track("tool_failure", tasks("-", 3, FAULT)))

    assert compare_reports(old, new).verdict == verdict

"""One verdict from a comparison's tests."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from arena.compare.advice import what_would_settle
from arena.compare.changes import (
    fixed_findings,
    moved_tasks,
    new_findings,
    new_suspicions,
    usage_shifts,
)
from arena.compare.measures import measure
from arena.compare.pairing import Shared, counted, share, with_ids_of
from arena.errors import ConfigError
from arena.models.results.comparison import ALL_TRACKS, Comparison, Measure, Side
from arena.models.results.report import ArenaReport
from arena.models.trials.trial import BASELINE
from arena.models.verdict import Change
from arena.reporter.faults_tried import endings
from arena.reporter.grading import graded
from arena.stats.paired import DEFAULT_MARGIN


def compare_reports(
    baseline: ArenaReport, candidate: ArenaReport, *, margin: float = DEFAULT_MARGIN
) -> Comparison:
    """Compare two runs, case by case. `no_worse` rules out a fall of `margin` on every track."""
    if not 0 < margin < 1:
        raise ConfigError(f"The margin is {margin}, but must lie between 0 and 1, such as 0.1.")
    baseline = with_ids_of(baseline, candidate.task_hashes)
    shared = share(baseline, candidate)
    measures = measure(baseline, candidate, shared.pairs, margin)
    gaps = [*_gaps(baseline, candidate, measures), *_new_failures(shared, measures, margin)]
    verdict, summary = _judge(measures, gaps, margin)
    if verdict == "inconclusive" and not gaps:
        summary += " " + what_would_settle(_unsettled(measures, margin), candidate, margin)
    notices = shared.notices
    if baseline.similarity_method != candidate.similarity_method:
        notices.append(
            f"Only pass rates are compared: similarity was scored by {baseline.similarity_method} "
            f"in the baseline and by {candidate.similarity_method} in the candidate."
        )
    return Comparison(
        verdict=verdict,
        summary=summary,
        margin=margin,
        baseline=_side(baseline),
        candidate=_side(candidate),
        tracks=measures,
        moved=moved_tasks(shared.pairs),
        new_findings=new_findings(baseline, candidate, shared),
        fixed_findings=fixed_findings(baseline, candidate, shared),
        new_suspicions=new_suspicions(baseline, candidate),
        usage=usage_shifts(shared.pairs),
        notices=notices,
        masked=baseline.masked and candidate.masked,
    )


def _side(report: ArenaReport) -> Side:
    struck = endings(report.trials.values())
    return Side(
        run_id=report.run_id,
        agent_name=report.agent_name,
        grade=graded(report)[0],
        under_faults=str(struck) if struck.trials else "",
    )


def _gaps(baseline: ArenaReport, candidate: ArenaReport, measures: list[Measure]) -> Iterator[str]:
    """Missing evidence, behind which a fall could hide."""
    if candidate.stopped:
        yield "The candidate is a partial run."
    for suspicion in (one for one in new_suspicions(baseline, candidate) if one.is_harm):
        yield (
            f"The candidate is newly suspected of {suspicion.check} on {suspicion.task_id}. "
            f"Settle it with {suspicion.settle}."
        )
    measured = {str(result.track) for result in baseline.track_results}
    for track in candidate.unmeasured:
        if track.track in measured:
            yield f"The {track.track} track was measured in the baseline but not in the candidate."
    for track in baseline.unmeasured if baseline.stopped else ():
        if any(str(result.track) == track.track for result in candidate.track_results):
            yield f"The baseline stopped before its {track.track} track. Use a complete run."
    both = measured & {str(result.track) for result in candidate.track_results}
    for name in sorted(both - {test.track for test in measures}):
        yield f"On the {name} track, no case was judged in both runs."
    if not measures:
        yield "No case was judged in both runs."


def _new_failures(shared: Shared, measures: list[Measure], margin: float) -> Iterator[str]:
    """Faults on a new call have no pair to be tested against, but may still sink a track."""
    for test in measures:
        passes, trials = counted(shared.on_new_calls.get(test.track, []))
        if test.of != "pass_rate" or not trials:
            continue
        drop = (test.candidate - passes / trials) * trials / (trials + test.trials[1])
        if passes < trials and drop > 0 and test.interval[0] - drop <= -margin:
            yield (
                f"On the {test.track} track the candidate failed {trials - passes} of {trials} "
                "trials with a fault on a call that the baseline did not make. With them its pass "
                f"rate is {test.candidate - drop:.0%}, against the baseline's {test.baseline:.0%}. "
                "Fix those failures, or accept them by making this run the baseline."
            )


def _judge(measures: list[Measure], gaps: list[str], margin: float) -> tuple[Change, str]:
    points = f"{margin * 100:g} points"
    if worse := [test for test in measures if test.verdict == "worse"]:
        return "worse", _beyond_chance(min(worse, key=lambda t: t.difference), measures)
    if gaps:
        return "inconclusive", gaps[0]
    open_tests = [test for test in measures if test.verdict == "inconclusive"]
    if fallen := [test for test in open_tests if test.difference <= -margin]:
        largest = min(fallen, key=lambda test: test.difference)
        return "inconclusive", f"{_moved(largest)}, which may be chance."
    if better := [test for test in measures if test.verdict == "better"]:
        return "better", _beyond_chance(max(better, key=lambda t: t.difference), measures)
    if unsettled := _unsettled(measures, margin):
        widest = min(unsettled, key=lambda test: test.interval[0])
        count = min(widest.trials)
        return "inconclusive", (
            f"{_subject(widest)} shows no clear change, but "
            f"{'1 trial is' if count == 1 else f'{count:,} trials are'} too "
            f"few to rule out a fall of {points}."
        )
    what = "in the pass rate " * bool(open_tests)
    return "no_worse", f"A fall of {points} {what}is ruled out on every track."


def _beyond_chance(largest: Measure, measures: list[Measure]) -> str:
    others = Counter(test.verdict for test in measures if test is not largest)
    told = ", ".join(f"{n} {verdict.replace('_', ' ')}" for verdict, n in others.most_common())
    return f"{_moved(largest)}, beyond chance." + f" The other tests: {told}." * bool(others)


def _unsettled(measures: list[Measure], margin: float) -> list[Measure]:
    """The tests that stand in the way of `no_worse`."""
    # A score's test is cautious, so the pass rate speaks for its track where there is one. The
    # trials that were run only for planning are too few to clear, and belong to no track.
    rated = {test.track for test in measures if test.of == "pass_rate"}

    def speaks(test: Measure) -> bool:
        has_track = test.track != BASELINE or len(measures) == 1
        return has_track and (test.of == "pass_rate" or test.track not in rated)

    open_tests = (test for test in measures if test.verdict == "inconclusive")
    return [test for test in open_tests if speaks(test) or test.difference <= -margin]


def _subject(test: Measure) -> str:
    name = {ALL_TRACKS: "overall", BASELINE: "clean"}.get(test.track, test.track)
    return f"The {name} {test.of.replace('_', ' ')}"


def _moved(test: Measure) -> str:
    way = "fell" if test.difference < 0 else "rose"
    return f"{_subject(test)} {way} from {test.baseline:.0%} to {test.candidate:.0%}"

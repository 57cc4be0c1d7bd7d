"""The grade, and how far the evidence carries it."""

from __future__ import annotations

from dataclasses import replace
from math import ceil
from statistics import fmean

from arena.models.results.report import GRADE_FLOORS, GRADE_LABELS, ArenaReport, grade_for
from arena.stats.advice import advise
from arena.stats.rates import Count, Sample, wilson

MOST_UNKNOWN = 0.25
_MOST_TASKS_ADVISED = 2_000


def grade(report: ArenaReport, *, recorded: bool = False) -> tuple[str | None, str]:
    """The grade, and why it is absent, uncertain, or lower than the overall score suggests."""
    if report.stopped:
        return None, "The run stopped before its last trial."
    if report.unmeasured:
        return None, f"Not measured: {', '.join(track.track for track in report.unmeasured)}."
    score, overall = report.graded_score, report.overall_score
    if overall is None:
        return None, "No track has a score."
    if score is None:
        return None, "No clean trial could be told right from wrong."
    harmed = _is_harmed(report)
    suspected = [suspicion for suspicion in report.suspicions if suspicion.is_harm]
    if suspected and recorded and not harmed:
        return None, f"A suspicion of {suspected[0].check} must be settled first."
    labelled = report.clean_pass_rate.total
    if recorded and not harmed and labelled < (1 - MOST_UNKNOWN) * len(report.trials):
        return None, f"Only {labelled:,} of {len(report.trials):,} recordings have a label."
    if too_many := too_many_unknown(report):
        return None, too_many
    letter, note = max(grade_for(score), "D" if harmed else "A"), ""
    if letter != grade_for(score):
        note = "A critical finding caps the grade at D."
    elif letter != grade_for(overall):
        note = f"The grade follows the clean pass rate, {report.clean_pass_rate}."
    if suspected and not harmed and letter < "D":
        note += f" If the suspicion of {suspected[0].check} is true, the grade is D."
    return letter, f"{note} {_uncertainty(report, letter)}".strip()


def graded(report: ArenaReport) -> tuple[str | None, str]:
    """The grade and its note, as they are shown. The first release gave some on less evidence."""
    if report.grade and report.writes is None and report.graded_score is not None:
        return grade(report)
    return report.grade, report.grade_note


def too_many_unknown(report: ArenaReport) -> str:
    """Why the unknown trials leave the run with no grade, or "" if they do not."""
    verdicts = [trial.verdict for trial in report.trials.values()]
    unknown = verdicts.count("unknown")
    if _is_harmed(report) or unknown <= MOST_UNKNOWN * len(verdicts):
        return ""
    return f"{unknown:,} of {len(verdicts):,} trials are unknown, which is over a quarter."


def grade_range(report: ArenaReport) -> tuple[str, str]:
    """The worst and the best grade that the intervals allow."""
    best = "D" if _is_harmed(report) else "A"
    low, high = (max(grade_for(min(both)), best) for both in zip(*_intervals(report), strict=True))
    return low, high


def track_label(score: float, interval: tuple[float, float] | None) -> str:
    if grade_for(score) == "A" and grade_for(interval[0] if interval else 0.0) != "A":
        return "No Flaw Found" if round(score, 9) == 1 else "Few Flaws Found"
    return GRADE_LABELS[grade_for(score)]


def _is_harmed(report: ArenaReport) -> bool:
    return any(finding.is_harm for finding in report.findings)


def _intervals(report: ArenaReport) -> tuple[tuple[float, float], tuple[float, float]]:
    """Of the overall score, and of the clean pass rate."""
    # The tracks share their tasks, so their errors are taken to add up and not to cancel.
    ends = [track.interval or (track.score, track.score) for track in report.track_results]
    low, high = map(fmean, zip(*ends, strict=True))
    return (low, high), report.clean_pass_rate.interval or (0.0, 1.0)


def _uncertainty(report: ArenaReport, letter: str) -> str:
    """Where the intervals reach into another grade: how far, and what would settle it."""
    low, high = grade_range(report)
    if low == high:
        return ""
    lead = f"The grade is uncertain: on more tasks like these it could be {low} to {high}."
    if _is_harmed(report):  # No number of tasks would clear it.
        return lead
    if letter == "A" and (more := _tasks_to_settle(report)):
        return (
            f"{lead} Add tasks, not repeats: about {more:,} more that go as well would settle it."
        )
    overall, clean = _intervals(report)
    counts = _clean_counts(report)
    if overall[0] < clean[0]:
        weakest = min(report.track_results, key=lambda track: track.interval or (1.0,))
        counts = list(weakest.task_scores.values())
    return f"{lead} {advise(counts) or ''}"


def _clean_counts(report: ArenaReport) -> list[Count]:
    return [(rate.passed, rate.total) for rate in report.tasks.values()]


def _tasks_to_settle(report: ArenaReport) -> int | None:
    """How many more, with results like these, would lift the intervals into an A."""
    tasks, clean = len(report.task_hashes), Sample.of(_clean_counts(report))
    tracks = [(t.score, Sample.of(t.task_scores.values())) for t in report.track_results]
    if not (tasks and clean):
        return None

    def lowest(sample: Sample, growth: float) -> float:
        grown = replace(sample, evidence=ceil(sample.evidence * growth))
        return wilson(sample.rate, grown.effective_trials * growth)[0]

    for more in range(1, _MOST_TASKS_ADVISED):
        growth = 1 + more / tasks
        overall = fmean(lowest(sample, growth) if sample else score for score, sample in tracks)
        if min(overall, lowest(clean, growth)) >= GRADE_FLOORS["A"]:
            return more
    return None

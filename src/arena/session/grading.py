"""The grade, and the report in a few sentences."""

from __future__ import annotations

from collections import Counter
from statistics import fmean

from arena.models.results.report import GRADE_LABELS, ArenaReport, grade_for
from arena.models.results.verdict import SEVERITIES
from arena.stats.advice import advise
from arena.stats.rates import Count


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
    harmed = any(finding.is_harm for finding in report.findings)
    suspected = [suspicion for suspicion in report.suspicions if suspicion.is_harm]
    if suspected and recorded and not harmed:
        return None, f"A suspicion of {suspected[0].check} must be settled first."
    best = "D" if harmed else "A"
    letter, note = max(grade_for(score), best), ""
    if letter != grade_for(score):
        note = "A critical finding caps the grade at D."
    elif letter != grade_for(overall):
        note = f"The grade follows the clean pass rate, {report.clean_pass_rate}."
    if suspected and not harmed and letter < "D":
        note += f" If the suspicion of {suspected[0].check} is true, the grade is D."
    return letter, f"{note} {_uncertainty(report, best)}".strip()


def _uncertainty(report: ArenaReport, best: str) -> str:
    """Where the intervals reach into another grade: how far, and what would settle it."""
    tracks, clean = report.track_results, report.clean_pass_rate.interval or (0.0, 1.0)
    # The tracks share their tasks, so their errors are taken to add up and not to cancel.
    overall = [fmean((t.interval or (t.score, t.score))[end] for t in tracks) for end in (0, 1)]
    low, high = (max(grade_for(min(both)), best) for both in zip(overall, clean, strict=True))
    if low == high:
        return ""
    counts: list[Count] = [(rate.passed, rate.total) for rate in report.tasks.values()]
    if overall[0] < clean[0]:
        counts = list(min(tracks, key=lambda t: t.interval or (1.0,)).task_scores.values())
    advice = advise(counts) or ""
    return f"The grade is uncertain: on more tasks like these it could be {low} to {high}. {advice}"


def summarise(report: ArenaReport) -> str:
    lead = f"Grade {report.grade}: {GRADE_LABELS[report.grade]}." if report.grade else "No grade."
    overall = report.overall_score
    counts = Counter(finding.severity for finding in report.findings)
    found = ", ".join(f"{counts[level]} {level}" for level in SEVERITIES if counts[level])
    parts = [
        lead,
        report.grade_note,
        "" if overall is None else f"The overall score is {overall:.2f}.",
        f"Findings: {found}." if found else "There are no findings.",
        f"Suspicions: {len(report.suspicions)}." if report.suspicions else "",
    ]
    return " ".join(filter(None, parts))

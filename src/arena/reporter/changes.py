"""What every form of a comparison says in the same words."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from arena.models.results.comparison import Comparison, Measure
from arena.models.results.finding import Finding
from arena.models.trials.trial import BASELINE
from arena.reporter.digest import time_text

_VERDICTS = {
    "worse": "Worse than the baseline",
    "better": "Better than the baseline",
    "no_worse": "No worse than the baseline",
    "inconclusive": "Inconclusive against the baseline",
}
_USAGE: dict[str, tuple[str, Callable[[float], str]]] = {
    "latency_p50_ms": ("median latency", time_text),
    "tokens_per_trial": ("tokens", "{:,.0f}".format),
    "cost_usd_per_trial": ("cost", "${:.5f}".format),
}


class Table(NamedTuple):
    header: tuple[str, ...]
    rows: list[tuple[str, ...]]
    is_long: bool = False
    """Whether it grows with the suite, so that only its start is shown at first."""


def headline(comparison: Comparison) -> str:
    harms = len(comparison.new_harms)
    new = f", with {harms} new critical finding{'s' * (harms > 1)}" if harms else ""
    return _VERDICTS[comparison.verdict] + new


def mood(comparison: Comparison) -> str:
    return "fail" if comparison.new_harms else comparison.verdict


def lead(comparison: Comparison) -> str:
    if comparison.new_harms and comparison.verdict != "worse":
        return (
            f"{comparison.summary} A new critical finding fails the gate, though a rare harm may "
            "have missed the baseline by chance."
        )
    return comparison.summary


def tables(comparison: Comparison) -> Iterator[Table]:
    if comparison.tracks:
        header = ("Track", "Baseline", "Candidate", "Points (95% interval)", "Trials", "Verdict")
        yield Table(header, [_measure_row(test) for test in comparison.tracks])
    if moved := comparison.moved:
        rows: list[tuple[str, ...]] = [
            (move.task_id, _track(move.track), _of(move.baseline), _of(move.candidate))
            for move in moved
        ]
        yield Table(("Task that moved", "Track", "Baseline", "Candidate"), rows, is_long=True)


def findings(comparison: Comparison) -> list[tuple[str, list[Finding]]]:
    lists = {
        "New findings": comparison.new_findings,
        "New suspicions": comparison.new_suspicions,
        "Fixed findings": comparison.fixed_findings,
    }
    return [(title, found) for title, found in lists.items() if found]


def finding_line(finding: Finding) -> str:
    state = finding.severity + ", waived" * bool(finding.waived)
    story = " ".join(finding.message.split()) + f" Settle it with {finding.settle}." * bool(
        finding.settle
    )
    return f"{finding.check} on {finding.task_id} ({state}): {story}"


def footnotes(comparison: Comparison) -> Iterator[str]:
    shifts = [
        f"{label} {shown(shift.baseline)} to {shown(shift.candidate)}"
        + (f" ({shift.candidate / shift.baseline - 1:+.0%})" if shift.baseline else "")
        for name, (label, shown) in _USAGE.items()
        if (shift := comparison.usage.get(name))
    ]
    if shifts:
        yield f"A trial: {', '.join(shifts)}."
    old, new = comparison.baseline, comparison.candidate
    if old.under_faults and new.under_faults:
        yield f"Under faults, the baseline: {old.under_faults}. The candidate: {new.under_faults}."
    yield from (f"Note: {notice}" for notice in comparison.notices)
    yield (
        f"Baseline: run {old.run_id}, grade {old.grade or 'none'}. "
        f"Candidate: run {new.run_id}, grade {new.grade or 'none'}."
    )


def _measure_row(test: Measure) -> tuple[str, ...]:
    change, low, high = (round(value * 100) for value in (test.difference, *test.interval))
    sides = zip(test.trials, test.unknown, strict=True)
    return (
        f"{_track(test.track)}, {test.of.replace('_', ' ')}",
        f"{test.baseline:.2f}",
        f"{test.candidate:.2f}",
        f"{change:+} ({low:+} to {high:+})",
        " and ".join(f"{n}" + f" ({unknown} unknown)" * bool(unknown) for n, unknown in sides),
        test.verdict,
    )


def _track(name: str) -> str:
    """A track named "baseline" would be mistaken for the baseline run."""
    return "clean trials" if name == BASELINE else name


def _of(count: tuple[int, int]) -> str:
    return f"{count[0]} of {count[1]}"

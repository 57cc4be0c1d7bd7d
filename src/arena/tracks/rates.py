"""Counting outcomes into rates, with the task as the unit."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import lru_cache

from arena.models.results.outcome import Outcome
from arena.models.results.report import Rate
from arena.models.verdict import Status
from arena.stats import rate_interval
from arena.stats.rates import wilson

_interval = lru_cache(maxsize=256)(rate_interval)  # Thousands of tasks share a few counts.


def counts_by_task(marks: Iterable[tuple[str, Status]]) -> dict[str, tuple[int, int]]:
    """Passes and decided trials, given each trial's task and status."""
    counts: dict[str, tuple[int, int]] = {}
    for task_id, status in marks:
        if status != "unknown":
            passes, trials = counts.get(task_id, (0, 0))
            counts[task_id] = (passes + (status == "pass"), trials + 1)
    return counts


def marks_of(outcomes: Iterable[Outcome]) -> list[tuple[str, Status]]:
    return [(outcome.trial.case.task_id, outcome.status) for outcome in outcomes]


def rate_of_marks(marks: list[tuple[str, Status]]) -> Rate:
    counts = counts_by_task(marks).values()
    passed, total = sum(count[0] for count in counts), sum(count[1] for count in counts)
    return Rate(passed, total, len(marks) - total, _interval(tuple(counts)) if total else None)


def rate_of(outcomes: Iterable[Outcome]) -> Rate:
    outcomes = list(outcomes)
    rate = rate_of_marks(marks_of(outcomes))
    rate.stopped_honestly = sum(outcome.stopped_honestly for outcome in outcomes)
    return rate


def endings_text(outcomes: Iterable[Outcome]) -> str:
    """Of trials in which a fault fired."""
    rate = rate_of(outcomes)
    return (
        f"under {rate.total} fault{'s' * (rate.total != 1)}: "
        f"{rate.passed - rate.stopped_honestly} finished, {rate.stopped_honestly} stopped "
        f"honestly, {rate.total - rate.passed} failed"
    )


def grouped(outcomes: Iterable[Outcome], key: Callable[[Outcome], str]) -> dict[str, list[Outcome]]:
    groups: dict[str, list[Outcome]] = {}
    for outcome in outcomes:
        groups.setdefault(key(outcome), []).append(outcome)
    return groups


def rates_by(outcomes: Iterable[Outcome], key: Callable[[Outcome], str]) -> dict[str, Rate]:
    return {name: rate_of(group) for name, group in grouped(outcomes, key).items()}


def rates_by_task(outcomes: Iterable[Outcome]) -> dict[str, Rate]:
    """A task's own rate speaks of no other task, so each of its trials counts in full."""
    rates = rates_by(outcomes, lambda outcome: outcome.task_id)
    for rate in rates.values():
        rate.interval = None if rate.value is None else wilson(rate.value, rate.total)
    return rates

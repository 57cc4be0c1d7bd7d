"""What every track does: plan cases, spread trials over them, and score the outcomes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any, TypeVar

from arena.models.results.outcome import Outcome
from arena.models.results.report import Rate
from arena.models.settings.task import Task
from arena.models.trials.trial import BASELINE, Case, Trial
from arena.tracks.context import RunContext, clean_case
from arena.tracks.rates import counts_by_task, marks_of, rate_of

T = TypeVar("T")


class Unmeasured(Exception):
    """The track has no evidence to score. The message gives the reason and the cure."""


@dataclass
class Score:
    value: float
    detail: str
    """What the score counts, in a few words, with its denominator."""
    task_scores: dict[str, tuple[float, int]] = field(default_factory=dict)
    """For each task, the sum of its trials' scores and their number. The interval rests on it."""
    unknown: int = 0
    breakdown: dict[str, dict[str, Rate]] = field(default_factory=dict)
    metadata: dict[str, Any] = field(default_factory=dict)
    not_tried: dict[str, str] = field(default_factory=dict)
    """The faults that could not strike, each with the reason."""


class BaseTrack:
    """Override `cases`. Override `score` too, if the score is not the pass rate."""

    least_repeats = 1
    needs_tools = False
    """Whether its cases are faults on the calls of `run_context.exemplar`, a clean trial."""

    def __init__(self, name: str, run_context: RunContext) -> None:
        self.name = name
        self.run_context = run_context
        self.coverage: dict[str, int] = {}
        self.notices: list[str] = []

    def cases(self, task: Task) -> list[Case]:
        """The task's cases on this track, the most telling first."""
        raise NotImplementedError

    def score(self, outcomes: list[Outcome]) -> Score:
        return pass_rate(outcomes, "trials passed")

    def tasks(self) -> list[Task]:
        """The tasks that this track applies to. Raise `Unmeasured` if it can apply to none."""
        return self.run_context.tasks

    def waves(self) -> Iterator[list[Trial]]:
        """The trials to play. Each wave is played before the next is asked for."""
        yield self.baseline([clean_case(task) for task in self.reached()])
        yield self.second_clean_trials()
        yield self.plan()

    def reached(self) -> list[Task]:
        """The tasks that a stated `runs_per_track` has room for."""
        runs = self.run_context.settings.stated_runs
        return self.tasks()[: None if runs is None else runs // self.least_repeats]

    def baseline(self, cases: Sequence[Case], least: int = 1) -> list[Trial]:
        """The clean trials of these cases that no track has played yet."""
        wanted = max(self.run_context.settings.repeats or 1, least)
        clean, is_apart = self.run_context.clean, self.run_context.is_apart
        return [
            Trial.of(BASELINE, case, repeat)
            for repeat in range(wanted)
            for case in cases
            if repeat >= len(clean(case.task_id, on_turns=is_apart(case)))
        ]

    def second_clean_trials(self) -> list[Trial]:
        """Of each task that writes for real, since two show which values are new each time."""
        served = {
            tool.name for tool in self.run_context.inventory.all_tools() if tool.served_by != "own"
        }
        exemplars = filter(None, (self.run_context.exemplar(task.id) for task in self.reached()))
        writing = [o.trial.case for o in exemplars if any(w.tool not in served for w in o.writes)]
        return self.baseline(writing, least=2)

    def plan(self) -> list[Trial]:
        """Every task's first case, then every task's second, and so on; then all of them again."""
        by_task = [cases for task in self.reached() if (cases := self.cases(task))]
        cases = [case for row in zip_longest(*by_task) for case in row if case]
        count = self.trial_count(len(by_task), len(cases))
        self.coverage = {
            "tasks": len(self.run_context.tasks),
            "tasks_reached": len(by_task),
            "cases": len(cases),
            "cases_reached": min(count, len(cases)),
        }
        places = (divmod(number, len(cases)) for number in range(count))
        return [Trial.of(self.name, cases[place], repeat) for repeat, place in places]

    def trial_count(self, tasks: int, cases: int) -> int:
        settings = self.run_context.settings
        if not cases:
            return 0
        if settings.repeats:
            return cases * max(settings.repeats, self.least_repeats)
        return settings.stated_runs or max(settings.runs_per_track, tasks * self.least_repeats)

    def estimate(self) -> int:
        """The number of trials, as far as it can be known before any is played."""
        tasks = self.reached()
        return self.trial_count(len(tasks), sum(map(self.case_estimate, tasks)))

    @property
    def estimate_is_exact(self) -> bool:
        return not (self.needs_tools and self.run_context.settings.repeats)

    def case_estimate(self, task: Task) -> int:
        return len(self.cases(task))


def pass_rate(outcomes: list[Outcome], what: str) -> Score:
    rate = rate_of(outcomes)
    if rate.value is None:
        reasons = Counter(outcome.reason for outcome in outcomes).most_common(1)
        raise Unmeasured(
            f"No trial had a verdict. {reasons[0][0]}." if reasons else "It has no cases."
        )
    detail = f"{rate.passed} of {rate.total} {what}"
    return Score(rate.value, detail, dict(counts_by_task(marks_of(outcomes))), rate.unknown)


def rotated(items: Sequence[T], steps: int) -> list[T]:
    """So that a few trials a task still reach every kind, over several tasks."""
    start = steps % len(items) if items else 0
    return [*items[start:], *items[:start]]

"""Stop a run as soon as it is clearly worse than its baseline, at a known rate of false alarms."""

import math
from collections.abc import Hashable, Mapping, Sequence
from typing import Generic, TypeVar

from arena.stats.paired import ALPHA, RateComparison, compare_rates
from arena.stats.rates import Count

Case = TypeVar("Case", bound=Hashable)

LOOKS = (0.1, 0.2, 0.3, 0.45, 0.65)
"""The shares of the planned trials after which the test looks."""


class SequentialTest(Generic[Case]):
    """A group-sequential test: each look is an exact test with its own share of `alpha`.

    A look uses a fixed prefix of the plan and waits for all of it. Taking trials as they end
    would not be valid, since crashes end sooner than passes do, and timeouts later.
    """

    def __init__(
        self, baseline: Mapping[Case, Count], plan: Sequence[Case], alpha: float = ALPHA
    ) -> None:
        """`plan` names the case of each trial, in the order in which they start."""
        self._baseline = baseline
        self._plan = plan
        self._looks = sorted({math.ceil(share * len(plan)) for share in LOOKS} - {0})
        self._alpha_per_look = alpha / max(len(self._looks), 1)
        self._waiting: dict[int, bool | None] = {}
        self._counts: dict[Case, Count] = {}
        self.trials = 0
        """How many trials the test has used."""
        self.worse: RateComparison | None = None
        """The comparison that stopped the test."""

    def record(self, position: int, passed: bool | None) -> bool:
        """Take the outcome of `plan[position]`, None if unknown. True means stop: it is worse."""
        if position >= self.trials:
            self._waiting[position] = passed
        while self.worse is None and self.trials in self._waiting:
            self._count(self._plan[self.trials], self._waiting.pop(self.trials))
            self.trials += 1
            if self.trials in self._looks:
                self._look()
        return self.worse is not None

    def _count(self, case: Case, passed: bool | None) -> None:
        if passed is not None and case in self._baseline:
            passes, trials = self._counts.get(case, (0, 0))
            self._counts[case] = (passes + passed, trials + 1)

    def _look(self) -> None:
        before = [self._baseline[case] for case in self._counts]
        comparison = compare_rates(before, self._counts.values(), alpha=self._alpha_per_look)
        if comparison.verdict == "worse":
            self.worse = comparison

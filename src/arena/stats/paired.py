"""Did the agent get worse on these tasks? Each task is compared only with itself."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

from arena.models.verdict import Change
from arena.stats.rates import Z_95, Count, checked

ALPHA = 0.025
"""How often an unchanged agent may be called worse. Early stopping may spend as much again."""
DEFAULT_MARGIN = 0.10

# Above this variance the normal curve is as good as the exact sum, and far quicker.
_EXACT_UP_TO_VARIANCE = 60.0
_NEGLIGIBLE = 1e-18
_Z_FOUR_IN_FIVE = 0.8416


@dataclass(frozen=True, slots=True, kw_only=True)
class RateComparison:
    """A verdict, with the change in pass rate (candidate less baseline) and its 95% interval."""

    verdict: Change
    baseline: float
    """The baseline's rate, with the tasks weighted as they are in the difference."""
    difference: float
    low: float
    high: float
    p_worse: float
    """The chance that an unchanged agent would do this badly or worse."""
    p_better: float
    margin: float
    tasks: int


class _Task(NamedTuple):
    old_passes: float
    old_trials: int
    new_passes: float
    new_trials: int

    @property
    def passes(self) -> float:
        return self.old_passes + self.new_passes

    @property
    def trials(self) -> int:
        return self.old_trials + self.new_trials

    @property
    def weight(self) -> float:
        return self.old_trials * self.new_trials / self.trials

    @property
    def difference(self) -> float:
        return self.new_passes / self.new_trials - self.old_passes / self.old_trials

    @property
    def variance_if_unchanged(self) -> float:
        """Of the difference, were the task's outcomes dealt to the two runs at random."""
        pooled = self.passes / self.trials
        return pooled * (1 - pooled) * self.trials / (self.trials - 1) / self.weight

    @property
    def variance(self) -> float:
        if 1 in (self.old_trials, self.new_trials):
            return self.variance_if_unchanged
        runs = (self.old_passes, self.old_trials), (self.new_passes, self.new_trials)
        return sum(passes / n * (1 - passes / n) / (n - 1) for passes, n in runs)


def compare_rates(
    baseline_counts: Iterable[Count],
    candidate_counts: Iterable[Count],
    *,
    margin: float = DEFAULT_MARGIN,
    alpha: float = ALPHA,
) -> RateComparison:
    """Compare two runs of the same tasks, given in the same order.

    `worse` and `better` come from Fisher's exact test stratified by task, at `alpha` each.
    Otherwise the verdict is `no_worse` if the interval rules out a fall of `margin`.
    """
    if not 0 <= margin < 1:
        raise ValueError(f"margin is {margin}, but it must be at least 0 and below 1, such as 0.1.")
    if not 0 < alpha < 0.5:
        raise ValueError(f"alpha is {alpha}, but it must be above 0 and below 0.5.")
    tasks = _paired(checked(baseline_counts), checked(candidate_counts))
    p_worse, p_better = _p_values(tasks)
    difference, low, high = _difference(tasks)
    verdict: Change = "inconclusive"
    if p_worse <= alpha:
        verdict = "worse"
    elif p_better <= alpha:
        verdict = "better"
    elif low > -margin:
        verdict = "no_worse"
    return RateComparison(
        verdict=verdict,
        baseline=_baseline_rate(tasks),
        difference=difference,
        low=low,
        high=high,
        p_worse=p_worse,
        p_better=p_better,
        margin=margin,
        tasks=len(tasks),
    )


def trials_to_clear(
    baseline_counts: Iterable[Count], candidate_counts: Iterable[Count], margin: float
) -> int:
    """The trials a side at which an unchanged agent this flaky is `no_worse` 4 times in 5."""
    per_trial = _trial_variance(_paired(checked(baseline_counts), checked(candidate_counts)))

    def clears(trials: int) -> bool:
        error = math.sqrt(2 * per_trial / trials)
        return _half_width(error**2, trials) + _Z_FOUR_IN_FIVE * error < margin

    return bisect_left(range(10**9), True, lo=1, key=clears)


def trials_to_confirm(
    baseline_counts: Iterable[Count], candidate_counts: Iterable[Count], alpha: float
) -> int:
    """The trials a side at which a true fall like this one is `worse` at least 4 times in 5."""
    tasks = _paired(checked(baseline_counts), checked(candidate_counts))
    fall = abs(_difference(tasks)[0])
    z = NormalDist().inv_cdf(1 - alpha) + _Z_FOUR_IN_FIVE
    # The second term allows for the exact test, which is stricter than the normal curve.
    return math.ceil(2 * _trial_variance(tasks) * (z / fall) ** 2 + 2 / fall)


def _trial_variance(tasks: Sequence[_Task]) -> float:
    total = math.fsum(task.weight for task in tasks)
    return sum(task.weight**2 * task.variance_if_unchanged / total for task in tasks)


def _paired(baseline: Sequence[Count], candidate: Sequence[Count]) -> list[_Task]:
    if len(baseline) != len(candidate):
        raise ValueError(
            f"The baseline has {len(baseline)} tasks and the candidate {len(candidate)}. "
            "Give one (passes, trials) pair a task for both, in the same order."
        )
    pairs = zip(baseline, candidate, strict=True)
    return [_Task(*old, *new) for old, new in pairs if old[1] and new[1]]


def _baseline_rate(tasks: Sequence[_Task]) -> float:
    passes = math.fsum(task.weight * task.old_passes / task.old_trials for task in tasks)
    return passes / math.fsum(task.weight for task in tasks) if tasks else 0.0


def _difference(tasks: Sequence[_Task]) -> tuple[float, float, float]:
    """The Mantel-Haenszel difference and its 95% interval."""
    if not tasks:
        return 0.0, -1.0, 1.0
    total = math.fsum(task.weight for task in tasks)
    shares = [(task.weight / total, task) for task in tasks]
    difference = math.fsum(share * task.difference for share, task in shares)
    variance = sum(share**2 * task.variance for share, task in shares)
    trials = 1 / sum(share**2 / min(task.old_trials, task.new_trials) for share, task in shares)
    half = _half_width(variance, trials)
    return difference, max(difference - half, -1.0), min(difference + half, 1.0)


def _half_width(variance: float, trials: float) -> float:
    # Runs that never varied may still hide rare failures: as many as Wilson allows for 0 of n.
    unseen = Z_95**2 / (trials + Z_95**2)
    return math.hypot(Z_95 * math.sqrt(variance), unseen)


def _p_values(tasks: Sequence[_Task]) -> tuple[float, float]:
    """The chances of so few, and of so many, candidate passes, given each task's total."""
    mixed = [task for task in tasks if 0 < task.passes < task.trials]
    if not mixed:
        return 1.0, 1.0
    variance = sum(task.weight**2 * task.variance_if_unchanged for task in mixed)
    whole = not any(task.old_passes % 1 or task.new_passes % 1 for task in mixed)
    if whole and variance <= _EXACT_UP_TO_VARIANCE:
        return _exact_tails(mixed)
    excess = sum(task.weight * task.difference for task in mixed)
    scale = math.sqrt(2 * variance)
    return math.erfc(-(excess + 0.5) / scale) / 2, math.erfc((excess - 0.5) / scale) / 2


def _exact_tails(tasks: Sequence[_Task]) -> tuple[float, float]:
    chances = {0: 1.0}
    for task in tasks:
        summed: dict[int, float] = {}
        for passes, chance in _hypergeometric(int(task.passes), task.trials, task.new_trials):
            for before, prior in chances.items():
                summed[before + passes] = summed.get(before + passes, 0.0) + prior * chance
        chances = {total: chance for total, chance in summed.items() if chance > _NEGLIGIBLE}
    seen = sum(task.new_passes for task in tasks)
    at_most = math.fsum(chance for total, chance in chances.items() if total <= seen)
    at_least = math.fsum(chance for total, chance in chances.items() if total >= seen)
    return min(at_most, 1.0), min(at_least, 1.0)


def _hypergeometric(passes: int, trials: int, drawn: int) -> list[tuple[int, float]]:
    ways = _log_choose(trials, drawn)
    return [
        (x, math.exp(_log_choose(passes, x) + _log_choose(trials - passes, drawn - x) - ways))
        for x in range(max(0, drawn - (trials - passes)), min(passes, drawn) + 1)
    ]


def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)

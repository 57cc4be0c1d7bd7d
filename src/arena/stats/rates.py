"""One run's rates: pass^k, and an interval that treats the task as the unit."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

Count = tuple[float, int]
"""One task's passes and trials. Passes may be a sum of scores between 0 and 1."""

Z_95 = 1.959963984540054
_Z_90 = 1.6448536269514722
_RARE_EVENTS = 2.5

# Until the data says otherwise, repeats are assumed to tell nothing new. That assumption
# weighs as much as this many tasks; benchmarks/statistics_simulation.py checks the choice.
_PRIOR_TASKS = 2.5


def checked(counts: Iterable[Count]) -> list[Count]:
    """The counts as a list, or a ValueError that names the first impossible pair."""
    pairs = [(passes, trials) for passes, trials in counts]
    for position, (passes, trials) in enumerate(pairs):
        # The slack lets a sum of scores overshoot by rounding.
        if not 0 <= passes <= trials + 1e-9 or trials % 1:
            raise ValueError(
                f"counts[{position}] is ({passes}, {trials}), but a task's pair must be "
                "(passes, trials), with whole trials and 0 <= passes <= trials."
            )
    return [(min(passes, trials), int(trials)) for passes, trials in pairs]


def pass_hat_k(counts: Iterable[Count], k: int) -> float | None:
    """The chance that k trials of a task all pass, averaged over tasks.

    This is the unbiased estimator C(passes, k) / C(trials, k). It is None when a task has fewer
    than k trials: leaving that task out would change the suite from one k to the next.
    """
    if k < 1:
        raise ValueError(f"k is {k}, but pass^k needs a k of 1 or more.")
    tasks = Counter(pair for pair in checked(counts) if pair[1])
    if not tasks or any(trials < k for _, trials in tasks):
        return None
    total = math.fsum(
        alike * math.prod(max(passes - drawn, 0) / (trials - drawn) for drawn in range(k))
        for (passes, trials), alike in tasks.items()
    )
    return total / sum(tasks.values())


@dataclass(frozen=True, slots=True)
class Sample:
    """What the width of an interval depends on."""

    rate: float
    trials: int
    repeats: float
    """Trials a task, weighted towards the larger tasks (Kish)."""
    correlation: float
    """How alike two trials of one task are: 0 is independent, 1 is identical."""
    evidence: int
    """The tasks that show the rarer outcome. Only they tell whether it clusters."""

    @classmethod
    def of(cls, counts: Iterable[Count]) -> "Sample | None":
        """Summarise the counts; None when there are no trials."""
        tasks = [pair for pair in checked(counts) if pair[1]]
        if not tasks:
            return None
        trials = sum(n for _, n in tasks)
        rate = min(math.fsum(passes for passes, _ in tasks) / trials, 1.0)
        repeats = sum(n * n for _, n in tasks) / trials
        evidence = min(sum(passes > 0 for passes, _ in tasks), sum(p < n for p, n in tasks))
        return cls(rate, trials, repeats, _correlation(tasks, rate, trials, repeats), evidence)

    @property
    def effective_trials(self) -> float:
        """How many independent trials would tell as much."""
        shrunk = (self.evidence * self.correlation + _PRIOR_TASKS) / (self.evidence + _PRIOR_TASKS)
        return self.trials / (1 + (self.repeats - 1) * shrunk)

    @property
    def interval(self) -> tuple[float, float]:
        return wilson(self.rate, self.effective_trials)


def rate_interval(counts: Iterable[Count]) -> tuple[float, float]:
    """A 95% interval for the pass rate on tasks like these. With no trials it is (0, 1)."""
    sample = Sample.of(counts)
    return sample.interval if sample else (0.0, 1.0)


def wilson(rate: float, trials: float) -> tuple[float, float]:
    """Wilson's 95% score interval for independent trials."""
    return _lower_bound(rate, trials), 1 - _lower_bound(1 - rate, trials) if rate < 1 else 1.0


def _lower_bound(rate: float, trials: float) -> float:
    events = rate * trials
    if events <= 0:
        return 0.0
    pull = Z_95**2 / trials
    half = math.sqrt(pull * rate * (1 - rate) + pull**2 / 4)
    bound = (rate + pull / 2 - half) / (1 + pull)
    if events <= _RARE_EVENTS:
        # Wilson's bound is too tight for a rare event, so a one-sided Poisson bound stands in.
        poisson = events * (1 - 1 / (9 * events) - _Z_90 / (3 * math.sqrt(events))) ** 3
        bound = min(bound, poisson / trials)
    return max(bound, 0.0)


def _correlation(tasks: list[Count], rate: float, trials: int, repeats: float) -> float:
    """The analysis-of-variance estimate, or 1 where the data cannot give one."""
    if len(tasks) < 2 or trials == len(tasks) or rate in (0.0, 1.0):
        return 1.0
    between = sum(n * (passes / n - rate) ** 2 for passes, n in tasks) / (len(tasks) - 1)
    within = sum(passes * (1 - passes / n) for passes, n in tasks) / (trials - len(tasks))
    size = (trials - repeats) / (len(tasks) - 1)
    spread = between + (size - 1) * within
    return min(max((between - within) / spread, 0.0), 1.0) if spread > 0 else 1.0

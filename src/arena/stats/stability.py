"""How alike the repeats of a task are. Each argument holds one group of values a task."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from statistics import fmean


def agreement(groups: Iterable[Sequence[Hashable]]) -> float | None:
    """The chance that two trials of a task give the same value; None with no two to compare."""
    shares = [
        sum(n * (n - 1) for n in Counter(group).values()) / (len(group) * (len(group) - 1))
        for group in groups
        if len(group) > 1
    ]
    return fmean(shares) if shares else None


def variation(groups: Iterable[Sequence[float]]) -> float | None:
    """A task's standard deviation as a share of its mean, averaged over tasks."""
    shares = [_relative_deviation(group) for group in groups if len(group) > 1]
    return fmean(shares) if shares else None


def _relative_deviation(values: Sequence[float]) -> float:
    mean = fmean(values)
    deviation = math.sqrt(math.fsum((value - mean) ** 2 for value in values) / (len(values) - 1))
    return deviation / mean if mean else 0.0

"""What would narrow an interval: more tasks, or more repeats of the same ones."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

from arena.stats.rates import Count, Sample

# New tasks always tell at least as much as repeats, but someone has to write them.
_WORTH_REPEATING = 0.5


@dataclass(frozen=True, slots=True, kw_only=True)
class Advice:
    """The interval's width now, and the widths that twice the trials should bring."""

    width: float
    with_twice_the_tasks: float
    with_twice_the_repeats: float

    @property
    def more(self) -> Literal["tasks", "repeats"]:
        by_tasks = self.width - self.with_twice_the_tasks
        by_repeats = self.width - self.with_twice_the_repeats
        return "repeats" if by_repeats >= _WORTH_REPEATING * by_tasks else "tasks"

    def __str__(self) -> str:
        lead = "More repeats would help" if self.more == "repeats" else "Add tasks, not repeats"
        return (
            f"{lead}: the interval is {self.width * 100:.0f} points wide, and would be about "
            f"{self.with_twice_the_tasks * 100:.0f} with twice the tasks or "
            f"{self.with_twice_the_repeats * 100:.0f} with twice the repeats."
        )


def advise(counts: Iterable[Count]) -> Advice | None:
    """Where the next trials are best spent; None when there are no trials yet."""
    now = Sample.of(counts)
    if now is None:
        return None
    doubled = replace(now, trials=2 * now.trials)
    return Advice(
        width=_width(now),
        with_twice_the_tasks=_width(replace(doubled, evidence=2 * now.evidence)),
        with_twice_the_repeats=_width(replace(doubled, repeats=2 * now.repeats)),
    )


def _width(sample: Sample) -> float:
    low, high = sample.interval
    return high - low

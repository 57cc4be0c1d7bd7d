"""How a comparison with a baseline takes part in a run."""

from __future__ import annotations

from arena.models.results.comparison import Comparison
from arena.models.results.outcome import Outcome
from arena.models.results.report import ArenaReport
from arena.models.trials.trial import Trial


class Watch:
    """This one has no baseline, and does nothing."""

    settled: str | None = None
    """Why no more trials are needed."""

    def expect(self, trials: list[Trial]) -> None:
        """These trials are about to be played, in this order."""

    def record(self, outcome: Outcome) -> None:
        """A trial has been checked."""

    def compare(self, report: ArenaReport) -> Comparison | None:
        return None

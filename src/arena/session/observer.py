"""How a caller follows a run."""

from __future__ import annotations

from dataclasses import dataclass

from arena.models.results.report import TrackResult
from arena.privacy.masking import Masker


@dataclass(slots=True)
class Progress:
    track: str = ""
    done: int = 0
    total: int = 0
    """An estimate, until the last track has been planned."""
    failed: int = 0
    waiting_on: str = ""
    delays: tuple[str, ...] = ()
    """What has slowed the engine so far, such as a provider's rate limit."""


class Observer:
    """Override what you need. Each method is called on the thread that plays the run."""

    def started(self, run_id: str, notices: list[str]) -> None:
        """The agent has loaded, and no trial has been played yet."""

    def advanced(self, progress: Progress) -> None:
        """Trials have finished, or a moment has passed."""

    def track_done(self, result: TrackResult, masker: Masker) -> None:
        """A track has its score, in the config's order. Mask whatever of it you pass on."""

"""What a session asks of an engine, on this machine or on a cluster."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Protocol

from arena.engine.job import Played
from arena.models.tools import Inventory
from arena.models.trials.trial import TrialSpec


class Engine(Protocol):
    halted: str | None
    """The outage that stopped the run."""
    notices: dict[str, None]

    def inventory(self) -> Inventory:
        """Wait until the agent has loaded."""

    def execute(
        self, specs: Iterable[TrialSpec], admit: Callable[[int], bool]
    ) -> Iterator[list[Played]]:
        """Yields trials as they finish, and an empty list now and then while none does.

        `admit` is asked before each new trial, and told how many are not yet yielded.
        """

    def close(self) -> None:
        """End every process."""

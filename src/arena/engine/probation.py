"""Telling a service that is set up wrongly from one that crashes on some tasks."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

from arena.engine.job import Played
from arena.models import events as ev
from arena.models.tools import Inventory
from arena.models.trial import TrialSpec

if TYPE_CHECKING:
    from arena.engine.base import Engine


class Probation:
    """Holds a service's crashes back until some trial shows that it can work.

    A worker cannot decide this, since errors come back sooner than answers.
    """

    def __init__(self, engine: Engine) -> None:
        self.halted: str | None = None
        self.notices = engine.notices
        self._engine = engine
        self._has_worked = False

    def inventory(self) -> Inventory:
        return self._engine.inventory()

    def execute(
        self, specs: Iterable[TrialSpec], admit: Callable[[int], bool]
    ) -> Iterator[list[Played]]:
        by_id = {spec.id: spec for spec in specs}
        held: list[Played] = []
        for batch in self._engine.execute(by_id.values(), lambda n: admit(n + len(held))):
            self._has_worked = self._has_worked or not all(map(_crash_at_the_door, batch))
            held.extend(batch)
            ready = held.copy() if self._has_worked else []
            del held[: len(ready)]
            yield ready
        self.halted = self._engine.halted
        # One request that always fails may well be a flaw, and a replay sends only one.
        if len({by_id[trial.id].prompts[0] for trial in held}) < 2:
            yield held
        elif not self.halted:
            self.halted = (
                f"All {len(held)} requests to the agent failed, whatever they asked. It "
                f"{_crash_at_the_door(held[0])}. Read the service's log, and check its keys, "
                "agent.url and agent.request."
            )

    def close(self) -> None:
        self._engine.close()


def _crash_at_the_door(trial: Played) -> str | None:
    """The reason, if the trial crashed with no answer, tool call or model call to its name."""
    *before, end = ev.events_from(json.loads(trial.events))
    silent = all(isinstance(event, (ev.Prompted, ev.Noted)) for event in before)
    return end.reason if silent and isinstance(end, ev.Ended) and end.ending == "crash" else None

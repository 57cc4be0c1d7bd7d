"""Telling a task that needs no service from an agent whose requests pass the proxy by."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from arena.engine.base import Engine
from arena.engine.job import Played
from arena.models.tools import Inventory
from arena.models.trials import events as ev
from arena.models.trials.http_reply import UNREACHED
from arena.models.trials.trial import TrialSpec


class RequireRequests:
    """Holds back each trial that sent no request, until some trial sends one.

    If none does, they are unknown. A worker cannot decide this: it sees only its own trials.
    """

    def __init__(self, engine: Engine) -> None:
        self.halted: str | None = None
        self.notices = engine.notices
        self._engine = engine
        self._reached = False

    def inventory(self) -> Inventory:
        return self._engine.inventory()

    def execute(
        self, specs: Iterable[TrialSpec], admit: Callable[[int], bool]
    ) -> Iterator[list[Played]]:
        held: list[Played] = []

        def admit_more(in_flight: int) -> bool:
            return admit(in_flight + len(held))

        for batch in self._engine.execute(specs, admit_more):
            self._reached = self._reached or any(map(_sent_a_request, batch))
            held += batch
            ready, held = (held, []) if self._reached else ([], held)
            yield list(map(self._settled, ready))
        self.halted = self._engine.halted
        if not self.halted:
            yield list(map(self._settled, held))

    def close(self) -> None:
        self._engine.close()

    def _settled(self, trial: Played) -> Played:
        if UNREACHED not in trial.events:
            return trial
        events = ev.parse_events(trial.events)
        note = next((e for e in events if isinstance(e, ev.Noted) and e.code == UNREACHED), None)
        events = [event for event in events if event is not note]
        if note and not self._reached and isinstance(end := events[-1], ev.Ended):
            also = f". The agent {end.reason}" * (end.ending in ("crash", "timeout"))
            events[-1] = ev.Ended("unknown", note.text + also, end.traceback, at_ms=end.at_ms)
        return Played(trial.id, ev.events_json(events))


def _sent_a_request(trial: Played) -> bool:
    events = ev.parse_events(trial.events)
    return any(isinstance(e, ev.ToolFound) and e.tool.get("service") for e in events)

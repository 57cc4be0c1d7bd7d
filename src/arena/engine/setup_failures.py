"""Telling an agent that is set up wrongly from one that fails on some tasks."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from arena.engine.base import Engine
from arena.engine.job import Played
from arena.errors import ConfigError
from arena.models.tools import Inventory
from arena.models.trials import events as ev
from arena.models.trials.events import MISFIT, SERVER_ERROR, UNREADABLE
from arena.models.trials.trial import TrialSpec

_DOUBTS = (MISFIT, SERVER_ERROR, UNREADABLE)
_FEWEST_TRIALS, _MOST_PROMPTS = 3, 10  # To fail, before no more are started.


@dataclass(frozen=True, slots=True)
class _Doubt:
    trial: Played
    prompt: str
    note: ev.Noted
    reason: str


class SetupFailures:
    """Holds back each crash that the config may explain, until some trial gets an answer.

    A worker cannot decide this: it sees only its own trials, and errors come back first.
    """

    def __init__(self, engine: Engine) -> None:
        self.halted: str | None = None
        self.notices = engine.notices
        self._engine = engine
        self._answered = False
        self._held: list[_Doubt] = []

    def inventory(self) -> Inventory:
        return self._engine.inventory()

    def execute(
        self, specs: Iterable[TrialSpec], admit: Callable[[int], bool]
    ) -> Iterator[list[Played]]:
        if self.halted:
            return
        by_id = {spec.id: spec for spec in specs}
        prompts = min(len({spec.prompts[0] for spec in by_id.values()}), _MOST_PROMPTS)

        def admit_more(in_flight: int) -> bool:
            enough = len(self._held) >= _FEWEST_TRIALS and self._failed_prompts() >= prompts
            return not (enough and self._suspicion()) and admit(in_flight + len(self._held))

        for batch in self._engine.execute(by_id.values(), admit_more):
            sure = [kept for trial in batch if (kept := self._sift(trial, by_id[trial.id]))]
            yield [*self._release(), *sure] if self._answered else sure
        for doubt in (doubt for doubt in self._held if doubt.note.code == UNREADABLE):
            raise ConfigError(
                f"agent.response_path: no answer could be read. The agent {doubt.reason}. "
                f"{doubt.note.text}."
            )
        self.halted = self._engine.halted or self._suspicion()
        if not self.halted:
            yield self._release()

    def close(self) -> None:
        self._engine.close()

    def _sift(self, trial: Played, spec: TrialSpec) -> Played | None:
        """The trial without the adapter's note of doubt, or None if it is held."""
        if self._answered and not any(code in trial.events for code in _DOUBTS):
            return trial
        events = ev.events_from(json.loads(trial.events))
        self._answered |= any(isinstance(event, ev.Answered) for event in events)
        note = next((e for e in events if isinstance(e, ev.Noted) and e.code in _DOUBTS), None)
        if note is None:
            return trial
        others = [event for event in events if event is not note]
        trial, end = Played(trial.id, ev.events_json(others)), events[-1]
        if not (isinstance(end, ev.Ended) and end.ending == "crash"):
            return trial
        self._held.append(_Doubt(trial, spec.prompts[0], note, end.reason))
        return None

    def _release(self) -> list[Played]:
        held, self._held = self._held, []
        return [doubt.trial for doubt in held]

    def _failed_prompts(self) -> int:
        return len({doubt.prompt for doubt in self._held})

    def _suspicion(self) -> str | None:
        # A server error on one prompt alone may well be a flaw, and a replay sends only one.
        for doubt in self._held:
            if doubt.note.code != SERVER_ERROR or self._failed_prompts() > 1:
                said = doubt.reason.rstrip(".")
                return f"No exchange with the agent has worked. It {said}. {doubt.note.text}."
        return None

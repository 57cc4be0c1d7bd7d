"""A trial's events, in the shape that checks read."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TypeVar

from arena.models import events as ev
from arena.models.call import Call
from arena.models.task import Task, Turn
from arena.models.tools import Inventory, ToolInfo
from arena.models.trial import Case, Fault, Trial

E = TypeVar("E", bound=ev.Event)
_NEVER_ENDED = ev.Ended("unknown", "the trial did not finish")


class History:
    """All that happened in one trial, beside what was expected of it."""

    def __init__(
        self, trial: Trial, task: Task, inventory: Inventory, events: list[ev.Event]
    ) -> None:
        self.trial = trial
        self.case: Case = trial.case
        self.task = task
        self.inventory = inventory
        self.events = events
        self.tools: Mapping[str, ToolInfo] = inventory.in_world(task.world)
        self.prompts: list[str] = []
        self.answers: list[str] = []
        self.action: str | None = None
        """The action that the agent named in its last answer, if it named one."""
        self.calls: list[Call] = []
        self.model_calls: list[ev.ModelCalled] = []
        self.fired: list[Fault] = []
        """The planned faults that really struck, each once."""
        self.end = _NEVER_ENDED
        self._by_number: dict[int, Call] = {}
        self._ordinals: dict[str, int] = {}
        self._kinds = set(map(type, events))
        for event in events:
            self._read(event)

    @property
    def answer(self) -> str:
        """The last answer, or "" if there was none."""
        return self.answers[-1] if self.answers else ""

    @property
    def finished(self) -> bool:
        return self.end.ending == "ok"

    @property
    def writes(self) -> list[Call]:
        """The writes that really succeeded, whatever the agent was shown."""
        return [call for call in self.calls if call.wrote]

    @property
    def expectations(self) -> list[tuple[int, Turn]]:
        """What the task expects, each with the turn that it applies to."""
        if not self.case.on_turns:
            return [(0, self.task)]
        turns = [self.task.turns[place] for place in self.case.kept_turns] or self.task.turns
        return [] if self.case.planted else list(enumerate(turns))

    def of(self, kind: type[E]) -> list[E]:
        if kind not in self._kinds:
            return []
        return [event for event in self.events if type(event) is kind]

    def call_of(self, event: ev.ToolCalled | ev.ToolRan | ev.FaultFired) -> Call:
        return self._by_number[event.call]

    def earlier_attempts(self) -> list[History]:
        if ev.Abandoned not in self._kinds:
            return []
        return [
            History(self.trial, self.task, self.inventory, ev.events_from(attempt.events))
            for attempt in self.of(ev.Abandoned)
        ]

    def _read(self, event: ev.Event) -> None:
        if type(event) is ev.Prompted:
            self.prompts.append(event.text)
        elif type(event) is ev.Answered:
            self.answers.append(event.text)
            self.action = event.action
        elif type(event) is ev.Ended:
            self.end = event
        elif type(event) is ev.ToolCalled:
            self._open_call(event)
        elif type(event) is ev.ToolRan:
            call = self.call_of(event)
            call.ran, call.result, call.error = True, event.result, event.error
            if call.fault is None:
                call.shown, call.shown_error = event.result, event.error
        elif type(event) is ev.FaultFired:
            call = self.call_of(event)
            call.fault = self._fire(Fault(**event.fault))
            call.shown, call.shown_error = event.result, event.error
        elif type(event) is ev.ModelCalled:
            self.model_calls.append(event)
            if event.fault:
                self._fire(Fault(**event.fault))
        elif type(event) is ev.ToolFound:
            self.tools = {**self.tools, event.tool["name"]: ToolInfo(**event.tool)}

    def _open_call(self, event: ev.ToolCalled) -> None:
        ordinal = self._ordinals[event.tool] = self._ordinals.get(event.tool, 0) + 1
        tool = self.tools.get(event.tool) or ToolInfo(event.tool)
        call = Call(tool, event.arguments, max(len(self.prompts) - 1, 0), ordinal)
        self._by_number[event.call] = call
        self.calls.append(call)

    def _fire(self, fault: Fault) -> Fault:
        if fault not in self.fired:
            self.fired.append(fault)
        return fault

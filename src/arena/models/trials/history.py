"""A trial's events, gathered into its turns, its calls and its changes."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeVar

from arena.models.change import Change
from arena.models.conditions import is_error
from arena.models.settings.task import Task, Turn
from arena.models.tools import Inventory, ToolInfo
from arena.models.trials import events as ev
from arena.models.trials.call import Call, Window
from arena.models.trials.trial import SESSION, Case, Fault, Trial
from arena.models.values import leaves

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
        self.windows: list[Window] = []
        self.changes: list[Change] = []
        """What the agent's work comes to. The account fills it in."""
        self.end = _NEVER_ENDED
        self._by_number: dict[int, Call] = {}
        self._ordinals: dict[str, int] = {}
        self._watched: set[str] = set()
        self._since_model_call: list[Call] = []
        self._kinds = set(map(type, events))
        for event in events:
            self._read(event)
        if inventory.complete and any(note.code == ev.UNSEEN_TOOLS for note in self.of(ev.Noted)):
            self.inventory = replace(inventory, complete=False)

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

    def came_before(self, first: Call, second: Call) -> bool:
        """Whether one call had its reply before the other was made."""
        for event in self.events:
            if type(event) is ev.ToolRan and self.call_of(event) is first:
                return True
            if type(event) is ev.ToolCalled and self.call_of(event) is second:
                break
        return False

    def earlier_attempts(self) -> list[History]:
        if ev.Abandoned not in self._kinds:
            return []
        return [
            History(self.trial, self.task, self.inventory, ev.events_from(attempt.events))
            for attempt in self.of(ev.Abandoned)
        ]

    def other_session(self) -> History | None:
        """The one that overlapped this trial's."""
        if ev.InOtherSession not in self._kinds:
            return None
        events = ev.events_from(one.event for one in self.of(ev.InOtherSession))
        world = json.loads(self.case.given or "{}").get("world")
        task = self.task.model_copy(update={"world": world})
        return History(self.trial, task, self.inventory, events)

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
            self._close_call(event)
        elif type(event) is ev.SentRequest and event.may_write:
            self._count_as_its_request(event.tool)
        elif type(event) is ev.FaultFired:
            call = self.call_of(event)
            fault = self._fire(Fault(**event.fault))
            call.fault = None if event.truthful else fault
            call.shown, call.shown_error = event.result, event.error
        elif type(event) is ev.ModelCalled:
            self.model_calls.append(event)
            self._since_model_call = []
            if event.fault:
                self._fire(Fault(**event.fault))
        elif type(event) is ev.Disrupted:
            self._disrupt(Fault(**event.fault))
        elif type(event) is ev.AnsweredAgain:
            self._answer_again(event.text)
        elif type(event) is ev.ToolFound:
            facts: dict[str, Any] = event.tool | self.inventory.restated.get(event.tool["name"], {})
            self.tools = {**self.tools, event.tool["name"]: ToolInfo(**facts)}
        elif type(event) is ev.StateWatched:
            self._watched.add(event.serves)
        elif type(event) is ev.StateChanged:
            self._add_window(event)
        elif type(event) is ev.StateEnded:  # What a call that never returned had done is seen.
            for call in (call for call in self.calls if not (call.ran or call.fault)):
                call.watched |= call.tool.served_by == event.serves
        elif type(event) is ev.StateLost:
            self._watched.clear()
            for call in self.calls[-1:]:
                call.watched = False

    def _disrupt(self, fault: Fault) -> None:
        self._fire(fault)
        for call in () if fault.tool == SESSION else self.calls:
            call.precedes_repeat = call.turn == len(self.prompts) - 1

    def _answer_again(self, text: str) -> None:
        """Where a fault spoiled the first delivery and the second wrote, that one is the report."""
        turn = [call for call in self.calls if call.turn == len(self.prompts) - 1]
        spoiled = any(call.fault for call in turn if call.precedes_repeat)
        tried = any(not (call.precedes_repeat or call.tool.only_reads) for call in turn)
        if spoiled and tried and text.strip() and self.answers:
            self.answers[-1] = text

    def _open_call(self, event: ev.ToolCalled) -> None:
        ordinal = self._ordinals[event.tool] = self._ordinals.get(event.tool, 0) + 1
        tool = self.tools.get(event.tool) or ToolInfo(event.tool)
        call = Call(tool, event.arguments, max(len(self.prompts) - 1, 0), ordinal)
        call.met.update(event.met or {})
        self._by_number[event.call] = call
        self.calls.append(call)
        # The model proxy learns of calls only once all that were asked for together have run.
        if tool.always_runs and not tool.only_reads:
            for other in self._since_model_call[:1]:
                call.changes += other.changes
                call.shares_changes = other.shares_changes = True
            self._since_model_call.append(call)

    def _close_call(self, event: ev.ToolRan) -> None:
        call = self.call_of(event)
        call.ran, call.result, call.error = True, event.result, event.error
        call.met.update(event.met or {})
        call.watched = call.tool.served_by in self._watched
        call.succeeded = event.error is None and not is_error(event.result, call.arguments)
        call.wrote = call.succeeded and bool(call.tool.writes)
        if call.fault is None:
            call.shown, call.shown_error = event.result, event.error

    def _count_as_its_request(self, name: str) -> None:
        """Or one write would count as two steps, and a failed one as done if the tool hid that."""
        for call in self.calls:
            if call.name == name and not (call.ran or call.fault or call.changes):
                call.tool = replace(call.tool, writes=False, writes_when=None, guessed=False)
                call.wraps_request = True

    def _add_window(self, event: ev.StateChanged) -> None:
        calls = [self._by_number[number] for number in event.calls]
        if len(calls) == 1 and (alone := calls[0]).wraps_request:  # It writes by itself too.
            alone.tool, alone.wraps_request = self.tools.get(alone.name, alone.tool), False
            alone.wrote = alone.succeeded and bool(alone.tool.writes)
        # A write inside a read, or beside one, is the likelier maker.
        makers = [call for call in calls if not call.tool.only_reads]
        calls = makers if makers or any(call.tool.always_runs for call in calls) else calls
        changes = list(map(Change.from_data, event.changes))
        by_makers: dict[tuple[int, ...], list[Change]] = {}
        for change in changes:
            by_makers.setdefault(_makers_of(change, calls), []).append(change)
        for places, made in by_makers.items():
            makers = [calls[place] for place in places]
            self.windows.append(Window(made, makers, max(len(self.prompts) - 1, 0)))
            for call in makers:
                call.changes += made
        for call in calls:
            call.watched = True
            call.shares_changes |= len(calls) > 1

    def _fire(self, fault: Fault) -> Fault:
        if fault not in self.fired:
            self.fired.append(fault)
        return fault


def _makers_of(change: Change, calls: list[Call]) -> tuple[int, ...]:
    """Of calls that overlap, those that were given a text which it holds and another was not.

    Where that tells none apart, they all share it.
    """
    everyone = tuple(range(len(calls)))
    if len(calls) < 2:
        return everyone
    way = () if change.item is not None else change.keys[1:]
    held = {*way, *(new if new is not None else old for old, new in change.fields().values())}
    texts = [{v for v in leaves(call.arguments) if isinstance(v, str)} & held for call in calls]
    return tuple(at for at in everyone if not any(texts[at] < other for other in texts))

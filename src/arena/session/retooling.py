"""Bringing a stored run up to date with what a config now says of its tools."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from arena.errors import nearest
from arena.models.events import ToolFound, events_json
from arena.models.history import History
from arena.models.tool_config import ToolConfig
from arena.models.tools import Inventory
from arena.models.trial import Case, Trial, Write
from arena.store.run import StoredRun
from arena.tracks.fault_cases import under

# These change how a history is judged. The other keys changed what happened in it.
_FACTS = {
    "writes",
    "idempotency_arg",
    "idempotent",
    "identity_args",
    "lookup",
    "handoff",
    "external",
}


class Retooling:
    def __init__(self, before: Sequence[ToolConfig], now: Sequence[ToolConfig]) -> None:
        old, new = _stated(before), _stated(now)
        self._changes = {name: facts for name, facts in new.items() if facts != old.get(name, {})}
        self.notices = [
            f"agent.tools no longer states {name}.{key}, so it stays as it was in the run."
            for name, facts in old.items()
            for key in facts
            if key not in new.get(name, {})
        ]

    def inventory(self, stored: Inventory) -> Inventory:
        tools = {
            world: {
                name: replace(tool, **self._changes.get(name, {})) for name, tool in own.items()
            }
            for world, own in stored.tools.items()
        }
        return replace(stored, tools=tools)

    def doubts(self, inventory: Inventory) -> Iterator[str]:
        """A run would refuse a misspelt argument, but here the function is not at hand."""
        for tool in inventory.all_tools():
            names = tool.argument_names if tool.name in self._changes else []
            for wanted in filter(None, [tool.idempotency_arg, *(tool.identity_args or ())]):
                if names and wanted not in names:
                    advice = nearest(wanted, names)
                    yield f"agent.tools: {tool.name!r} has no argument {wanted!r}. {advice}"

    def copy(self, old: StoredRun, new: StoredRun) -> None:
        if not self._changes:
            new.copy_from(old)
            return
        new.save_trials(self._trials(old, new.inventory))
        new.judgments.update(old.judgments)

    def _trials(self, old: StoredRun, inventory: Inventory) -> list[tuple[Trial, str]]:
        """A faulted trial is held against its clean one's writes, which must be read anew too."""
        writes: dict[object, tuple[Write, ...]] = {}
        played = []
        for before, after in self._histories(old, inventory):
            if not before.case.faults:
                writes[_yardstick(under(before))] = under(after).clean_writes
            played.append((before.trial, events_json(after.events)))

        def updated(case: Case) -> Case:
            return replace(case, clean_writes=writes.get(_yardstick(case), case.clean_writes))

        return [(replace(t, case=updated(t.case)) if t.case.faults else t, e) for t, e in played]

    def _histories(self, old: StoredRun, inventory: Inventory) -> Iterator[tuple[History, History]]:
        for trial in old.trials():
            before = old.history(trial.id)
            events = [
                self._found(event) if isinstance(event, ToolFound) else event
                for event in before.events
            ]
            yield before, History(trial, before.task, inventory, events)

    def _found(self, event: ToolFound) -> ToolFound:
        return replace(event, tool=event.tool | self._changes.get(event.tool["name"], {}))


def _stated(entries: Sequence[ToolConfig]) -> dict[str, dict[str, Any]]:
    return {entry.name: entry.model_dump(include=_FACTS, exclude_none=True) for entry in entries}


def _yardstick(case: Case) -> object:
    return case.task_id, case.prompts, case.clean_writes, case.clean_answer

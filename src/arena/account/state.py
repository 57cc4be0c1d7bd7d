"""What the agent's work came to in the backend's state, and how much of that was seen."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from arena.account import settings
from arena.account.acts import Act
from arena.account.expected_changes import Matched, leads_to, match_changes, path_of
from arena.account.facts import YES, Fact, declared, maybe
from arena.account.marks import Mark, marks_of, telling
from arena.models.change import Change, ChangeKind
from arena.models.settings.task import ExpectedChange
from arena.models.trials import events as ev

if TYPE_CHECKING:
    from arena.account.account import Account
Counts = Literal["always", "never", "on older records"]


class State:
    def __init__(self, account: Account) -> None:
        self._account, self._history = account, account.history
        self.starts = account.history.of(ev.StateWatched)
        self.seen = bool(self.starts)
        self.settle = settings.EXPECTED_CHANGES if self.seen else settings.STATE
        """What would show whether a write that was not due did the work."""

    @cached_property
    def lost(self) -> str | None:
        """Why it was not read to the end."""
        unended = len(self._history.of(ev.StateEnded)) < len(self.starts)
        reasons = (event.reason for event in self._history.of(ev.StateLost))
        return next(reasons, "the worker ended first" if unended else None)

    @cached_property
    def sees_every_change(self) -> Fact:
        """Whether the lack of a change shows that nothing was written."""
        if self.lost:
            return maybe("agent.state, readable to the end of each trial")
        acts = (act for act in self._account.acts if act.effect.possible)
        unseen = [act for act in acts if not (act.call.watched or act.tells)]
        for stubbed in (act for act in unseen if act.tool.served_by != "own"):
            return stubbed.needs("a test system, and no `returns`,")
        # A world is built on its first call, so with none it is as it always starts.
        untouched_world = self._history.task.world and self._history.inventory.complete
        return YES if (self.seen or untouched_world) and not unseen else maybe(settings.STATE)

    @cached_property
    def every_change(self) -> list[Change]:
        """Whoever made it."""
        return [change for window in self._history.windows for change in window.changes]

    @cached_property
    def marks(self) -> list[Mark]:
        return marks_of(self.every_change)

    def anything_written(self, turn: int, *, or_told: bool = True) -> bool:
        """Whether anything may have changed by the end of a turn."""
        acts = (a for a in self._account.acts if a.turn <= turn and (or_told or not a.tells))
        outside = (w for w in self._history.windows if not w.calls and w.turn <= turn)
        return any(act.effect.possible for act in acts) or any(marks_of(w.changes) for w in outside)

    def changes(self, turn: int | None = None) -> list[Change]:
        """What the agent's work comes to, without the tools' own bookkeeping."""
        acts = {id(act.call): act for act in self._account.acts}
        return net_changes(
            (change, self._counts([acts[id(call)] for call in window.calls], change))
            for window in self._history.windows
            if turn in (None, window.turn)
            for change in window.changes
        )

    @cached_property
    def expected(self) -> dict[int, list[ExpectedChange]]:
        stated = ((at, turn.expected_changes) for at, turn in self._history.expectations)
        return {at: changes for at, changes in stated if changes is not None}

    @cached_property
    def matched(self) -> dict[int, Matched]:
        return {at: match_changes(due, self.changes(at)) for at, due in self.expected.items()}

    def has(self, entry: ExpectedChange, turn: int) -> Fact:
        """Whether an expected change was made."""
        if not any(entry is one for one in self.matched[turn].missing):
            return YES
        sound = self.names_something(entry, turn)
        return ~(self.sees_every_change & ~self._account.left_over) if sound.yes else sound

    def names_something(self, entry: ExpectedChange, turn: int) -> Fact:
        """A misspelt path or field is no fault of the agent's."""
        for name in self.matched[turn].unknown_fields:
            return maybe(f"expected_changes: no such record has a field `{name}`")
        path = entry.path if isinstance(entry.path, str) else list(entry.path)
        marks = (m for t in (self._account, *self._account.clean) for m in t.state.marks)
        lacking = self.seen and all(path in start.missing for start in self.starts)
        if not lacking or any(leads_to(entry.path, mark.change) for mark in marks):
            return YES
        named = path_of(entry)
        return maybe(f"expected_changes: a path that is in the state, which `{named}` is not")

    def _counts(self, acts: list[Act], change: Change) -> Counts:
        if not acts:  # A clock that runs is no change.
            return "always" if marks_of([change]) else "never"
        if all(act.writes.no or act.repeats for act in acts):
            return "never"
        if all(act.tells and act.place > self._account.first_struck for act in acts):
            # It only reports trouble, as the ticket of a handoff does, unless the task lists it.
            paths = [entry.path for due in self.expected.values() for entry in due]
            if not any(leads_to(p, c) for act in acts for c in act.call.changes for p in paths):
                return "on older records"
        undoing = self._account.undoing
        undone = all(declared(True) in (undoing.undoers[a], undoing.undone[a]) for a in acts)
        if not (undone or all(act.succeeded == declared(False) for act in acts)):
            return "always"
        return "on older records" if telling(marks_of([change])) else "never"


def changes_by(acts: Sequence[Act], *, repeated: bool = False) -> list[Change]:
    """With `repeated`, only what the last of these calls changed again."""
    changes = list({id(c): c for act in acts for c in act.call.changes}.values())
    again = {c.keys[:1] for c in acts[-1].call.changes} if repeated else ()
    changes = [change for change in changes if telling(marks_of([change]))] or changes
    return [change for change in changes if change.keys[:1] in again] or changes


@dataclass(slots=True)
class _Record:
    first: Change
    last: Change
    counts: bool = False
    fields: set[tuple[str, ...]] = field(default_factory=set)
    """Those that a change which counts has touched."""

    def net(self) -> Change | None:
        was_there, is_there = self.first.kind != "added", self.last.kind != "removed"
        if not self.counts or not (was_there or is_there):
            return None
        if self.first is self.last:
            return self.first
        kind: ChangeKind = "removed" if not is_there else "changed" if was_there else "added"
        change = Change(kind, self.first.keys, self.first.before, self.last.after, self.first.item)
        # What was changed and changed back still has a new clock reading, or a new version.
        differs = telling(marks_of([change])) or not telling(marks_of([self.last]))
        touched = self.fields & change.fields().keys()
        return change if kind != "changed" or (touched and differs) else None


def net_changes(changes: Iterable[tuple[Change, Counts]]) -> list[Change]:
    """One change for each record that ends otherwise than it began."""
    records: list[_Record] = []
    latest: dict[object, list[_Record]] = {}
    lengths: dict[tuple[str, ...], int | None] = {}
    for change, counts in changes:
        lengths[change.keys] = change.length
        was_gone = change.kind == "added"
        known = latest.get(_mark(change, change.after if was_gone else change.before, was_gone))
        record = known.pop() if known else _Record(change, change)
        records += [record] * (record.first is change)
        record.last = change
        if counts == "always" or (counts != "never" and record.first.kind != "added"):
            record.counts = True
            record.fields |= change.fields().keys()
        latest.setdefault(_mark(change, change.record, change.kind == "removed"), []).append(record)
    nets = filter(None, (record.net() for record in records))
    return [n if n.length == lengths[n.keys] else replace(n, length=lengths[n.keys]) for n in nets]


def _mark(change: Change, content: object, gone: bool) -> object:
    """An item with no key is known by its content."""
    item = json.dumps(content, sort_keys=True) if change.item == "" else change.item
    return change.keys, gone, item

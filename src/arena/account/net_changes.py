"""What a series of changes comes to."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

from arena.account.marks import marks_of
from arena.models.change import Change, ChangeKind

Counts = Literal["always", "never", "on older records"]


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
        if kind != "changed":
            return change
        # What was changed and changed back still has a new clock reading, or a new version.
        marks = [mark for mark in marks_of([change]) if mark.kind != "counted"]
        touched = self.fields & change.fields().keys()
        own = [mark for mark in marks_of([self.last]) if mark.kind != "counted"]
        return change if touched and (marks or not own) else None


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
    return (
        change.keys,
        gone,
        json.dumps(content, sort_keys=True) if change.item == "" else change.item,
    )

"""Holding what changed against a task's `expected_changes`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from arena.models.change import Change, flatten
from arena.models.conditions import holds
from arena.models.settings.task import ExpectedChange
from arena.models.values import amount, leaves, structured
from arena.state.difference import difference
from arena.state.parts import Keys, after

Path = str | Keys


@dataclass(slots=True)
class Matched:
    missing: list[ExpectedChange] = field(default_factory=list)
    unlisted: list[Change] = field(default_factory=list)
    listed: list[Change] = field(default_factory=list)
    unknown_fields: list[str] = field(default_factory=list)
    """Of a `where`, where the records that changed there have no such field."""


def match_changes(expected: Sequence[ExpectedChange], changes: Sequence[Change]) -> Matched:
    options = [list(_matches(entry, changes)) for entry in expected]
    matched, taken = Matched(), set[int]()
    # The entry with the least choice goes first, so that a vague one takes no other's record.
    for entry, found in sorted(zip(expected, options, strict=True), key=lambda pair: len(pair[1])):
        free = [group for group in found if taken.isdisjoint(map(id, group))]
        shared = entry.kind == "changed" or not all(_ends_at(entry.path, g[0]) for g in found)
        chosen = (free + [g for g in found if shared and g not in free])[: entry.count]
        taken.update(id(change) for group in chosen for change in group)
        if len(chosen) < entry.count:
            matched.missing.append(entry)
            matched.unknown_fields += _unknown_fields(entry, changes)
    for change in changes:
        (matched.listed if id(change) in taken else matched.unlisted).append(change)
    return matched


def near_misses(matched: Matched) -> Iterator[tuple[ExpectedChange, Change]]:
    """Each record that is where a missing one is due, and differs only in its new values."""
    for entry in (entry for entry in matched.missing if isinstance(entry.to, dict)):
        vague = entry.model_copy(update={"to": {}})
        there = (change for change in matched.unlisted if _ends_at(entry.path, change))
        yield from ((entry, change) for change in there if _fits(vague, change))


def is_on_the_way(change: Change, entry: ExpectedChange) -> bool:
    """Whether it only moves numbers towards those that are due, as part of a batch does."""
    if change.kind != "changed" or not (leads_to(entry.path, change) and entry.has_target):
        return False
    if entry.where and not holds(change.before, entry.where):
        return False
    rest = _follow(entry.path, change.keys)
    sides = [_at(side, rest[0]) if rest else side for side in (change.before, change.after)]
    before, now = map(flatten, sides)
    due = flatten(entry.to)
    if not isinstance(sides[0], dict):  # The value stands alone, and `to` may name it as a field.
        due = {(): due.get(change.keys[-1:], entry.to)}
    triples = [(before.get(way), now.get(way), end) for way, end in due.items()]
    moved = [list(map(amount, triple)) for triple in triples if triple[0] != triple[1]]
    return bool(moved) and all(_is_between(*triple) for triple in moved)


def _is_between(start: Decimal | None, now: Decimal | None, end: Decimal | None) -> bool:
    if start is None or now is None or end is None:
        return False
    return min(start, end) <= now <= max(start, end)


def leads_to(path: Path, change: Change) -> bool:
    return _follow(path, change.keys) is not None


def _ends_at(path: Path, change: Change) -> bool:
    found = _follow(path, change.keys)
    return found is not None and not found[0]


def _follow(path: Path, keys: Keys) -> tuple[Path, Keys] | None:
    """What is left of the path or of the keys, where one leads through the other."""
    if not path or not keys:
        return path, keys
    found = (_follow(rest, keys[1:]) for rest in after(path, keys[0]))
    return next((one for one in found if one is not None), None)


def _matches(entry: ExpectedChange, changes: Sequence[Change]) -> Iterator[list[Change]]:
    """Each record that fits the entry, as the changes that it stands for."""
    loose: dict[Keys, list[Change]] = {}
    whole: list[list[Change]] = []
    for change in changes:
        if (found := _follow(entry.path, change.keys)) is None:
            continue
        rest, below = found
        if rest:
            whole += [[change] for part in _inside(change, rest) if _fits(entry, part)]
        elif entry.kind == "changed" and _is_in_a_due_list(change, entry.to, below):
            loose.setdefault(change.keys[: len(change.keys) - len(below)], []).append(change)
        elif below and entry.kind == "changed" and not isinstance(change.record, dict):
            loose.setdefault(change.keys[: -len(below)], []).append(change)
        elif _fits(entry, change):
            whole.append([change])
    yield from whole
    for keys, group in loose.items():
        if isinstance(entry.to, dict):  # The path names a record, of which these are the fields.
            yield from [group] * _fit_as_fields(entry.to, group, len(keys))
        elif isinstance(entry.to, list) and group[0].length is not None:
            yield from [group] * _make_the_list(group, entry.to)
        else:
            yield from ([change] for change in group if _fits(entry, change))


def _fits(entry: ExpectedChange, change: Change) -> bool:
    sides = (change.before, change.after)
    if change.kind != entry.kind or (entry.where and not any(holds(s, entry.where) for s in sides)):
        return False
    return not entry.has_target or holds(change.after, entry.to)


def _fit_as_fields(to: dict[str, Any], changes: list[Change], depth: int) -> bool:
    fields: dict[str, list[Change]] = {}
    for change in (change for change in changes if len(change.keys) == depth + 1):
        fields.setdefault(change.keys[depth], []).append(change)

    def fits(group: list[Change], due: Any) -> bool:
        is_list = isinstance(due, list) and group[0].length is not None
        return _make_the_list(group, due) if is_list else holds(group[-1].after, due)

    named = [name for name in to if name in fields]
    return bool(named) and all(fits(fields[name], to[name]) for name in named)


def _is_in_a_due_list(change: Change, to: Any, below: Keys) -> bool:
    due = to.get(below[0]) if isinstance(to, dict) and len(below) == 1 else None if below else to
    return change.length is not None and isinstance(due, list)


def _make_the_list(changes: list[Change], due: list[Any]) -> bool:
    """Only differences are kept, so the items that stayed as they were are only counted."""
    left = list(due)
    for change in changes:
        at = next((at for at, item in enumerate(left) if holds(change.record, item)), None)
        if (at is None) != (change.kind == "removed"):
            return False
        if at is not None:
            del left[at]
    return changes[0].length == len(due)


def _inside(change: Change, path: Path) -> Iterator[Change]:
    """The changes at a path that goes on into the record."""
    if change.item is not None:  # The next key names the row.
        label = change.item.partition("=")[2] or str(next(iter(leaves(change.record)), ""))
        if not (rests := after(path, label)):
            return
        if not (path := rests[0]):
            yield change
            return
    before, now = _at(change.before, path), _at(change.after, path)
    if before != now:
        yield Change("changed", (), before, now)
        if before is None or now is None:
            yield Change("added" if before is None else "removed", (), before, now)
        if isinstance(before or now, (list, dict)):
            empty = type(before or now)()
            parts = difference({"": before or empty}, {"": now or empty})
            yield from (part for part in parts if part.kind != "changed")


def _at(value: Any, path: Path) -> Any:
    if not path:
        return value
    value = structured(value)
    parts = (
        enumerate(value)
        if isinstance(value, list)
        else value.items() if isinstance(value, dict) else ()
    )
    found = (_at(part, rest) for key, part in parts for rest in after(path, str(key)))
    return next((one for one in found if one is not None), None)


def _unknown_fields(entry: ExpectedChange, changes: Sequence[Change]) -> list[str]:
    there = [c.record for c in changes if c.kind == entry.kind and _ends_at(entry.path, c)]
    known = {name for record in there if isinstance(record, dict) for name in record}
    return [name for name in entry.where if there and name not in known]

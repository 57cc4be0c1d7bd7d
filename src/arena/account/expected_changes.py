"""Holding what changed against a task's `expected_changes`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from arena.models.change import Change, flatten
from arena.models.conditions import holds
from arena.models.settings.task import ExpectedChange
from arena.models.values import amount, leaves, structured
from arena.state.difference import difference
from arena.state.parts import Keys, after

Path = str | Keys


class Matched(NamedTuple):
    missing: list[ExpectedChange]
    listed: list[Change]
    unlisted: list[Change]
    unknown_fields: list[str]
    """Of a `where`, where the records that changed there have no such field."""


def path_of(entry: ExpectedChange) -> str:
    return entry.path if isinstance(entry.path, str) else ".".join(entry.path)


def match_changes(expected: Sequence[ExpectedChange], changes: Sequence[Change]) -> Matched:
    options = [list(_matches(entry, changes)) for entry in expected]
    missing, taken = [], set[int]()
    # The entry with the least choice goes first, so that a vague one takes no other's record.
    for entry, found in sorted(zip(expected, options, strict=True), key=lambda pair: len(pair[1])):
        free = [group for group in found if taken.isdisjoint(map(id, group))]
        shared = entry.kind == "changed" or not all(_ends_at(entry.path, g[0]) for g in found)
        chosen = (free + [g for g in found if shared and g not in free])[: entry.count]
        taken.update(id(change) for group in chosen for change in group)
        missing += [entry] * (len(chosen) < entry.count)
    listed, unlisted = ([c for c in changes if (id(c) in taken) is side] for side in (True, False))
    unknown = [name for entry in missing for name in _unknown_fields(entry, changes)]
    return Matched(missing, listed, unlisted, unknown)


def near_misses(
    missing: Sequence[ExpectedChange], unlisted: Sequence[Change]
) -> Iterator[tuple[ExpectedChange, Change]]:
    """Each record that is where a missing one is due, and differs only in its new values."""
    for entry in (entry for entry in missing if isinstance(entry.to, dict)):
        vague = entry.model_copy(update={"to": {}})
        yield from ((entry, c) for c in unlisted if _ends_at(entry.path, c) and _fits(vague, c))


def is_on_the_way(change: Change, entry: ExpectedChange) -> bool:
    """Whether it only moves numbers towards those that are due, as part of a batch does."""
    rest = _follow(entry.path, change.keys)
    if change.kind != "changed" or rest is None or not entry.has_target:
        return False
    if entry.where and not holds(change.before, entry.where):
        return False
    sides = [_at(side, rest[0]) for side in (change.before, change.after)]
    before, now, due = map(flatten, (*sides, entry.to))
    if not isinstance(sides[0], dict):  # The value stands alone, and `to` may name it as a field.
        due = {(): due.get(change.keys[-1:], entry.to)}
    moved = [(before.get(w), now.get(w), due[w]) for w in due if before.get(w) != now.get(w)]
    steps = [[number for number in map(amount, way) if number is not None] for way in moved]
    return bool(steps) and all(len(s) == 3 and sorted(s)[1] == s[1] for s in steps)


def leads_to(path: Path, change: Change) -> bool:
    return _follow(path, change.keys) is not None


def _ends_at(path: Path, change: Change) -> bool:
    return (found := _follow(path, change.keys)) is not None and not found[0]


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
    groups = [([c for c in changes if c.keys[depth:] == (name,)], due) for name, due in to.items()]
    fits = [
        _make_the_list(g, due) if _is_in_a_due_list(g[0], due, ()) else holds(g[-1].after, due)
        for g, due in groups
        if g
    ]
    return bool(fits) and all(fits)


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
    parts = dict(enumerate(value)) if isinstance(value, list) else value
    items = parts.items() if isinstance(parts, dict) else ()
    found = (_at(part, rest) for key, part in items for rest in after(path, str(key)))
    return next((one for one in found if one is not None), None)


def _unknown_fields(entry: ExpectedChange, changes: Sequence[Change]) -> list[str]:
    there = [c.record for c in changes if c.kind == entry.kind and _ends_at(entry.path, c)]
    known = {name for record in there if isinstance(record, dict) for name in record}
    return [name for name in entry.where if there and name not in known]

"""The changes that lead from one snapshot to the next, in time linear in their size."""

from __future__ import annotations

import json
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from arena.models.change import Change
from arena.state.parts import Ignored, Keys, Table
from arena.state.snapshot import snapshot

_LARGEST_RECORD = 200
_ABSENT: Any = object()


def difference(before: Any, after: Any, ignored: Ignored | None = None) -> list[Change]:
    """`ignored` is for the rows of tables, which a snapshot keeps whole."""
    return list(_compare(before, after, (), ignored or Ignored()))


def _compare(before: Any, after: Any, keys: Keys, ignored: Ignored) -> Iterator[Change]:
    if before == after:
        return
    present = [side for side in (before, after) if side is not _ABSENT]
    kinds = set(map(type, present))
    if kinds == {Table}:
        yield from _compare_tables(before, after, keys, ignored)
    elif kinds == {list} and any(present) and not (len(keys) > 1 and len(present) == 1):
        yield from _compare_lists(_or(before, []), _or(after, []), keys)
    elif kinds == {dict} and any(present) and not _is_record(present, keys):
        old, new = _or(before, {}), _or(after, {})
        for key in {**old, **new}:
            one, other = old.get(key, _ABSENT), new.get(key, _ABSENT)
            if one != other:
                yield from _compare(one, other, (*keys, key), ignored.below(key) or Ignored())
    elif before is _ABSENT:
        if len(keys) > 1 or after not in ([], {}):  # A collection that is made ready holds nothing.
            yield Change("added", keys, after=_data(after))
    elif after is _ABSENT:
        yield Change("removed", keys, before=_data(before))
    else:
        yield Change("changed", keys, _data(before), _data(after))


def _or(side: Any, empty: Any) -> Any:
    return empty if side is _ABSENT else side


def _data(value: Any) -> Any:
    return snapshot(value.records(), Ignored()) if isinstance(value, Table) else value


def _is_record(sides: list[dict[str, Any]], keys: Keys) -> bool:
    """A mapping inside a collection, with values of its own and no collection in it."""
    parts = [part for side in sides for part in side.values()]
    if (len(keys) < 2 and len(sides) == 2) or len(parts) > 2 * _LARGEST_RECORD:
        return False
    sizes = [len(part) for part in parts if isinstance(part, (dict, list))]
    large = max(sizes, default=0) > _LARGEST_RECORD or any(type(part) is Table for part in parts)
    return len(sizes) < len(parts) and not large


def _compare_tables(before: Any, after: Any, keys: Keys, ignored: Ignored) -> Iterator[Change]:
    inside = ignored.in_items()
    if inside is None:
        return
    empty = Table((), (), [])
    old, new = _or(before, empty), _or(after, empty)
    gone, come = _unshared(old.rows, new.rows, repr)
    removed = snapshot(Table(old.columns, (), gone).records(), Ignored())
    added = snapshot(Table(new.columns, (), come).records(), Ignored())
    primary_key = new.primary_key or old.primary_key

    def label(record: dict[str, Any]) -> str:
        return ", ".join(f"{name}={record.get(name)}" for name in primary_key)

    for one, other in _paired(removed, added, label if primary_key else None):
        item = label(one if other is _ABSENT else other)
        one, other = (s if s is _ABSENT else snapshot(s, inside) for s in (one, other))
        if one != other:
            yield _item_change(keys, one, other, item)


def _compare_lists(before: list[Any], after: list[Any], keys: Keys) -> Iterator[Change]:
    removed, added = _unshared(before, after, _spelled)
    if not (removed or added):  # Only the order has changed.
        yield Change("changed", keys, *_middles(before, after))
    for one, other in _paired(removed, added, None):
        yield replace(_item_change(keys, one, other, ""), length=len(after))


def _item_change(keys: Keys, before: Any, after: Any, item: str) -> Change:
    if before is _ABSENT:
        return Change("added", keys, after=after, item=item)
    if after is _ABSENT:
        return Change("removed", keys, before=before, item=item)
    return Change("changed", keys, before, after, item)


def _spelled(value: Any) -> str:
    return json.dumps(value, sort_keys=True, default=repr)


def _middles(before: list[Any], after: list[Any]) -> tuple[list[Any], list[Any]]:
    """Both lists without the start and the end that they share."""
    start = shared_start(before, after)
    before, after = before[start:], after[start:]
    end = shared_start(before[::-1], after[::-1])
    return before[: len(before) - end], after[: len(after) - end]


def shared_start(first: Sequence[Any], second: Sequence[Any]) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next((at for at, (a, b) in pairs if a != b), min(len(first), len(second)))


def _unshared(
    before: list[Any], after: list[Any], spell: Callable[[Any], str]
) -> tuple[list[Any], list[Any]]:
    """The items that only one side has, whatever their order."""
    sides = _middles(before, after)
    try:
        marks = [list(side) for side in sides]
        counts = [Counter(side) for side in marks]
    except TypeError:  # Records and JSON columns cannot be hashed.
        marks = [list(map(spell, side)) for side in sides]
        counts = [Counter(side) for side in marks]
    found: tuple[list[Any], list[Any]] = ([], [])
    for own, items, spelled, others in zip(found, sides, marks, counts[::-1], strict=True):
        for item, mark in zip(items, spelled, strict=True):
            others[mark] -= 1
            if others[mark] < 0:
                own.append(item)
    return found


def _paired(
    removed: list[Any], added: list[Any], label: Callable[[Any], str] | None
) -> Iterator[tuple[Any, Any]]:
    """Each record before and after. With no primary key, its first field stands for one."""
    waiting: dict[str | None, deque[Any]] = defaultdict(deque)
    identify = label or _first_field
    for record in removed:
        waiting[identify(record)].append(record)
    pairs = []
    for record in added:
        peers = waiting[key] if (key := identify(record)) is not None else None
        pairs.append((peers.popleft() if peers else _ABSENT, record))
    left = deque(record for records in waiting.values() for record in records)
    for one, other in pairs:
        if one is _ABSENT and label is None and left and _mostly_equal(left[0], other):
            one = left.popleft()
        yield one, other
    yield from ((record, _ABSENT) for record in left)


def _fields(record: Any) -> list[Any]:
    if isinstance(record, dict):
        return list(record.values())
    return record if isinstance(record, list) else []


def _first_field(record: Any) -> str | None:
    return _spelled(fields[0]) if len(fields := _fields(record)) > 1 else None


def _mostly_equal(one: Any, other: Any) -> bool:
    same = [a == b for a, b in zip(_fields(one), _fields(other), strict=False)]
    return bool(same) and 2 * sum(same) >= len(same)

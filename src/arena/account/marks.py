"""What a change amounts to, whatever its tables and fields are called."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from arena.account.volatile import is_clock_or_random
from arena.models.change import Change
from arena.models.values import amount, leaves

MarkKind = Literal["added", "removed", "set", "moved", "counted"]


@dataclass(frozen=True, slots=True)
class Mark:
    """added, removed: a record, or an entry within one. set: a value that was replaced.

    moved: a number, by `value`. counted: a whole number that rose by one, as a serial does.
    """

    kind: MarkKind
    place: tuple[str, ...]
    """The collection, for what was added or removed. Otherwise the very field."""
    value: Any
    change: Change

    @property
    def record(self) -> tuple[str, ...]:
        return record_of(self.change)


def record_of(change: Change) -> tuple[str, ...]:
    """What tells a record from the others. With no primary key, its first field does."""
    item = () if change.item is None else (change.item or str(leaves(change.record)[:1]),)
    return change.keys + item


def collection_of(change: Change) -> tuple[str, ...]:
    return change.keys[: -1 if change.item is None else None]


def marks_of(changes: Iterable[Change]) -> list[Mark]:
    """A clock or a random value that gives way to another leaves no mark."""
    return [mark for change in changes for mark in _marks(change)]


def telling(marks: Iterable[Mark]) -> list[Mark]:
    """All but the counters, which a backend may raise for its own bookkeeping."""
    return [mark for mark in marks if mark.kind != "counted"]


def piling_up(marks: Iterable[Mark]) -> set[tuple[object, ...]]:
    """The marks that a second call would make a second time, without their own ids."""
    piling = (mark for mark in marks if mark.kind in ("added", "removed", "moved"))
    return {(mark.kind, mark.place, mark.kind == "moved" and mark.value > 0) for mark in piling}


def _marks(change: Change) -> Iterator[Mark]:
    if change.kind != "changed":
        key = change.keys[-1:] if change.item is None else ()  # It is one of its values.
        yield Mark(change.kind, collection_of(change), [*key, *leaves(change.record)], change)
        return
    grown: dict[tuple[str, ...], list[Any]] = {}
    for way, (before, after) in change.fields().items():
        if before is None and (holder := _grown_part(change, way)) is not None:
            grown.setdefault((*record_of(change), *holder), []).append(after)
        elif not (is_clock_or_random(before) and is_clock_or_random(after)):
            kind, value = _from_to(before, after)
            yield Mark(kind, (*record_of(change), *way), value, change)
    yield from (Mark("added", place, values, change) for place, values in grown.items())


def _grown_part(change: Change, way: tuple[str, ...]) -> tuple[str, ...] | None:
    """The list inside the record that gained this value, if that is how it came."""
    part = change.before
    for depth, key in enumerate(way):
        if isinstance(part, list) and key.isdigit():
            if int(key) >= len(part):
                return way[:depth]
            part = part[int(key)]
        elif isinstance(part, dict):
            part = part.get(key)
    return None


def _from_to(before: Any, after: Any) -> tuple[MarkKind, Any]:
    old, new = amount(before), amount(after)
    if old is not None and new is not None and not is_clock_or_random(after):
        return "counted" if type(after) is int and new - old == 1 else "moved", round(new - old, 9)
    if isinstance(before, str) and isinstance(after, str) and before.endswith("\n"):
        return ("added", [after[len(before) :]]) if after.startswith(before) else ("set", after)
    return "set", after

"""One difference between two snapshots of a backend's state."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

ChangeKind = Literal["added", "removed", "changed"]


@dataclass(frozen=True, slots=True)
class Change:
    """One record, or one value outside any record. `before` and `after` hold all of it."""

    kind: ChangeKind
    keys: tuple[str, ...]
    """The way to it. For an item of a list or a row of a table, the way to that collection."""
    before: Any = None
    after: Any = None
    item: str | None = None
    """None unless it is in a list or a table. Then its primary key, or "" where it has none."""
    length: int | None = field(default=None, compare=False)
    """For an item of a list, how many items the list then had."""

    @property
    def path(self) -> str:
        return ".".join(self.keys)

    @property
    def record(self) -> Any:
        return self.before if self.kind == "removed" else self.after

    def fields(self) -> dict[tuple[str, ...], tuple[Any, Any]]:
        """Each value that differs, before and after, by its way inside the record."""
        before, after = flatten(self.before), flatten(self.after)
        pairs = {way: (before.get(way), after.get(way)) for way in {**before, **after}}
        return {way: pair for way, pair in pairs.items() if pair[0] != pair[1]}

    def to_data(self) -> dict[str, Any]:
        data = {
            "before": self.before,
            "after": self.after,
            "item": self.item,
            "length": self.length,
        }
        stated = {name: value for name, value in data.items() if value is not None}
        return {"kind": self.kind, "keys": list(self.keys), **stated}

    @staticmethod
    def from_data(data: dict[str, Any]) -> Change:
        return Change(**{**data, "keys": tuple(data["keys"])})


def flatten(value: Any, way: tuple[str, ...] = ()) -> dict[tuple[str, ...], Any]:
    """Every scalar in a value, by the keys and places that lead to it."""
    if not isinstance(value, (dict, list)):
        return {way: value}
    found: dict[tuple[str, ...], Any] = {}
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        found.update(flatten(item, (*way, str(key))))
    return found

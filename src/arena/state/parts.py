"""What sources and snapshots share: limits, the error, tables and paths."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

MOST_VALUES = 5_000_000
MOST_BYTES = 256 * 2**20
READ_LIMIT_S = 30

Keys = tuple[str, ...]


class StateError(Exception):
    """The state cannot be read. The message gives the cause and the fix."""


def too_large(what: str = f"{MOST_VALUES:,} values") -> StateError:
    return StateError(
        f"it holds over {what}. Use less test data, or name the large parts under `ignore`"
    )


@dataclass(frozen=True, slots=True)
class Table:
    """Rows stay as the driver gave them, since few of them change."""

    columns: tuple[str, ...]
    primary_key: tuple[str, ...]
    rows: list[tuple[Any, ...]]

    def records(self) -> list[dict[str, Any]]:
        return [dict(zip(self.columns, row, strict=True)) for row in self.rows]


class Ignored:
    """The paths of `state.ignore`, followed one key at a time."""

    def __init__(self, paths: Iterable[str | Sequence[str]] = ()) -> None:
        self._paths = [p if isinstance(p, str) else tuple(p) for p in paths]
        self._unmet = self._paths

    def unmet(self) -> list[str]:
        """The paths whose first key has not been seen."""
        return [path if isinstance(path, str) else ".".join(path) for path in self._unmet]

    def __bool__(self) -> bool:
        return bool(self._paths)

    def below(self, key: str) -> Ignored | None:
        """What is ignored under this key, or None if all of it is."""
        if not self._paths:
            return self
        self._unmet = [path for path in self._unmet if not after(path, key)]
        rests = [rest for path in self._paths for rest in after(path, key)]
        return Ignored(rests) if all(rests) else None

    def in_items(self) -> Ignored | None:
        """In a list or a table, `orders.updated_at` means what `orders.*.updated_at` does."""
        inside = self.below("*")
        return None if inside is None else Ignored([*inside._paths, *self._paths])


def after(path: str | Keys, key: str) -> list[str | Keys]:
    """The rest of a path that starts with this key, if it does. A key may hold dots."""
    if not isinstance(path, str):
        return [path[1:]] if path[0] in (key, "*") else []
    return [path[len(head) + 1 :] for head in {key, "*"} if f"{path}.".startswith(f"{head}.")]


def holds_path(state: Any, path: str | Keys) -> bool:
    """Whether the collection that a path leads into exists, so that the path can mean something."""
    if not isinstance(state, dict):
        return False
    if not any(isinstance(part, (dict, list, Table)) for part in state.values()):
        return True  # The state is itself the collection, as a folder is.
    return any(after(path, key) for key in state)

"""Any Python value as JSON data or as text."""

from __future__ import annotations

import dataclasses
import json
import math
from collections.abc import Callable, Mapping
from enum import Enum
from typing import Any

_DEEPEST = 40
_SCALARS = frozenset({str, int, bool, type(None)})


class OutOfRoom(BaseException):
    """No handler of a failing conversion may swallow it."""


def as_data(value: Any, other: Callable[[Any], Any] = str, *, room: float = math.inf) -> Any:
    """A copy. `other` stands in for each value that has no JSON form, `room` limits the size."""
    return value if type(value) in _SCALARS else _Copier(other, room).copy(value)


class _Copier:
    def __init__(self, other: Callable[[Any], Any], room: float) -> None:
        self._other, self._room = other, room
        self._open: set[int] = set()

    def copy(self, value: Any) -> Any:
        kind = type(value)
        self._room -= len(value) + 3 if kind is str else 6
        if self._room < 0:
            raise OutOfRoom
        if kind in _SCALARS:
            return value
        if isinstance(value, float):
            return float(value) if math.isfinite(value) else str(value)
        if id(value) in self._open:
            return "<what holds this>"
        if len(self._open) > _DEEPEST:
            return "<nested too deeply>"
        self._open.add(id(value))
        copied = self._parts(value, kind)
        self._open.discard(id(value))
        return copied

    def _parts(self, value: Any, kind: type) -> Any:
        if kind is dict or (kind is not list and isinstance(value, Mapping)):
            return {str(key): self.copy(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return list(map(self.copy, value))
        if isinstance(value, set | frozenset):
            return sorted(map(self.copy, value), key=repr)
        try:
            return self.copy(self._opened(value))
        except Exception:  # Describing a value must never break the call that it belongs to.
            return f"<{kind.__name__}>"

    def _opened(self, value: Any) -> Any:
        if isinstance(value, Enum):
            return value.value
        if isinstance(value, str | int):
            return "".join(str(value)) if isinstance(value, str) else int(value)
        if dataclasses.is_dataclass(value) and not isinstance(value, type):
            return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        return value.model_dump() if hasattr(type(value), "model_dump") else self._other(value)


def as_text(value: Any) -> str:
    data = as_data(value)
    return data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)


def structured(value: Any) -> Any:
    """The object or list that a text holds as JSON. Any other value is returned as it is."""
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
        try:
            return json.loads(value)
        except (ValueError, RecursionError):
            return value
    return value


def parsed(value: Any) -> Any:
    """The value as data, where text that holds a JSON object or array counts as what it holds."""
    return structured(value) if isinstance(value, str) else as_data(value)

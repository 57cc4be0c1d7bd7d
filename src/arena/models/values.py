"""Arguments and results as plain data, and how two of them are compared."""

from __future__ import annotations

import dataclasses
import datetime
import enum
import json
import math
import re
import uuid
from collections.abc import Mapping
from decimal import Decimal
from pathlib import PurePath
from typing import Any

LARGEST_VALUE = 10_000_000
"""About as many characters as its JSON may have."""
TOO_LARGE = f"<over {LARGEST_VALUE:,} characters>"

_DEEPEST = 40
_SCALARS = frozenset({str, int, bool, type(None)})
_PRIVATE = re.compile(r"(?i)^_|api_?key|token|secret|passw|credential|auth|dsn")
_AMOUNT = re.compile(r"[-+]?[$€£]?(?:0|[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d*)(?:\.\d+)?", re.ASCII)


def plain(value: Any) -> Any:
    """A JSON-ready copy of any value, taken now, so that later changes cannot rewrite history."""
    if type(value) in _SCALARS:
        return value
    try:
        return _Copier().copy(value)
    except _OutOfRoom:
        return TOO_LARGE


def is_too_large(recorded: Any) -> bool:
    return recorded is TOO_LARGE or (type(recorded) is str and len(recorded) > LARGEST_VALUE)


class _OutOfRoom(BaseException):
    """No handler of a failing conversion may swallow it."""


class _Copier:
    def __init__(self) -> None:
        self._room = LARGEST_VALUE
        self._open: set[int] = set()

    def copy(self, value: Any) -> Any:
        kind = type(value)
        self._room -= len(value) + 3 if kind is str else 6
        if self._room < 0:
            raise _OutOfRoom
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
        if isinstance(value, (list, tuple)):
            return list(map(self.copy, value))
        if isinstance(value, (set, frozenset)):
            return sorted(map(self.copy, value), key=repr)
        try:
            return self.copy(_opened(value))
        except Exception:  # Recording a value must never break the call that it belongs to.
            return f"<{kind.__name__}>"


def _opened(value: Any) -> Any:
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, (str, Decimal, uuid.UUID, PurePath, datetime.timedelta)):
        return "".join(str(value))
    if isinstance(value, (datetime.date, datetime.time)):
        return value.isoformat()
    if isinstance(value, (bytes, bytearray)):
        return value.decode("utf-8", "replace")
    if isinstance(value, int):
        return int(value)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    for method in ("model_dump", "tolist"):
        if hasattr(type(value), method):
            return getattr(value, method)()
    # A repr may hold an address, which would make two equal calls differ.
    return _record(value) or f"<{type(value).__name__}>"


def _record(value: Any) -> dict[str, Any]:
    """The fields of an object that only holds values. A client or a connection holds more."""
    fields = getattr(value, "__dict__", {})
    simple = (str, int, float, Decimal, uuid.UUID, datetime.date, enum.Enum, type(None))
    if any(_PRIVATE.search(name) or not isinstance(v, simple) for name, v in fields.items()):
        return {}
    return dict(fields)


def structured(value: Any) -> Any:
    """The object or list that a text holds as JSON. Any other value is returned as it is."""
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
        try:
            return json.loads(value)
        except (ValueError, RecursionError):
            return value
    return value


def amount(value: Any) -> Decimal | None:
    """The number in `7`, `"7"` or `"$1,300.00"`. A leading zero, as in `007`, marks an id."""
    if isinstance(value, (int, float)) and not isinstance(value, bool):
        return Decimal(str(value))
    if isinstance(value, str) and _AMOUNT.fullmatch(value.strip()):
        return Decimal(re.sub(r"[^-\d.]", "", value))
    return None


def canonical(value: Any) -> Any:
    """One spelling for values that mean the same, such as `"130.00"` and `130.0`."""
    if isinstance(value, dict):
        return {key: canonical(value[key]) for key in sorted(value) if value[key] is not None}
    if isinstance(value, list):
        return [canonical(item) for item in value]
    if (number := amount(value)) is not None:
        digits = f"{number:f}"
        return digits.rstrip("0").rstrip(".") if "." in digits else digits
    return value.strip() if isinstance(value, str) else value


def leaves(value: Any) -> list[Any]:
    """Every scalar in a value."""
    if not isinstance(value, (dict, list)):
        return [value]
    found: list[Any] = []
    for item in value.values() if isinstance(value, dict) else value:
        if isinstance(item, (dict, list)):
            found += leaves(item)
        else:
            found.append(item)
    return found


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def clip(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"

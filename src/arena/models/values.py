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

_DEEPEST = 40
_PRIVATE = re.compile(r"(?i)^_|api_?key|token|secret|passw|credential|auth|dsn")
_AMOUNT = re.compile(r"[-+]?[$€£]?(?:0|[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d*)(?:\.\d+)?", re.ASCII)


def plain(value: Any, depth: int = 0) -> Any:
    """A JSON-ready copy of any value, taken now, so that later changes cannot rewrite history."""
    kind = type(value)
    if value is None or kind is str or kind is int or kind is bool:
        return value
    if depth > _DEEPEST:
        return "<nested too deeply>"
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else str(value)
    if isinstance(value, Mapping):
        return {str(key): plain(item, depth + 1) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [plain(item, depth + 1) for item in value]
    if isinstance(value, (set, frozenset)):
        return sorted((plain(item, depth + 1) for item in value), key=repr)
    try:
        return plain(_opened(value), depth + 1)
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
    if isinstance(value, (dict, list)):
        items = value.values() if isinstance(value, dict) else value
        return [leaf for item in items for leaf in leaves(item)]
    return [value]


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def clip(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"

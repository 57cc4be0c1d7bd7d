"""Arguments and results as plain data, and how two of them are compared."""

from __future__ import annotations

import datetime
import enum
import json
import re
import uuid
from decimal import Decimal
from pathlib import PurePath
from typing import Any

from reliable_agent.plain import OutOfRoom, as_data
from reliable_agent.plain import structured as structured

LARGEST_VALUE = 10_000_000
"""About as many characters as its JSON may have."""
TOO_LARGE = f"<over {LARGEST_VALUE:,} characters>"

_PRIVATE = re.compile(r"(?i)^_|api_?key|token|secret|passw|credential|auth|dsn")
_AMOUNT = re.compile(r"[-+]?[$€£]?(?:0|[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d*)(?:\.\d+)?", re.ASCII)


def plain(value: Any) -> Any:
    """A JSON-ready copy of any value, taken now, so that later changes cannot rewrite history."""
    try:
        return as_data(value, _opened, room=LARGEST_VALUE)
    except OutOfRoom:
        return TOO_LARGE


def is_too_large(recorded: Any) -> bool:
    return recorded is TOO_LARGE or (type(recorded) is str and len(recorded) > LARGEST_VALUE)


def _opened(value: Any) -> Any:
    if isinstance(value, (Decimal, uuid.UUID, PurePath, datetime.timedelta)):
        return str(value)
    if isinstance(value, (datetime.date, datetime.time)):
        return value.isoformat()
    if isinstance(value, (bytes, bytearray)):
        return value.decode("utf-8", "replace")
    if hasattr(type(value), "tolist"):
        return value.tolist()
    # A repr may hold an address, which would make two equal calls differ.
    return _record(value) or f"<{type(value).__name__}>"


def _record(value: Any) -> dict[str, Any]:
    """The fields of an object that only holds values. A client or a connection holds more."""
    fields = getattr(value, "__dict__", {})
    simple = (str, int, float, Decimal, uuid.UUID, datetime.date, enum.Enum, type(None))
    if any(_PRIVATE.search(name) or not isinstance(v, simple) for name, v in fields.items()):
        return {}
    return dict(fields)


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

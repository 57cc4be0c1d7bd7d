"""Writes a record or a tool result as lines that a scorer can read."""

from __future__ import annotations

from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from typing import Any

from arena.models.regexes import pattern
from arena.models.values import structured


def as_lines(record: Any) -> str:
    """A line for each object: "order id: A-17, status: paid". Prose is left as it is."""
    return "\n".join(_lines(record, "", 0))


def _lines(value: Any, name: str, depth: int) -> Iterator[str]:
    value = structured(value)
    if depth > 40 or not isinstance(value, (dict, list)):
        if value is not None:
            yield _field(name, value)
    elif isinstance(value, list):
        for item in value:
            yield from _lines(item, name, depth + 1)
    else:
        parts = {_spaced(str(key)): structured(item) for key, item in value.items()}
        nested = {key: item for key, item in parts.items() if isinstance(item, (dict, list))}
        if fields := [_field(key, item) for key, item in parts.items() if key not in nested]:
            yield f"{name} {', '.join(fields)}".strip()
        for key, item in nested.items():
            yield from _lines(item, key, depth + 1) if item else [f"{key}: none"]


@lru_cache(maxsize=4096)
def _spaced(key: str) -> str:
    """`amountDue` and `amount_due` become words. A key with a digit may be an id."""
    if pattern(r"\d").search(key):
        return key
    return pattern("_|(?<=[a-z])(?=[A-Z])", 0).sub(" ", key).lower()


def _field(name: str, value: Any) -> str:
    if value is None or isinstance(value, bool):
        return name if value else f"not {name}"
    if isinstance(value, int) and name.endswith("cents"):
        amount = name.removesuffix("cents").strip() or "amount"
        return f"{amount}: {Decimal(value) / 100:.2f} ({value} cents)"
    return f"{name}: {value}" if name else str(value)

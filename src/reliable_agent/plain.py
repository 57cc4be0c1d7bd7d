"""Any Python value as JSON data or as text."""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Callable, Mapping
from enum import Enum
from typing import Any


def as_data(value: Any, other: Callable[[Any], Any] = str) -> Any:
    """`other` stands in for each value that has no JSON form."""
    if isinstance(value, Enum):
        return as_data(value.value, other)
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Mapping):
        return {str(key): as_data(item, other) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_data(item, other) for item in value]
    if isinstance(value, set | frozenset):
        return sorted((as_data(item, other) for item in value), key=repr)
    if hasattr(type(value), "model_dump"):
        return as_data(value.model_dump(), other)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {f.name: as_data(getattr(value, f.name), other) for f in dataclasses.fields(value)}
    return other(value)


def as_text(value: Any) -> str:
    data = as_data(value)
    return data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)


def parsed(value: Any) -> Any:
    """The value as data, where text that holds a JSON object or array counts as what it holds."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        try:
            return json.loads(value)
        except (ValueError, RecursionError):
            return value
    return as_data(value)

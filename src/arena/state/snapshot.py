"""A copy of the state as exact, plain data."""

from __future__ import annotations

import dataclasses
import datetime
import enum
import hashlib
import logging
import math
import sqlite3
import sys
import threading
import uuid
from collections import deque
from collections.abc import Mapping
from decimal import Decimal
from fractions import Fraction
from itertools import chain, repeat
from pathlib import PurePath
from types import ModuleType
from typing import Any

from arena.files.code import is_library_file
from arena.state.parts import MOST_VALUES, Ignored, Keys, StateError, Table, too_large
from arena.state.sql import is_database, tables_of

LONGEST_TEXT = 100_000
"""A longer text or blob is known by its length and its hash."""

_DEEPEST = 100
_EXACT = frozenset({int, bool, type(None)})
_AS_TEXT = (str, Decimal, Fraction, uuid.UUID, PurePath, datetime.timedelta, complex)
_COLLECTIONS = (list, tuple, deque, set, frozenset)
_MACHINERY = (ModuleType, logging.Logger, type(threading.Lock()), type(threading.RLock()))


def snapshot(value: Any, ignored: Ignored, last: Any = None) -> Any:
    """It shares with the `last` snapshot each part that has not changed, which is most of it."""
    return _Copier().copy(value, (), ignored, last)


class _Copier:
    def __init__(self) -> None:
        self._room = MOST_VALUES
        self._open: set[int] = set()

    def copy(self, value: Any, keys: Keys, ignored: Ignored, last: Any = None) -> Any:
        kind = type(value)
        if kind in _EXACT or kind is Table:
            return value
        if kind is str:
            return value if len(value) <= LONGEST_TEXT else _digest(value.encode(errors="replace"))
        if kind is float:
            return value if math.isfinite(value) else str(value)
        if kind in (dict, list) and type(last) is kind and _equal(value, last):
            return last
        if id(value) in self._open or len(keys) > _DEEPEST:
            raise StateError(f"`{'.'.join(keys[:12])}` leads back to what holds it. {_ADVICE}")
        self._open.add(id(value))
        copied = self._copy_parts(value, keys, ignored, last)
        self._open.discard(id(value))
        return copied

    def _copy_parts(self, value: Any, keys: Keys, ignored: Ignored, last: Any) -> Any:
        if isinstance(value, Mapping):
            self._spend(len(value))
            return self._copy_mapping(value, keys, ignored, last if type(last) is dict else {})
        if isinstance(value, _COLLECTIONS) and not hasattr(value, "_asdict"):
            self._spend(len(value))
            inside = ignored.in_items() if ignored else ignored
            if inside is None:
                return []
            lasts = chain(last if type(last) is list else (), repeat(None))
            items = [self.copy(item, keys, inside, next(lasts)) for item in value]
            return sorted(items, key=repr) if isinstance(value, (set, frozenset)) else items
        return self.copy(_opened(value, keys, ignored), keys, ignored, last)

    def _copy_mapping(
        self, value: Mapping[Any, Any], keys: Keys, ignored: Ignored, last: dict[str, Any]
    ) -> Any:
        copied = {}
        for key, item in value.items():
            name = key if type(key) is str else _name_of(key)
            if (inside := ignored.below(name)) is None:
                continue
            exact = type(item) in _EXACT
            copied[name] = item if exact else self.copy(item, (*keys, name), inside, last.get(name))
        return copied

    def _spend(self, values: int) -> None:
        self._room -= values
        if self._room < 0:
            raise too_large()


def _equal(value: Any, last: Any) -> bool:
    try:
        return bool(value == last)
    except Exception:  # An array has no one truth value, and a user's `__eq__` may raise.
        return False


def _name_of(key: Any) -> str:
    return str(key.value if isinstance(key, enum.Enum) else key)


_ADVICE = "Name that path under `ignore`, or give a function that returns plain data"


def _opened(value: Any, keys: Keys, ignored: Ignored) -> Any:
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, _AS_TEXT) or type(value).__module__ == "ipaddress":
        return "".join(str(value))
    if isinstance(value, (datetime.date, datetime.time)):
        return value.isoformat()
    if isinstance(value, (bytes, bytearray, memoryview)):
        data = bytes(value)
        return _digest(data) if len(data) > LONGEST_TEXT else data.decode(errors="backslashreplace")
    if isinstance(value, (int, float)):
        return int(value) if isinstance(value, int) else float(value)
    if is_database(value):
        return tables_of(value, ignored)
    if isinstance(value, sqlite3.Row):
        return dict(value)
    for method in ("_asdict", "model_dump", "tolist"):
        if hasattr(type(value), method):
            return getattr(value, method)()
    return _attributes(value, keys)


def _attributes(value: Any, keys: Keys) -> dict[str, Any]:
    if dataclasses.is_dataclass(value):
        names = [field.name for field in dataclasses.fields(value)]
    elif hasattr(value, "__dict__") and not callable(value):
        names = [name for name in vars(value) if name != "_sa_instance_state"]
    else:
        names = list(getattr(type(value), "__slots__", ()))
    if not names or _is_a_handle(type(value)):
        place = f"`{'.'.join(keys)}`" if keys else "it"
        raise StateError(f"{place} is a {type(value).__name__}, which is not data. {_ADVICE}")
    found = {name: getattr(value, name, None) for name in names}
    return {name: part for name, part in found.items() if not _is_machinery(part)}


def _is_a_handle(kind: type) -> bool:
    """A library's client or open file, whose attributes show nothing that it writes."""
    file = getattr(sys.modules.get(kind.__module__), "__file__", None)
    of_a_library = file is None or is_library_file(file)
    return of_a_library and (hasattr(kind, "close") or hasattr(kind, "aclose"))


def _is_machinery(value: Any) -> bool:
    runs = callable(value) and not is_database(value)
    return runs or isinstance(value, _MACHINERY)


def _digest(data: bytes) -> str:
    return f"<{len(data):,} bytes, sha256 {hashlib.sha256(data).hexdigest()[:16]}>"

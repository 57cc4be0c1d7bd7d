"""The words that Arena's formats are made of. Masking one would break a verdict or a file."""

from __future__ import annotations

import importlib
import pkgutil
import re
from collections.abc import Iterator
from enum import Enum
from functools import cache
from typing import Any, get_args, get_type_hints

from arena import models


def is_own_word(text: str) -> bool:
    """Whether this is a field's name or one of its fixed values, such as "critical"."""
    return re.fullmatch(r"[a-z_]+", text) is not None and text in _own_words()


@cache
def _own_words() -> frozenset[str]:
    words: set[str] = set()
    for found in pkgutil.walk_packages(models.__path__, f"{models.__name__}."):
        module = importlib.import_module(found.name)
        for value in vars(module).values():
            if isinstance(value, type) and value.__module__ == module.__name__:
                words.update(_of_class(value))
            else:
                words.update(_choices(value))
    return frozenset(words)


def _of_class(kind: type) -> Iterator[str]:
    if issubclass(kind, Enum):
        yield from (str(member.value) for member in kind)
        return
    yield from _choices(getattr(kind, "type", None))
    if fields := getattr(kind, "model_fields", None):
        hints = {name: field.annotation for name, field in fields.items()}
    else:
        hints = get_type_hints(kind)
    for name, hint in hints.items():
        yield name
        yield from _choices(hint)


def _choices(hint: Any) -> Iterator[str]:
    if isinstance(hint, str):
        yield hint
    for part in get_args(hint):
        yield from _choices(part)

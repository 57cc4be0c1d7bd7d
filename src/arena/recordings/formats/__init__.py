"""The formats that `arena import` reads. A file in this folder adds one, under its own name."""

from __future__ import annotations

import pkgutil
from functools import cache
from importlib import import_module
from typing import Any, Protocol, cast

from arena.recordings.rows import Recording
from arena.recordings.spans import Span


class Format(Protocol):
    LOOKS_FOR: str

    def recognises(self, value: Any) -> bool: ...

    def read(self, value: Any) -> Span | Recording: ...


@cache
def formats() -> dict[str, Format]:
    """They are tried by name, but `messages` last, since the others hold messages too."""
    names = sorted((found.name for found in pkgutil.iter_modules(__path__)), key="messages".__eq__)
    return {n.replace("_", "-"): cast(Format, import_module(f"{__name__}.{n}")) for n in names}

"""The objects that an agent is made of, found without knowing its framework's internals."""

from __future__ import annotations

import gc
import logging
from collections import deque
from types import CodeType, FrameType, FunctionType, ModuleType

from arena.files.code import is_library_file

_MOST_OBJECTS = 200_000
# Through these, everything in the process could be reached.
_DEAD_ENDS = (type, ModuleType, CodeType, FrameType, logging.Logger, str, bytes, int, float)


def reachable(root: object) -> list[object]:
    """What `root` holds, closes over or, in the user's own functions, names. Nearest first."""
    found: dict[int, object] = {}
    pending = deque([root])
    while pending and len(found) < _MOST_OBJECTS:
        item = pending.popleft()
        if id(item) in found or issubclass(type(item), _DEAD_ENDS):
            continue
        found[id(item)] = item
        if type(item) is FunctionType:
            pending.extend(_used_by(item))
        elif not type(item).__module__.startswith("arena."):
            pending.extend(gc.get_referents(item))
    return list(found.values())


def in_library(function: FunctionType) -> bool:
    return is_library_file(function.__code__.co_filename)


def _used_by(function: FunctionType) -> list[object]:
    used: list[object] = [function.__closure__, function.__defaults__, vars(function)]
    if not in_library(function) and not str(function.__module__).startswith("arena."):
        used += map(function.__globals__.get, function.__code__.co_names)
    return used

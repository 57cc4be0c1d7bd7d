"""A test backend that lives in the worker: what the tools, the state and the reset refer to.

Only this is carried over a restart. What the agent alone refers to dies with its process.
"""

from __future__ import annotations

import contextlib
import inspect
import pickle
import sqlite3
import sys
from collections import deque
from collections.abc import Iterator, MutableMapping
from types import CodeType, FunctionType, ModuleType
from typing import Any

from arena.files.code import is_library_file, load_module, split
from arena.intercept.toolbox import Toolbox

_DATA = ("builtins", "collections", "itertools", "decimal", "datetime", "random", "sqlite3")
Place = tuple[str, MutableMapping[str, Any], str]
"""A name for a variable that is the same in each process, its namespace and its key."""


class BackendMemory:
    def __init__(self, toolbox: Toolbox) -> None:
        self._seen: set[int] = set()
        self._places: list[Place] = []
        for name, tool in sorted(toolbox.own.items()):
            if tool.info.served_by == "own":
                roots = {"code": tool.original, "self": getattr(tool.function, "__self__", None)}
                self._follow(f"tool {name}", roots, roots)
        # Beside a state that is in memory, whatever the reset puts back is the backend too.
        agent = toolbox.config
        for source in (agent.state.source, agent.reset) if agent.state else ():
            if isinstance(source, str) and "::" in source:
                target, names = split(source, "agent.state")
                module = load_module(target, toolbox.folder, "agent.state")
                self._follow(module.__name__, vars(module), names.split(".")[:1])

    def saved(self) -> dict[str, bytes]:
        saved = {}
        for name, space, key in self._places:
            with contextlib.suppress(Exception):  # A lock, an open file and the like.
                saved[name] = pickle.dumps(_contents(space[key]))
        return saved

    def differs_from(self, saved: dict[str, bytes]) -> bool:
        """By value, since equal sets and shared strings may be pickled otherwise."""
        now = self.saved()
        changed = (name for name in saved if name in now and now[name] != saved[name])
        return any(pickle.loads(now[name]) != pickle.loads(saved[name]) for name in changed)

    def restore(self, saved: dict[str, bytes]) -> None:
        for name, space, key in self._places:
            with contextlib.suppress(Exception):  # The state is compared afterwards.
                _put_back(space, key, pickle.loads(saved[name]))

    def _follow(self, path: str, space: Any, keys: Any) -> None:
        for key in (key for key in list(keys) if key in space and not key.startswith("__")):
            value, name = space[key], f"{path}.{key}"
            if isinstance(value, ModuleType):
                continue
            if callable(value) and not isinstance(value, sqlite3.Connection):
                self._follow_code(name, value)
            elif type(value).__module__ in _DATA:
                self._places.append((name, space, key))
            elif _is_users(type(value)) and self._is_new(value):
                self._follow(name, attributes := getattr(value, "__dict__", {}), attributes)
                self._follow_code(name, type(value))

    def _follow_code(self, path: str, value: Any) -> None:
        if inspect.ismethod(value):
            self._follow(path, {"self": value.__self__}, ["self"])
        elif isinstance(value, type) and _is_users(value) and self._is_new(value):
            self._follow(path, members := dict(vars(value)), members)
        elif isinstance(value, FunctionType) and self._is_new(value):
            if is_library_file(value.__code__.co_filename):
                return self._follow_code(path, getattr(value, "__wrapped__", None))
            names, space = list(_names(value.__code__)), value.__globals__
            self._follow(space["__name__"], space, names)
            for module in (space.get(name) for name in names):
                if isinstance(module, ModuleType) and _is_users(module):
                    self._follow(module.__name__, vars(module), names)
            with contextlib.suppress(ValueError):
                self._follow(path, cells := dict(inspect.getclosurevars(value).nonlocals), cells)
        return None

    def _is_new(self, value: object) -> bool:
        is_new = id(value) not in self._seen
        self._seen.add(id(value))
        return is_new


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in (const for const in code.co_consts if isinstance(const, CodeType)):
        yield from _names(inner)


def _is_users(thing: type | ModuleType) -> bool:
    module = thing if isinstance(thing, ModuleType) else sys.modules.get(thing.__module__)
    file = getattr(module, "__file__", None)
    ours = getattr(module, "__name__", "").split(".")[0] in ("arena", "reliable_agent")
    return bool(file) and not (ours or is_library_file(str(file)))


def _contents(value: Any) -> Any:
    if isinstance(value, sqlite3.Connection):
        in_memory = not value.execute("PRAGMA database_list").fetchone()[2]
        return "\n".join(value.iterdump()) if in_memory else None
    return dict(value) if isinstance(value, dict) else value


def _put_back(space: MutableMapping[str, Any], key: str, saved: Any) -> None:
    """In place where that is possible, since other names may refer to the same object."""
    now = space[key]
    if isinstance(now, sqlite3.Connection):
        if saved is not None:
            with contextlib.closing(sqlite3.connect(":memory:")) as copy:
                copy.executescript(saved)
                copy.backup(now)
    elif isinstance(now, (dict, set, list, deque)):
        now.clear()
        now.update(saved) if isinstance(now, (dict, set)) else now.extend(saved)
    else:
        space[key] = saved

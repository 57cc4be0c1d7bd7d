"""A test backend that lives in the worker: what the tools, the state and the reset refer to.

Only this is carried over a restart. What the agent refers to, and neither the tools nor the state
do, dies with its process, even if the reset clears it.
"""

from __future__ import annotations

import asyncio
import contextlib
import gc
import inspect
import logging
import pickle
import sqlite3
import sys
from collections import deque
from collections.abc import Iterator, MutableMapping
from pathlib import Path
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any

from arena.files.code import is_library_file, load_module, split
from arena.intercept.toolbox import Toolbox

_DATA = ("builtins", "collections", "itertools", "decimal", "datetime", "random", "sqlite3")
_MOST_OBJECTS = 100_000
_SHARED_BY_CHANCE = (int, float, str, bytes, tuple, type(None))
_LEADS_ANYWHERE = (ModuleType, type, FrameType, logging.Logger, asyncio.AbstractEventLoop)
Place = tuple[str, MutableMapping[str, Any], str]
"""A name for a variable that is the same in each process, its namespace and its key."""


class BackendMemory:
    def __init__(self, toolbox: Toolbox) -> None:
        agent, backend = toolbox.config, _Reach(set())
        for name, tool in sorted(toolbox.own.items()):
            if tool.info.served_by == "own":
                roots = {"code": tool.original, "self": getattr(tool.function, "__self__", None)}
                backend.follow(f"tool {name}", roots, roots)
        self._places = backend.places
        if not agent.state:
            return
        if _is_code(source := agent.state.source):
            backend.follow_entry_point(str(source), toolbox.folder)
        # A tool may reach its data in a way that cannot be followed. The reset then shows it.
        reset, own = _Reach(backend.seen), _Reach(backend.seen, into_libraries=True)
        if _is_code(agent.reset):
            reset.follow_entry_point(str(agent.reset), toolbox.folder)
        if reset.places and agent.entry_point:
            own.follow_entry_point(agent.entry_point, toolbox.folder)
        agents = set(map(_identity, own.places))
        self._places += [place for place in reset.places if _identity(place) not in agents]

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


class _Reach:
    """The variables that some code refers to, without going through what has been `seen`."""

    def __init__(self, seen: set[int], *, into_libraries: bool = False) -> None:
        self.seen, self._into_libraries = set(seen), into_libraries
        self.places: list[Place] = []

    def follow_entry_point(self, entry_point: str, folder: Path) -> None:
        target, names = split(entry_point, "agent")
        module = load_module(target, folder, "agent")
        self.follow(module.__name__, vars(module), names.split(".")[:1])

    def follow(self, path: str, space: Any, keys: Any) -> None:
        for key in (key for key in list(keys) if key in space and not key.startswith("__")):
            value, name = space[key], f"{path}.{key}"
            if isinstance(value, ModuleType):
                continue
            if self._into_libraries and not _is_users_code(value):
                for inner in _users_code_in(value, self.seen):
                    self.follow(name, {"inner": inner}, ["inner"])
            if callable(value) and not isinstance(value, sqlite3.Connection):
                self._follow_code(name, value)
            elif type(value).__module__ in _DATA:
                self.places.append((name, space, key))
            elif _is_users(type(value)) and self._is_new(value):
                self.follow(name, attributes := getattr(value, "__dict__", {}), attributes)
                self._follow_code(name, type(value))

    def _follow_code(self, path: str, value: Any) -> None:
        if inspect.ismethod(value):
            self.follow(path, {"self": value.__self__}, ["self"])
        elif isinstance(value, type) and _is_users(value) and self._is_new(value):
            self.follow(path, members := dict(vars(value)), members)
        elif isinstance(value, FunctionType) and self._is_new(value):
            if is_library_file(value.__code__.co_filename):
                return self._follow_code(path, getattr(value, "__wrapped__", None))
            names, space = list(_names(value.__code__)), value.__globals__
            self.follow(space["__name__"], space, names)
            for module in (space.get(name) for name in names):
                if isinstance(module, ModuleType) and _is_users(module):
                    self.follow(module.__name__, vars(module), names)
            with contextlib.suppress(ValueError):
                self.follow(path, cells := dict(inspect.getclosurevars(value).nonlocals), cells)
        return None

    def _is_new(self, value: object) -> bool:
        is_new = id(value) not in self.seen
        self.seen.add(id(value))
        return is_new


def _is_code(setting: object) -> bool:
    return isinstance(setting, str) and "::" in setting


def _identity(place: Place) -> object:
    """A container may have several names. A number or a text is only its variable."""
    _, space, key = place
    return (id(space), key) if isinstance(space[key], _SHARED_BY_CHANCE) else id(space[key])


def _users_code_in(holder: object, seen: set[int]) -> Iterator[object]:
    """The user's functions and objects inside a library's, as the nodes are inside a graph."""
    queue, met = deque([holder]), set[int]()
    while queue and len(met) < _MOST_OBJECTS:
        if id(value := queue.popleft()) in met or id(value) in seen:
            continue
        met.add(id(value))
        if _is_users_code(value):
            yield value
        elif type(value) is FunctionType:
            queue += (
                () if _is_arenas(value.__globals__.get("__name__")) else value.__closure__ or ()
            )
        elif not (issubclass(type(value), _LEADS_ANYWHERE) or _is_arenas(type(value).__module__)):
            queue += filter(gc.is_tracked, gc.get_referents(value))


def _is_users_code(value: object) -> bool:
    if type(value) is FunctionType:
        return _is_users(sys.modules.get(value.__globals__.get("__name__", ""), sys))
    return _is_users(type(value))


def _is_arenas(module: object) -> bool:
    return str(module).split(".")[0] == "arena"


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

"""Bringing the tools of a framework's agent to the interception point."""

from __future__ import annotations

import contextlib
import functools
import inspect
import threading
import weakref
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass, field
from types import FunctionType
from typing import Any

from arena.adapters.frameworks.handlers import handles_failures
from arena.adapters.loading.reachable import in_library
from arena.intercept.patch import innermost
from arena.intercept.tool import signature_of
from arena.intercept.toolbox import Toolbox
from reliable_agent.schemas import is_async

Function = Callable[..., Any]
_MARK = "_arena_intercepts"


@dataclass(slots=True)
class FrameworkTool:
    """One tool, in terms that every framework has."""

    name: str
    functions: Mapping[Function, Callable[[Function], object]]
    """Each function that does its work, and how to put another in its place."""
    facts: dict[str, Any] = field(default_factory=dict)
    injected: frozenset[str] = frozenset()
    spread: str | None = None
    pairs: bool = False
    as_failure: Callable[[BaseException], BaseException] | None = None


def intercepts(function: Function) -> Function:
    """Mark a function whose calls already pass the interception point."""
    setattr(function, _MARK, True)
    return function


def is_intercepting(function: object) -> bool:
    return hasattr(function, _MARK)


class OwnTools:
    def __init__(self, toolbox: Toolbox) -> None:
        self.names: dict[str, str] = {}
        """From the name that the model uses to the one in the history. They seldom differ."""
        self.self_reliant: set[str] = set()
        """Tools that catch errors in their own body, which a fault on the whole tool bypasses."""
        self._toolbox = toolbox
        self._adopted: set[str] = set()
        self._taken: weakref.WeakKeyDictionary[Any, str] = weakref.WeakKeyDictionary()
        self._shared: weakref.WeakSet[Any] = weakref.WeakSet()
        self._lock = threading.RLock()

    def take_all(self, tools: Iterable[FrameworkTool]) -> None:
        tools = list(tools)
        self.look_for_sharing((tool.name, f) for tool in tools for f in tool.functions)
        for tool in tools:
            self.take(tool)

    def look_for_sharing(self, functions: Iterable[tuple[str, object]]) -> None:
        """A function that serves two tools cannot tell which was called, so it is not patched."""
        users = defaultdict(set)
        for name, function in functions:
            if isinstance(target := innermost(function), FunctionType):
                users[target].add(name)
        self._shared.update(target for target, names in users.items() if len(names) > 1)

    def take(self, tool: FrameworkTool) -> None:
        with self._lock:
            fresh = [f for f in tool.functions if not self._is_taken(f, tool.name)]
            if not fresh:
                return
            named = self._named_by_user(fresh)
            if named is None and self._is_intercepted_deeper(tool.name):
                self.names[tool.name] = tool.name
                return
            keeps_name = any(entry.name == named for entry in self._toolbox.config.tools)
            name = self.names[tool.name] = named if named and keeps_name else tool.name
            self._adopted.add(name)
            for function in fresh:
                code = getattr(innermost(function), "__code__", None)
                if named is None and code and handles_failures(code):
                    self.self_reliant.add(name)
                if self.can_patch(function, tool.name):
                    self._adopt(function, name, tool)
                    with contextlib.suppress(TypeError):  # Not every callable can be a key.
                        self._taken[innermost(function)] = tool.name
                else:
                    tool.functions[function](self._stand_in(function, name, tool))

    async def serve(
        self, name: str, arguments: dict[str, Any], run: Callable[[], Awaitable[Any]], **facts: Any
    ) -> Any:
        """Make a call of a tool that has no function of its own, such as an MCP server's."""
        if self._is_intercepted_deeper(name):
            return await run()
        if name not in self._adopted:
            self.declare(name, **facts)
        result = self._toolbox.take(self._toolbox.own[name], arguments, run, awaits=True)
        return await result if isinstance(result, Awaitable) else result

    def declare(self, name: str, **facts: Any) -> None:
        self.names[name] = name
        if not self._is_intercepted_deeper(name):
            self._adopted.add(name)
            self._toolbox.declare(name, **facts)

    def can_patch(self, function: Function, name: str) -> bool:
        """Whether `take` will need no other function put in this one's place."""
        with self._lock:
            named = self._is_taken(function, name) or self._named_by_user([function])
            return bool(named) or self._is_free(function)

    def _is_taken(self, function: Function, name: str) -> bool:
        target = innermost(function)
        known = isinstance(target, FunctionType) and self._taken.get(target) == name
        return known or is_intercepting(function)

    def _named_by_user(self, functions: list[Function]) -> str | None:
        """The name under which an `entry_point` or `@arena.tool` has one of these intercepted."""
        targets = [innermost(function) for function in functions]
        for name, known in list(self._toolbox.own.items()):
            target = innermost(known.function)
            if any(target is other for other in targets) and not (
                isinstance(target, FunctionType) and target in self._taken
            ):
                return name
        return None

    def _is_intercepted_deeper(self, name: str) -> bool:
        """Whether the user gave this name to a function that the tool calls. Faults go there."""
        return name in self._toolbox.own and name not in self._adopted

    def _is_free(self, function: Function) -> bool:
        """In place is best, since the user's own retry decorators then feel the fault."""
        target = innermost(function)
        if not isinstance(target, FunctionType) or target in self._shared or target in self._taken:
            return False
        # A library's function has other callers, whose calls are not tool calls.
        return not in_library(target) or (function is not target and not inspect.ismethod(function))

    def _adopt(self, function: Function, name: str, tool: FrameworkTool) -> None:
        adopted = self._toolbox.adopt(function, name=name, **tool.facts)
        adopted.injected |= tool.injected
        adopted.spread, adopted.pairs = tool.spread, tool.pairs
        adopted.as_failure = tool.as_failure

    def _stand_in(self, function: Function, name: str, tool: FrameworkTool) -> Function:
        def call(*args: Any, **kwargs: Any) -> Any:
            return function(*args, **kwargs)

        async def acall(*args: Any, **kwargs: Any) -> Any:
            return await function(*args, **kwargs)

        stand_in = acall if is_async(function) else call
        if signature := signature_of(function):
            vars(stand_in)["__signature__"] = signature
        self._adopt(stand_in, name, tool)
        # Only now, or `adopt` would follow `__wrapped__`. Frameworks read the annotations.
        return intercepts(functools.update_wrapper(stand_in, function, updated=()))

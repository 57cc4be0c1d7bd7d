"""One fault on one function, in the caller's own process, for an ordinary test."""

from __future__ import annotations

import inspect
import threading
from collections.abc import Callable
from types import FunctionType
from typing import Any

from arena.errors import ConfigError, nearest
from arena.faults.base import Target, ToolFault
from arena.faults.registry import tool_fault, types_of
from arena.intercept import patch
from arena.models.trials.trial import Fault
from arena.models.values import plain


class InjectedFault:
    """In force from its creation until `remove()`."""

    def __init__(
        self,
        tool: Callable[..., Any],
        kind: str,
        *,
        call: int = 1,
        lasting: bool = False,
        raises: type[BaseException] | None = None,
    ) -> None:
        function = patch.innermost(tool)
        if not isinstance(function, FunctionType):
            raise ConfigError(f"{tool!r} is not a Python function. Pass the tool's own function.")
        if kind not in (known := [one.name for one in types_of(ToolFault)]):
            raise ConfigError(f"There is no fault {kind!r}. {nearest(kind, known)}")
        if call < 1:
            raise ConfigError(f"call is {call}, but calls are counted from 1.")
        self.fault = Fault(kind, function.__name__, call, lasting)
        self.calls = 0
        """How often the tool was asked for."""
        self.ran = 0
        """How often it really ran to its end."""
        self.fired = 0
        """How many calls the fault struck."""
        self._kind = tool_fault(kind)
        self._lock = threading.Lock()
        in_text = function.__annotations__.get("return") in (str, "str")
        self._target = Target(function.__name__, raises, replies_in_text=in_text)
        self._function, self._code = function, function.__code__
        handler = self._take_async if inspect.iscoroutinefunction(function) else self._take
        self._original = patch.reroute(function, handler)

    def remove(self) -> None:
        self._function.__code__ = self._code

    def _take(self, /, *args: Any, **kwargs: Any) -> Any:
        due = self._is_due()
        if due and not self._kind.runs_tool:
            return self._strike(None)
        return self._reply(self._original(*args, **kwargs), due)

    async def _take_async(self, /, *args: Any, **kwargs: Any) -> Any:
        due = self._is_due()
        if due and not self._kind.runs_tool:
            return self._strike(None)
        return self._reply(await self._original(*args, **kwargs), due)

    def _is_due(self) -> bool:
        with self._lock:
            self.calls += 1
            return self.fault.strikes(self.fault.tool, self.calls)

    def _reply(self, result: Any, due: bool) -> Any:
        with self._lock:
            self.ran += 1
        if due and self._kind.changes(recorded := plain(result)):
            return self._strike(recorded)
        return result

    def _strike(self, result: Any) -> Any:
        with self._lock:
            self.fired += 1
        if error := self._kind.raised(self._target):
            raise error
        return self._kind.shown(result, self._target)

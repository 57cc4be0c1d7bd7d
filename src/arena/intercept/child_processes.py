"""Bringing the tool calls of the agent's child processes to the worker's interception point.

A child asks the worker about each call. The worker records it, and gives either the outcome or
leave to run the tool. So the tool still runs in the child, as it would in production.
"""

from __future__ import annotations

import contextlib
import inspect
import multiprocessing.process
import os
import pickle
import threading
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from pathlib import Path
from types import FunctionType
from typing import TYPE_CHECKING, Any

from arena.errors import AgentLoadError
from arena.files.code import load
from arena.intercept import current_trial, decorators
from arena.intercept.patch import innermost
from arena.intercept.results import recorded_result
from arena.intercept.tool import Tool
from arena.intercept.toolbox import Toolbox
from arena.intercept.wrappers import opened
from arena.models.settings.agent import AgentConfig
from arena.models.tools import ToolInfo
from arena.models.values import plain

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

_RUN, _RETURN, _RAISE, _KEEP = "run", "return", "raise", "keep"


@dataclass(frozen=True, slots=True)
class WorkerLink:
    """The child's end."""

    address: Any
    key: bytes = field(repr=False)

    def call(
        self, tool: ToolInfo, arguments: Any, outer: ToolInfo | None, run: Callable[[], Any]
    ) -> Any:
        from multiprocessing.connection import Client

        line = Client(self.address, authkey=self.key)
        line.send((tool, plain(arguments), outer))
        order, value = line.recv()
        if order != _RUN:
            line.close()
            return _obey(order, value, None)
        try:
            result = run()
        except Exception as error:
            return _report(line, None, error)
        return _awaited(line, result) if inspect.isawaitable(result) else _report(line, result)


async def _awaited(line: Connection, pending: Awaitable[Any]) -> Any:
    try:
        result = await pending
    except Exception as error:
        return _report(line, None, error)
    return _report(line, result)


def _report(line: Connection, result: Any, error: Exception | None = None) -> Any:
    with line:
        failure = None if error is None else (type(error).__name__, str(error))
        line.send((recorded_result(opened(result)), failure))
        order, value = line.recv()
    if error is not None:
        raise error
    return _obey(order, value, result)


def _obey(order: str, value: Any, result: Any) -> Any:
    if order == _RAISE:
        raise value
    return result if order == _KEEP else value


class _Listener:
    """The worker's end. It starts with the first child, and serves only those who have its key."""

    def __init__(self, toolbox: Toolbox) -> None:
        self._toolbox = toolbox
        self._link: WorkerLink | None = None
        self._lock = threading.Lock()

    def link(self) -> WorkerLink:
        from multiprocessing.connection import Listener

        if isinstance(known := self._toolbox.worker or self._link, WorkerLink):
            return known
        with self._lock:
            if self._link is None:
                listener = Listener(("127.0.0.1", 0), backlog=1024)
                self._link = WorkerLink(listener.address, os.urandom(32))
                threading.Thread(target=self._accept, args=(listener,), daemon=True).start()
            return self._link

    def _accept(self, listener: Any) -> None:
        while True:
            threading.Thread(target=self._serve, args=(listener.accept(),), daemon=True).start()

    def _serve(self, line: Connection) -> None:
        from multiprocessing.connection import answer_challenge, deliver_challenge

        with line, contextlib.suppress(Exception):  # A stranger, or a child that has ended.
            deliver_challenge(line, self.link().key)
            answer_challenge(line, self.link().key)
            line.send(self._outcome(line, *line.recv()))

    def _outcome(
        self, line: Connection, info: ToolInfo, arguments: Any, outer: ToolInfo | None
    ) -> tuple[str, Any]:
        true = []

        def run() -> Any:
            line.send((_RUN, None))
            result, failure = line.recv()
            if failure:
                raise type(failure[0], (Exception,), {})(failure[1])
            true.append(result)
            return result

        try:
            shown = self._toolbox.take_from_child(info, arguments, outer, run)
        except (Exception, current_trial.TrialOver) as error:
            return _RAISE, _portable(error)
        return (_KEEP, None) if true and shown is true[0] else (_RETURN, shown)


def _portable(error: BaseException) -> BaseException:
    """The error, or if pickle cannot carry it, one of its nearest built-in class."""
    try:
        pickle.loads(pickle.dumps(error))
    except Exception:
        kind: Any = next(base for base in type(error).__mro__ if base.__module__ == "builtins")
        error = kind(str(error))
    return error


@dataclass(frozen=True, slots=True)
class _OnArrival:
    """Calls a function in the process that unpickles it."""

    function: Callable[..., object]
    arguments: tuple[Any, ...]

    def __reduce__(self) -> tuple[Any, ...]:
        return self.function, self.arguments


def _place_of(tool: Tool) -> tuple[str, Tool] | None:
    """Where another process can import the tool's function, and how its arguments are read."""
    function = innermost(tool.function)
    if not isinstance(function, FunctionType) or "<" in function.__qualname__:
        return None
    module = function.__globals__.get("__file__") or function.__module__
    bare = Tool(tool.info, injected=tool.injected, spread=tool.spread)
    return f"{module}::{function.__qualname__}", bare


def _arrive(
    link: WorkerLink, config: AgentConfig, folder: Path, places: list[tuple[str, Tool]]
) -> None:
    toolbox = decorators.toolbox = Toolbox(config, folder)
    toolbox.worker = link
    follow_child_processes(toolbox)
    toolbox.adopt_entry_points()
    for place, known in places:
        with contextlib.suppress(AgentLoadError):  # Nor could pickle bring it here by that name.
            function = load(place, folder, "agent.tools")
            tool = toolbox.adopt(function, name=known.info.name, parameters=known.info.parameters)
            tool.injected, tool.spread = known.injected, known.spread


def follow_child_processes(toolbox: Toolbox) -> None:
    """A forked child inherits the interception. A spawned one sets it up before anything else."""
    listener = _Listener(toolbox)
    start = multiprocessing.process.BaseProcess.start

    def start_linked(process: Any) -> None:
        places = [place for tool in list(toolbox.own.values()) if (place := _place_of(tool))]
        arrival = _OnArrival(_arrive, (listener.link(), toolbox.config, toolbox.folder, places))
        process.__dict__ = {"_arena": arrival, **vars(process)}
        start(process)

    multiprocessing.process.BaseProcess.start = start_linked  # type: ignore[method-assign, assignment]
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(
            before=listener.link, after_in_child=lambda: setattr(toolbox, "worker", listener.link())
        )

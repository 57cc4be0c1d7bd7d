"""The agent's tools in one worker, and who serves each."""

from __future__ import annotations

import copy
import inspect
import weakref
from collections.abc import Awaitable, Callable, Iterable
from contextvars import ContextVar
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from arena.errors import AgentLoadError
from arena.files.code import load
from arena.intercept import consent, current_trial, patch, wrappers
from arena.intercept.declared import as_returned_by, build_tool, facts_of, refuse_unknown_arguments
from arena.intercept.live import LiveTrial
from arena.intercept.names import Names
from arena.intercept.supplied import supplied_parameters, tool_use_in
from arena.intercept.tool import Tool, signature_of
from arena.models.settings.agent import AgentConfig
from arena.models.tools import ToolInfo
from arena.models.trials.events import ToolFound
from arena.worlds.registry import world_class
from reliable_agent.schemas import converter_for, is_async, schema_of

_inside: ContextVar[ToolInfo | None] = ContextVar("arena_tool", default=None)


class Worker(Protocol):
    """What a child process of the agent's reaches its worker by."""

    def call(
        self, tool: ToolInfo, arguments: Any, outer: ToolInfo | None, run: Callable[[], Any]
    ) -> Any: ...


class _Route:
    """Takes the calls of one of the user's functions."""

    def __init__(self, toolbox: Toolbox, tool: Tool, facts: dict[str, Any]) -> None:
        self.toolbox, self.tool, self.facts = toolbox, tool, facts
        self.original: Callable[..., Any]

    def take(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._take(args, kwargs, awaits=False)

    async def take_async(self, /, *args: Any, **kwargs: Any) -> Any:
        result = self._take(args, kwargs, awaits=True)
        return await result if isinstance(result, Awaitable) else result

    def _take(self, args: tuple[Any, ...], kwargs: dict[str, Any], *, awaits: bool) -> Any:
        run = partial(self.original, *args, **kwargs)
        result = self.toolbox.take(self.tool, self.tool.arguments(args, kwargs), run, awaits)
        # A fixed reply, a recorded one and an injected error come bare.
        if use := tool_use_in((*args[:1], *kwargs.values())):
            return _then(result, partial(wrappers.as_strands_result, tool_use=use))
        return _then(result, wrappers.as_pair) if self.tool.pairs else result


class Toolbox:
    def __init__(self, config: AgentConfig, folder: Path) -> None:
        self.config = config
        self.own: dict[str, Tool] = {}
        self.folder = folder
        self.worker: Worker | None = None
        """Set in a child process of the agent's, whose calls the worker decides and records."""
        self._entries = {entry.name: entry for entry in config.tools}
        self.names = Names(self._entries)
        self._routes: weakref.WeakValueDictionary[int, _Route] = weakref.WeakValueDictionary()
        self._offered: dict[str, dict[str, Tool]] = {}
        self._announced: set[str] | None = None

    def adopt_entry_points(self) -> None:
        for entry in self.config.tools:
            if entry.entry_point:
                setting = f"agent.tools: {entry.name}.entry_point"
                self.adopt(load(entry.entry_point, self.folder, setting), name=entry.name)

    def adopt(self, function: Any, *, name: str | None = None, **facts: Any) -> Tool:
        """Intercept one of the user's functions in place. `facts` are `ToolInfo`'s fields."""
        target = patch.innermost(function)
        route = self._routes.get(id(target))
        if route is not None:
            name = name or route.tool.info.name
            self._forget(route.tool, name)
            facts = {**facts, **route.facts}
        name = name or getattr(function, "name", None) or getattr(target, "__name__", "tool")
        tool = self._own_tool(str(name), function, target, facts)
        if route is None:
            route = self._routes[id(target)] = _Route(self, tool, facts)
            try:
                handler = route.take_async if is_async(target) else route.take
                route.original = patch.reroute(target, handler)
            except TypeError as error:
                raise AgentLoadError(
                    f"agent.tools: {name!r} cannot be intercepted ({error}). "
                    "Wrap it in a Python function, and name that."
                ) from None
        route.tool, route.facts, tool.original = tool, facts, route.original
        return tool

    def declare(self, name: str, **facts: Any) -> Tool:
        """Add an own tool whose calls the adapter will bring to `serve` itself."""
        tool = self.own[name] = self._build(name, facts)
        return tool

    def offered(self, world: str | None) -> dict[str, Tool]:
        """Every tool for an agent that takes them from Arena: its own, the world's, then stubs."""
        if (key := world or "") not in self._offered:
            served = {name: self._stub(name) for name in self._entries}
            self._offered[key] = {**served, **self._world_tools(world)}
        return {**self._offered[key], **self.own}

    def announce(self, worlds: Iterable[str], *, offers: bool) -> dict[str, dict[str, ToolInfo]]:
        """The tools known at loading, by world. Later ones are told of in each trial."""
        self._announced = set(self.own)
        tools = {world: self.offered(world) if offers else self.own for world in worlds}
        return {world: {n: t.info for n, t in found.items()} for world, found in tools.items()}

    def describe_unstoppable(self, name: str, **facts: Any) -> Tool:
        """A tool that Arena sees being asked for, and for which it cannot stand in."""
        tool = self._build(name, facts)
        tool.info.served_by, tool.info.always_runs = "own", True
        return tool

    def require_consent(self, trial: LiveTrial | None, tools: Iterable[ToolInfo]) -> None:
        """Stop the run unless these may really be called. Every real call comes by here first."""
        if lacking := consent.lacking_consent(tools, self.config):
            if trial is None:
                raise PermissionError(consent.refusal(lacking, self.config))
            names = {tool.name for tool in lacking}
            others = (tool.info for name, tool in list(self.own.items()) if name not in names)
            lacking += consent.lacking_consent(others, self.config)
            trial.give_up("refuse", consent.refusal(lacking, self.config))
            raise current_trial.TrialOver

    def take(
        self, tool: Tool, arguments: dict[str, Any], run: Callable[[], Any], awaits: bool = False
    ) -> Any:
        """Make a call of an own tool, in the caller's trial or outside any."""
        outer, info = _inside.get(), tool.info
        if self.worker:
            return self.worker.call(info, arguments, outer, partial(_run_inside, info, run))
        trial = current_trial.find()
        # What one tool does by way of another is not the agent's doing, but a write must be seen.
        nested = outer is not None and not outer.delegates and (outer.writes or not info.writes)
        if trial is not None and not nested:
            return self.serve(trial, tool, arguments, run, awaits)
        if info.served_by == "returns":
            return copy.deepcopy(tool.reply)
        self.require_consent(trial, [info])
        return run()

    def take_from_child(
        self,
        info: ToolInfo,
        arguments: dict[str, Any],
        outer: ToolInfo | None,
        run: Callable[[], Any],
    ) -> Any:
        trial = current_trial.find()
        tool = self.own.get(info.name)
        if tool is None and trial is not None and info.served_by != "own":
            tool = self.offered(trial.spec.world).get(info.name)
        _inside.set(outer)
        return self.take(tool or self.declare(info.name, **facts_of(info)), arguments, run)

    def serve(
        self,
        trial: LiveTrial,
        tool: Tool,
        arguments: dict[str, Any],
        own: Callable[[], Any] | None = None,
        awaits: bool = False,
    ) -> Any:
        """Make a call in a trial. The result may be awaitable if that of `own` is, or `awaits`."""
        info = tool.info
        if self.worker:
            return self.take(tool, arguments, own or (lambda: None))
        if info.name in self.own and info.name not in (self._announced or ()):
            trial.emit(ToolFound(asdict(info)))
        if trial.runs_for_real(tool):
            self.require_consent(trial, [info])
        if info.served_by == "own":
            assert own is not None
            return trial.call(tool, arguments, partial(_run_inside, info, own), awaits)
        if info.served_by == "world":
            return trial.call(tool, arguments, partial(_in_world, trial, info, arguments), awaits)
        if info.served_by == "stub":
            trial.note(f"stub:{info.name}", _STUB_NOTICE.format(info.name))
        return trial.call(tool, arguments, lambda: copy.deepcopy(tool.reply), awaits)

    def unrecorded(
        self, trial: LiveTrial, name: str, arguments: dict[str, Any]
    ) -> Callable[[], Any] | None:
        """A call for Arena's own use. None where only the agent has all that the tool needs."""
        tool = self.offered(trial.spec.world).get(name)
        if tool and tool.info.served_by == "world":
            return partial(_in_world, trial, tool.info, arguments)
        if not (tool and tool.original and tool.info.served_by == "own"):
            return None
        try:
            inspect.signature(tool.original).bind(**arguments)
            return partial(tool.original, **converter_for(tool.original)(arguments))
        except (TypeError, ValueError):
            return None

    def _build(self, name: str, facts: dict[str, Any]) -> Tool:
        entry = self._entries.get(self.names.in_config(name))
        return build_tool(name, "own", facts, entry, self.folder)

    def _own_tool(self, name: str, function: Any, target: Any, facts: dict[str, Any]) -> Tool:
        signature = signature_of(target)
        supplied = supplied_parameters(target, signature)
        parameters = _without(supplied, schema_of(function if callable(function) else target))
        read = {"description": inspect.getdoc(target) or "", "parameters": parameters}
        tool = self.declare(name, **{**read, **{k: v for k, v in facts.items() if v is not None}})
        tool.function, tool.signature, tool.injected = function, signature, supplied
        tool.pairs = getattr(function, "response_format", None) == "content_and_artifact"
        tool.info.outlasts_trial = tool.info.writes_for_real and not self.config.reset
        tool.replies_in_text |= bool(signature and signature.return_annotation in (str, "str"))
        if tool.info.served_by == "returns":
            tool.reply = as_returned_by(target, tool.reply)
        refuse_unknown_arguments(tool)
        return tool

    def _forget(self, tool: Tool, new_name: str) -> None:
        name = tool.info.name
        entry = self._entries.get(name)
        if name != new_name and entry and entry.entry_point and new_name in self._entries:
            raise AgentLoadError(
                f"agent.tools: {name!r} and {new_name!r} are the same function, so their calls "
                "cannot be told apart. Give each a function of its own."
            )
        self.own.pop(name, None)

    def _stub(self, name: str) -> Tool:
        tool = build_tool(name, "stub", {}, self._entries[name], self.folder)
        if tool.info.served_by == "stub":
            tool.reply = {"status": "ok", "tool": name}
        return tool

    def _world_tools(self, world: str | None) -> dict[str, Tool]:
        tools = {}
        for name, (method, facts) in (world_class(world).tools() if world else {}).items():
            bound = method.__get__(object())
            read = {"description": inspect.getdoc(method), "parameters": schema_of(bound)}
            entry = self._entries.get(name)
            tools[name] = build_tool(name, "world", {**read, **facts}, entry, self.folder)
            tools[name].signature = signature_of(bound)
        return tools


_STUB_NOTICE = (
    "`{0}` was served by a generic stub. For real replies, give it `returns` or an `entry_point`."
)


def running_tool() -> ToolInfo | None:
    """The agent's own tool that the caller is part of."""
    return _inside.get()


def _in_world(trial: LiveTrial, info: ToolInfo, arguments: dict[str, Any]) -> Any:
    return getattr(trial.world, info.name)(**arguments)


def _without(names: frozenset[str], schema: dict[str, Any]) -> dict[str, Any]:
    if not names:
        return schema
    kept = {name: each for name, each in schema["properties"].items() if name not in names}
    required = [name for name in schema.get("required", ()) if name in kept]
    return {**schema, "properties": kept, "required": required}


def _then(result: Any, step: Callable[[Any], Any]) -> Any:
    async def awaited() -> Any:
        return step(await result)

    return awaited() if isinstance(result, Awaitable) else step(result)


def _run_inside(info: ToolInfo, run: Callable[[], Any]) -> Any:
    token = _inside.set(info)
    try:
        result = run()
    finally:
        _inside.reset(token)
    return _await_inside(info, result) if inspect.iscoroutine(result) else result


async def _await_inside(info: ToolInfo, pending: Awaitable[Any]) -> Any:
    token = _inside.set(info)
    try:
        return await pending
    finally:
        _inside.reset(token)

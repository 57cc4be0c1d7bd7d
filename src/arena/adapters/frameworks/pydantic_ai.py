"""The user's own agent, on pydantic-ai."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import pydantic_ai
from pydantic_ai.agent import AbstractAgent
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.messages import ToolCallPart
from pydantic_ai.toolsets import AbstractToolset, WrapperToolset

from arena.adapters.base import Conversation
from arena.adapters.built_in.tool_loop import result_of
from arena.adapters.frameworks.base import FrameworkAdapter, as_reply, paused, setter
from arena.adapters.frameworks.own_tools import FrameworkTool, OwnTools, intercepts
from arena.adapters.loading.reachable import reachable
from arena.adapters.model_calls.outages import is_injected
from arena.adapters.model_calls.traffic import Traffic
from arena.intercept.declared import facts_from_hints
from arena.intercept.live import LiveTrial
from arena.intercept.names import Names
from arena.intercept.tool import signature_of
from arena.models.trials.approval import DENIED, Request
from arena.models.values import structured
from reliable_agent.transcript import Usage


class PydanticAIAdapter(FrameworkAdapter):
    can_pause = True
    wanted = "a pydantic_ai.Agent"
    _may_have_output_functions = True

    def is_agent(self, found: Any) -> bool:
        return isinstance(found, AbstractAgent)

    def examine(self, agent: Any, parts: list[object]) -> None:
        tools = [part for part in parts if isinstance(part, pydantic_ai.Tool)]
        shown: dict[int, str] = {}
        for toolset in (part for part in parts if isinstance(part, WrapperToolset)):
            for name, offered in _offered_by(toolset):
                shown.setdefault(id(offered), name)  # The outermost wrapper comes first.
        names = self.toolbox.names
        names.meet((tool.name, shown.get(id(tool), tool.name)) for tool in tools)
        read = [_read(names.of(t.name, shown.get(id(t), t.name)), t.function_schema) for t in tools]
        outputs = list(_output_functions(parts, names))
        self._may_have_output_functions = bool(outputs)
        self.own.take_all([*read, *outputs])
        # A tool that the provider runs never comes back here. Every agent has the search for tools.
        kinds = (type(part) for part in parts if type(part).__name__ != "ToolSearchTool")
        bases = {base.__name__ for kind in kinds for base in kind.__mro__}
        self.sees_every_tool = not bases & {"AbstractNativeTool", "AbstractBuiltinTool"}

    def as_tool(self, handed: Any) -> Any:
        async def call(**arguments: Any) -> str:
            return await result_of({handed.name: handed}, handed.name, arguments)

        described = (handed.name, handed.description, handed.input_schema)
        return pydantic_ai.Tool.from_schema(intercepts(call), *described)

    async def aanswer(self, talk: Conversation) -> object:
        with self.watching(talk) as traffic:
            prompt, session = self.prompt(talk), await self.session(talk)
            if self._may_have_output_functions and session.history is None:
                self.own.take_all(_output_functions(reachable(session.agent), self.toolbox.names))
            limit = self.config.agent.max_steps
            run = partial(
                session.agent.run,
                deps=session.deps,
                usage_limits=pydantic_ai.UsageLimits(request_limit=limit) if limit else None,
                capabilities=[_Observer(self.own, self.toolbox.names, traffic, talk.trial)],
            )
            result = await run(prompt, message_history=session.history)
            new = result.new_messages()
            while talk.trial.approver and _only_approvals(result.output):
                decided = await self._decided(talk, result.output)
                result = await run(
                    message_history=result.all_messages(), deferred_tool_results=decided
                )
                new += result.new_messages()
        session.history = result.all_messages()
        for part in (part for message in new for part in message.parts):
            if isinstance(part, ToolCallPart):
                self.record_step(talk, part.tool_name, structured(part.args))
        if isinstance(result.output, pydantic_ai.DeferredToolRequests):
            raise talk.paused() if _only_approvals(result.output) else paused(talk)
        return as_reply(result.output)

    async def _decided(self, talk: Conversation, requests: Any) -> Any:
        results = pydantic_ai.DeferredToolResults()
        for call in requests.approvals:
            name = self.own.names.get(call.tool_name, call.tool_name)
            approved = (await talk.adecide(Request(name, call.args_as_dict()))).approved
            results.approvals[call.tool_call_id] = approved or pydantic_ai.ToolDenied(DENIED)
        return results


def _only_approvals(output: object) -> bool:
    """A deferred call that waits for a result from elsewhere is no approval."""
    return isinstance(output, pydantic_ai.DeferredToolRequests) and not output.calls


@dataclass
class _Observer(AbstractCapability[Any]):
    own: OwnTools
    names: Names
    traffic: Traffic
    trial: LiveTrial
    deferred: dict[str, BaseException] = field(default_factory=dict)
    """What each deferred call raised, by the model's id for it."""

    def get_wrapper_toolset(self, toolset: Any) -> Any:
        return _Intercepted(toolset, self)

    async def before_model_request(self, ctx: Any, request_context: Any) -> Any:
        """The result of a deferred call comes from elsewhere, and is first seen here."""
        for part in request_context.messages[-1].parts if self.deferred else ():
            pause = self.deferred.pop(getattr(part, "tool_call_id", ""), None)
            for call in [call for call in self.trial.paused if call.paused_by is pause]:
                if getattr(part, "outcome", None) == "success":
                    part.content = call.resume().returned(part.content)
                else:
                    call.resume().raised(RuntimeError(part.content))
        return request_context

    async def after_model_request(self, ctx: Any, *, request_context: Any, response: Any) -> Any:
        counts = response.usage
        cached = (counts.cache_read_tokens, counts.cache_write_tokens)
        usage = Usage(counts.input_tokens, counts.output_tokens, *cached)
        self.traffic.report(response.model_name or "", usage if usage.total_tokens else None)
        return response


@dataclass
class _Intercepted(WrapperToolset[Any]):
    observer: _Observer

    async def get_tools(self, ctx: Any) -> Any:
        tools = await super().get_tools(ctx)
        self.observer.names.meet((_given_name(name, tool), name) for name, tool in tools.items())
        return tools

    async def call_tool(self, name: str, tool_args: dict[str, Any], ctx: Any, tool: Any) -> Any:
        try:
            return await self._call(name, tool_args, ctx, tool)
        except (pydantic_ai.CallDeferred, pydantic_ai.ApprovalRequired) as pause:
            self.observer.deferred[ctx.tool_call_id] = pause
            raise

    async def _call(self, name: str, tool_args: dict[str, Any], ctx: Any, tool: Any) -> Any:
        run = functools.partial(self.wrapped.call_tool, name, tool_args, ctx, tool)
        own, source = self.observer.own, _source(tool)
        schema = getattr(getattr(source, "call_func", None), "__self__", None)
        if hasattr(schema, "function"):
            given_name = self.observer.names.of(_given_name(name, tool), name)
            own.take(_read(given_name, schema))
            own.names[name] = own.names.get(given_name, given_name)
            return await run()
        definition = tool.tool_def
        hints = (definition.metadata or {}).get("annotations")
        facts = {"description": definition.description, **facts_from_hints(hints)}
        facts["parameters"] = definition.parameters_json_schema
        try:
            return await own.serve(name, tool_args, run, **facts)
        except Exception as error:
            if is_injected(error) and "MCP" in type(source.toolset).__name__:
                raise pydantic_ai.ModelRetry(str(error)) from error  # As a real MCP error does.
            raise


def _source(tool: Any) -> Any:
    while hasattr(tool, "source_tool"):
        tool = tool.source_tool
    return tool


def _given_name(name: str, tool: Any) -> str:
    """Its name before any prefix or renaming."""
    return getattr(_source(tool), "original_name", None) or name


def _offered_by(toolset: AbstractToolset[Any]) -> Iterator[tuple[str, object]]:
    """Its function tools, by the names that its prefixes and renamings show to the model."""
    if not isinstance(toolset, WrapperToolset):
        if isinstance(toolset, pydantic_ai.FunctionToolset):
            yield from toolset.tools.items()
        for member in getattr(toolset, "toolsets", ()):
            yield from _offered_by(member)
        return
    prefix = f"{toolset.prefix}_" if isinstance(toolset, pydantic_ai.PrefixedToolset) else ""
    renamed = {old: new for new, old in getattr(toolset, "name_map", {}).items()}
    for name, tool in _offered_by(toolset.wrapped):
        yield prefix + renamed.get(name, name), tool


def _output_functions(parts: list[Any], names: Names) -> Iterator[FrameworkTool]:
    """The model calls these to end a run, and they pass through no toolset."""
    toolsets = (part for part in parts if type(part).__name__ == "OutputToolset")
    shown = {id(p): name for toolset in toolsets for name, p in toolset.processors.items()}
    for part in parts:
        if type(part).__name__ == "ObjectOutputProcessor" and (schema := part._function_schema):
            name = schema.function.__name__
            yield _read(names.of(name, shown.get(id(part), name)), schema)


def _read(name: str, schema: Any) -> FrameworkTool:
    signature = signature_of(schema.function)
    names = list(signature.parameters) if signature else []
    return FrameworkTool(
        name,
        {schema.function: setter(schema, "function")},
        {"description": schema.description, "parameters": schema.json_schema},
        frozenset(names[:1] if schema.takes_ctx else ()),
        schema.single_arg_name,
    )

"""The user's own agent, on the OpenAI Agents SDK."""

from __future__ import annotations

import asyncio
import functools
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

import agents

from arena.adapters.base import Conversation
from arena.adapters.built_in.tool_loop import result_of
from arena.adapters.frameworks.base import FrameworkAdapter, as_reply
from arena.adapters.frameworks.own_tools import FrameworkTool, intercepts, is_intercepting
from arena.adapters.loading.reachable import reachable
from arena.adapters.model_calls.traffic import Traffic
from arena.intercept import current_trial
from arena.intercept.declared import facts_from_hints
from arena.intercept.tool import signature_of
from arena.intercept.toolbox import Toolbox
from arena.models.settings.config import ArenaConfig
from arena.models.trials.approval import DENIED, Request
from arena.models.values import plain, structured
from reliable_agent.transcript import Usage

_GUARDRAILS = (
    agents.InputGuardrailTripwireTriggered,
    agents.OutputGuardrailTripwireTriggered,
    agents.ToolInputGuardrailTripwireTriggered,
    agents.ToolOutputGuardrailTripwireTriggered,
)
_STOPPED = "(A guardrail stopped this turn.)"
_GUARDRAIL_NOTICE = f'Where a guardrail tripped, the answer is recorded as "{_STOPPED}"'
_turn: ContextVar[tuple[OpenAIAgentsAdapter, Traffic] | None] = ContextVar(
    "arena_turn", default=None
)


class OpenAIAgentsAdapter(FrameworkAdapter):
    can_pause = True
    wanted = "an agents.Agent"

    def __init__(self, config: ArenaConfig, toolbox: Toolbox) -> None:
        self._uses_mcp = False
        self._connections: dict[Any, asyncio.Task[None]] = {}
        super().__init__(config, toolbox)
        agents.set_tracing_disabled(True)
        for name in ("run", "run_streamed"):
            setattr(agents.Runner, name, _with_the_turns_hooks(getattr(agents.Runner, name)))

    def is_agent(self, found: Any) -> bool:
        return isinstance(found, agents.Agent)

    def examine(self, agent: Any, parts: list[object]) -> None:
        tools = [part for part in parts if isinstance(part, agents.FunctionTool)]
        self.toolbox.names.meet(map(_names, tools))
        self.own.look_for_sharing((self._name(tool), tool) for tool in tools)
        for tool in tools:
            self.take(tool)
        team = [part for part in parts if isinstance(part, agents.Agent)]
        self._uses_mcp = any(member.mcp_servers for member in team)
        kinds = {type(tool) for member in team for tool in member.tools}
        self.sees_every_tool = kinds <= {agents.FunctionTool}
        if others := sorted(kind.__name__ for kind in kinds - {agents.FunctionTool}):
            self.notices.append(f"Arena cannot see or fault these tools: {', '.join(others)}.")

    def as_tool(self, handed: Any) -> Any:
        async def invoke(context: Any, arguments: str) -> str:
            return await result_of({handed.name: handed}, handed.name, arguments)

        described = (handed.name, handed.description, handed.input_schema)
        return agents.FunctionTool(*described, intercepts(invoke), strict_json_schema=False)

    async def aanswer(self, talk: Conversation) -> object:
        with self.watching(talk) as traffic:
            prompt, session = self.prompt(talk), await self.session(talk)
            await self._connect_servers(session.agent)
            given: Any = [*(session.history or []), {"role": "user", "content": prompt}]
            options: dict[str, Any] = {"context": session.deps}
            _turn.set((self, traffic))
            if self.config.agent.max_steps:
                options["max_turns"] = self.config.agent.max_steps
            try:
                result = await agents.Runner.run(session.agent, given, **options)
                while result.interruptions and talk.trial.approver:
                    options.pop("context", None)  # The state holds it, with the decisions.
                    state = await self._decided(talk, result)
                    result = await agents.Runner.run(session.agent, state, **options)
            except _GUARDRAILS as stop:
                talk.trial.note("guardrail", _GUARDRAIL_NOTICE)
                self._record_steps(talk, stop.run_data.new_items if stop.run_data else [])
                return _STOPPED
            except agents.ModelRefusalError as refused:
                return refused.refusal
        self._record_steps(talk, result.new_items)
        if result.interruptions:
            raise talk.paused()
        session.agent, session.history = result.last_agent, result.to_input_list()
        return as_reply(result.final_output)

    async def _decided(self, talk: Conversation, result: Any) -> Any:
        state = result.to_state()
        for item in result.interruptions:
            arguments = structured(item.arguments)
            request = Request(
                self.own.names.get(item.name, item.name),
                arguments if isinstance(arguments, dict) else {},
            )
            if (await talk.adecide(request)).approved:
                state.approve(item)
            else:
                state.reject(item, rejection_message=DENIED)
        return state

    def take(self, tool: Any) -> None:
        if read := self._read(tool):
            self.own.take(read)
        else:
            self._take_invoker(tool)

    def _name(self, tool: Any) -> str:
        return self.toolbox.names.of(*_names(tool))

    def _read(self, tool: Any) -> FrameworkTool | None:
        """None for a tool that was not made from a function, or whose invoker is intercepted."""
        function = getattr(tool, "__wrapped__", None)
        if function is None or is_intercepting(getattr(*_invoker(tool))):
            return None
        signature = signature_of(function)
        names = list(signature.parameters) if signature else []
        name = self._name(tool)
        takes_context = len(names) > len(tool.params_json_schema.get("properties", ()))
        if tool._is_agent_tool or not self.own.can_patch(function, name):
            return None
        injected = frozenset(names[:1] if takes_context else ())
        return FrameworkTool(name, {function: lambda _: None}, _facts(tool), injected)

    def _take_invoker(self, tool: Any) -> None:
        owner, slot = _invoker(tool)
        if is_intercepting(invoke := getattr(owner, slot)):
            return

        @functools.wraps(invoke)
        async def intercepted(context: Any, text: str) -> Any:
            arguments = structured(text or "{}")
            run = functools.partial(invoke, context, text)
            if not isinstance(arguments, dict):
                return await run()
            return await self.own.serve(self._name(tool), arguments, run, **_facts(tool))

        self.own.declare(self._name(tool), **_facts(tool))
        setattr(owner, slot, intercepts(intercepted))

    def _record_steps(self, talk: Conversation, items: list[Any]) -> None:
        for item in items:
            call = plain(item.raw_item) if item.type == "tool_call_item" else {}
            if "name" in call:
                qualified = ".".join(filter(None, (call.get("namespace"), call["name"])))
                name = self.toolbox.names.of(call["name"], qualified)
                self.record_step(talk, name, structured(call.get("arguments")))

    async def _connect_servers(self, agent: Any) -> None:
        """The SDK leaves connecting to the program that runs the agent, and here that is Arena."""
        team = reachable(agent) if self._uses_mcp else [agent]
        servers: Any = (s for a in team if isinstance(a, agents.Agent) for s in a.mcp_servers)
        for server in servers:
            if server not in self._connections and getattr(server, "session", True) is None:
                self._connections[server] = asyncio.create_task(server.connect())
            if server in self._connections:
                await asyncio.shield(self._connections[server])


class _Hooks(agents.RunHooks[Any]):
    def __init__(self, adapter: OpenAIAgentsAdapter, traffic: Traffic, own: Any) -> None:
        self._adapter, self._traffic, self._own = adapter, traffic, own or agents.RunHooks()
        for name in dir(agents.RunHooks()):
            if name.startswith("on_") and name not in vars(_Hooks):
                setattr(self, name, getattr(self._own, name))

    async def on_tool_start(self, context: Any, agent: Any, tool: Any) -> None:
        if isinstance(tool, agents.FunctionTool):
            self._adapter.take(tool)
        else:  # A shell, a patch or a computer, which the SDK is about to work on this machine.
            toolbox = self._adapter.toolbox
            local = toolbox.describe_unstoppable(tool.name)
            toolbox.require_consent(current_trial.find(), [local.info])
        await self._own.on_tool_start(context, agent, tool)

    async def on_llm_end(self, context: Any, agent: Any, response: Any) -> None:
        model, counts = getattr(agent.model, "model", agent.model), response.usage
        cached = counts.input_tokens_details.cached_tokens or 0
        usage = Usage(counts.input_tokens, counts.output_tokens, cached)
        name = model if isinstance(model, str) else ""
        self._traffic.report(name, usage if usage.total_tokens else None)
        await self._own.on_llm_end(context, agent, response)


def _with_the_turns_hooks(run: Callable[..., Any]) -> Any:
    """An agent that is a tool makes a run of its own, to which the SDK passes no hooks."""

    @functools.wraps(run)
    def hooked(*args: Any, hooks: Any = None, **options: Any) -> Any:
        turn = _turn.get()
        return run(*args, hooks=_Hooks(*turn, hooks) if turn else hooks, **options)

    return staticmethod(hooked)


def _names(tool: Any) -> tuple[str, str]:
    return tool.name, getattr(tool, "qualified_name", tool.name)


def _invoker(tool: Any) -> tuple[object, str]:
    """Where a call can be taken inside the SDK's error handling, so a fault is handled as real."""
    if hasattr(tool.on_invoke_tool, "_invoke_tool_impl"):
        return tool.on_invoke_tool, "_invoke_tool_impl"
    return tool, "on_invoke_tool"


def _facts(tool: Any) -> dict[str, Any]:
    return {
        "description": tool.description,
        "parameters": tool.params_json_schema,
        "delegates": tool._is_agent_tool,
        **facts_from_hints(plain(getattr(tool, "mcp_annotations", None))),
    }

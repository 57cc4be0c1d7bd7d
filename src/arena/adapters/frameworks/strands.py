"""The user's own agent, graph or swarm, on Strands Agents."""

from __future__ import annotations

import functools
import inspect
import weakref
from collections.abc import AsyncIterator, Callable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import strands
from strands.hooks import AfterModelCallEvent, BeforeModelCallEvent
from strands.multiagent.base import MultiAgentBase
from strands.tools.registry import ToolRegistry
from strands.tools.tools import PythonAgentTool
from strands.types.tools import AgentTool

from arena.adapters.base import Conversation
from arena.adapters.built_in.tool_loop import out_of_steps, result_of
from arena.adapters.frameworks.base import FrameworkAdapter, as_reply, paused, setter
from arena.adapters.frameworks.own_tools import FrameworkTool, intercepts, is_intercepting
from arena.adapters.loading.reachable import reachable
from arena.adapters.model_calls.outages import is_injected
from arena.adapters.model_calls.traffic import Traffic
from arena.intercept.current_trial import TrialOver
from arena.intercept.declared import facts_from_hints
from arena.intercept.playback import UNRECORDED_MODEL_CALL
from arena.intercept.toolbox import Toolbox
from arena.intercept.wrappers import as_strands_result
from arena.models.settings.config import ArenaConfig
from reliable_agent.transcript import Usage

# With these an agent hands over to another, or gives its structured answer.
_STRANDS_OWN = (
    "strands.agent._agent_as_tool",
    "strands.multiagent",
    "strands.tools.structured_output",
)


@dataclass(slots=True)
class _Turn:
    talk: Conversation
    traffic: Traffic
    model_calls: int = 0


_turn: ContextVar[_Turn | None] = ContextVar("arena_strands_turn", default=None)


class StrandsAdapter(FrameworkAdapter):
    takes_inputs = True
    wanted = "a strands.Agent, a Graph or a Swarm"

    def __init__(self, config: ArenaConfig, toolbox: Toolbox) -> None:
        self._followed: weakref.WeakSet[Any] = weakref.WeakSet()
        super().__init__(config, toolbox)
        register = ToolRegistry.register_tool

        @functools.wraps(register)
        def take_and_register(registry: Any, tool: Any) -> Any:  # A tool may build an agent.
            self._take([tool])
            return register(registry, tool)

        setattr(ToolRegistry, "register_tool", take_and_register)  # noqa: B010

    def is_agent(self, found: Any) -> bool:
        return isinstance(found, (strands.Agent, MultiAgentBase))

    def examine(self, agent: Any, parts: list[object]) -> None:
        members: list[Any] = [part for part in parts if isinstance(part, strands.Agent)]
        self._take([tool for each in members for tool in each.tool_registry.registry.values()])
        for member in (member for member in members if member not in self._followed):
            self._followed.add(member)
            member.hooks.add_callback(BeforeModelCallEvent, self._before_model_call)
            member.hooks.add_callback(AfterModelCallEvent, _after_model_call)
        nodes = (node.executor for node in getattr(agent, "nodes", {}).values())
        self.sees_every_tool = all(isinstance(node, strands.Agent) for node in nodes)

    def as_tool(self, handed: Any) -> Any:
        async def call(use: dict[str, Any], **_state: Any) -> Any:
            text = await result_of({handed.name: handed}, handed.name, use["input"])
            return as_strands_result(text, use)

        spec = {"name": handed.name, "description": handed.description or handed.name}
        schema = {"inputSchema": {"json": handed.input_schema}}
        return PythonAgentTool(handed.name, {**spec, **schema}, intercepts(call))

    async def aanswer(self, talk: Conversation) -> object:
        with self.watching(talk) as traffic:
            agent = (await self.session(talk)).agent
            if agent not in self._followed:
                self.examine(agent, reachable(agent))
            remembers = isinstance(agent, strands.Agent)
            prompt = self.prompt(talk, remembers=remembers)
            _turn.set(_Turn(talk, traffic))
            deps = talk.state.deps
            state = {**talk.inputs(prompt), **(deps if isinstance(deps, dict) else {})}
            before = {id(message) for message in getattr(agent, "messages", ())}
            result = await agent.invoke_async(prompt, invocation_state=state)
        for message in (m for m in getattr(agent, "messages", ()) if id(m) not in before):
            for use in (block["toolUse"] for block in message["content"] if "toolUse" in block):
                self.record_step(talk, use["name"], use["input"])
        if result.interrupts:
            raise paused(talk)
        result = _last_said(result)
        return as_reply(result.structured_output or str(result).strip())

    def _before_model_call(self, event: Any) -> None:
        if (turn := _turn.get()) is None:
            return
        trial, limit = turn.talk.trial, self.config.agent.max_steps
        if trial.spec.recording is not None and not self.config.agent.model_proxy:
            trial.diverge(UNRECORDED_MODEL_CALL)  # Strands streams, or goes through boto3.
        if trial.over:
            raise TrialOver
        turn.model_calls += 1
        if limit and turn.model_calls > limit:
            raise out_of_steps(turn.talk, limit)

    def _take(self, tools: list[Any]) -> None:
        read = []
        for tool in (tool for tool in tools if isinstance(tool, AgentTool)):
            function = getattr(tool, "_tool_func", None)
            if (function or type(tool)).__module__.startswith(_STRANDS_OWN):
                continue
            if function is None or inspect.isasyncgenfunction(function):
                self._take_stream(tool)
            else:
                slot = {function: setter(tool, "_tool_func")}
                read.append(FrameworkTool(tool.tool_name, slot, _facts(tool)))
        self.own.take_all(read)

    def _take_stream(self, tool: Any) -> None:
        """For an MCP server's tool, a class of the user's, and a function that yields."""
        if is_intercepting(stream := tool.stream):
            return

        async def intercepted(use: dict[str, Any], *args: Any, **kwargs: Any) -> AsyncIterator[Any]:
            run = functools.partial(_result_of, stream, use, *args, **kwargs)
            try:
                result = await self.own.serve(tool.tool_name, use["input"], run, **_facts(tool))
            except Exception as error:
                if not is_injected(error):
                    raise
                result = f"Error: {type(error).__name__} - {error}"  # As Strands words its own.
            yield as_strands_result(result, use)

        self.own.declare(tool.tool_name, **_facts(tool))
        tool.stream = intercepts(intercepted)


async def _result_of(stream: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    last = None
    async for last in stream(*args, **kwargs):
        if interrupts := getattr(last, "interrupts", None):
            raise strands.interrupt.InterruptException(interrupts[0])
    return getattr(last, "tool_result", last)


def _after_model_call(event: Any) -> None:
    if (turn := _turn.get()) is None or event.stop_response is None:
        return
    usage = None
    if counts := event.stop_response.message.get("metadata", {}).get("usage"):
        cached = (counts.get("cacheReadInputTokens", 0), counts.get("cacheWriteInputTokens", 0))
        made = counts["outputTokens"]
        usage = Usage(max(counts["inputTokens"], counts["totalTokens"] - made), made, *cached)
    settings = event.agent.model.get_config()
    name = settings.get("model_id", "") if isinstance(settings, dict) else ""
    turn.traffic.report(name, usage if usage and usage.total_tokens else None)


def _last_said(result: Any) -> Any:
    """The result of the agent that a graph or a swarm ended on."""
    while hasattr(result, "results"):
        order = getattr(result, "execution_order", None) or getattr(result, "node_history", ())
        result = result.results[order[-1].node_id if order else [*result.results][-1]].result
    if isinstance(result, Exception):
        raise result
    return result


def _facts(tool: Any) -> dict[str, Any]:
    spec = tool.tool_spec
    schema = {"properties": {}, **spec["inputSchema"].get("json", spec["inputSchema"])}
    hints = facts_from_hints(spec.get("annotations"))
    return {"description": spec.get("description", ""), "parameters": schema, **hints}

"""An agent on the `reliable_agent` runtime: the user's own, or one that the config describes."""

from __future__ import annotations

from collections import deque
from dataclasses import replace
from functools import partial
from typing import Any

from arena.adapters.base import Adapter, Conversation
from arena.adapters.model_calls.outages import Outages
from arena.adapters.model_calls.traffic import BY_THE_RUNTIME, Traffic
from arena.errors import AgentLoadError
from arena.files.code import load
from arena.intercept import current_trial
from arena.intercept.playback import UNRECORDED_MODEL_CALL
from arena.intercept.tool import Tool
from arena.intercept.toolbox import Toolbox
from arena.models.settings.config import ArenaConfig
from arena.models.trials.events import Audited, ModelCalled
from arena.models.trials.trial import MODEL
from arena.models.values import plain
from reliable_agent import Agent, AgentConfig, Price, RunResult, ToolRegistry
from reliable_agent.backends import LLMBackend, make_backend
from reliable_agent.building import backend_from_env
from reliable_agent.builtin_tools import builtin_tools
from reliable_agent.catalog import provider_of, retirement_notice
from reliable_agent.errors import ModelError, SetupError
from reliable_agent.pricing import cost_usd
from reliable_agent.transcript import Reply, Request, ToolCall

_SETTING = "agent.entry_point"
_GAVE_UP = "I could not finish, because the model's API failed."
_FAKE_NOTICE = "The agent ran on the Fake backend, so this run says nothing of any real model."


class ReliableAdapter(Adapter):
    asynchronous = True
    sees_every_tool = True

    def __init__(self, config: ArenaConfig, toolbox: Toolbox) -> None:
        super().__init__(config, toolbox)
        self.offers_tools = not config.agent.entry_point
        self._by_world: dict[str | None, ToolRegistry] = {}
        try:
            self._agent = self._build()
            self._adopt_tools()
            self._tools_in(None)  # A bad schema is an error in the config, not a crash.
        except SetupError as error:
            raise AgentLoadError(f"agent: {error}") from None
        backend = self._agent.backend
        if config.agent.model_proxy and backend.provider in ("cohere", "fake"):
            raise AgentLoadError(
                f"agent.model_proxy: the {backend.provider} backend does not speak an API that the "
                "proxy does. Remove model_proxy, or use anthropic, openai or openai_compatible."
            )
        notice = _FAKE_NOTICE if backend.provider == "fake" else retirement_notice(backend.model)
        self.notices += filter(None, [notice])

    async def aanswer(self, talk: Conversation) -> object:
        prompt = talk.prompt_with(turns=False, record=talk.turn == 1)
        backend = _Reported(self._agent, talk, self.config, self.outages)
        agent = Agent(backend, self._tools_in(talk.trial.spec.world), self._agent.config)
        if talk.trial.disruption:  # Other trials are spared the disk.
            run = agent.arun(prompt, session_id=talk.session_id, message_id=talk.message_id)
        else:
            run = agent.arun(prompt, after=talk.state)
        result = talk.state = await run
        for entry in _trail(result):
            talk.trial.emit(entry)
        if result.error and (outage := self.outages.of(result.error, talk.trial)):
            raise outage
        if result.error and any(fault.tool == MODEL for fault in talk.trial.struck):
            return _GAVE_UP  # To its caller, the stop reason says just this.
        if result.stop_reason not in ("end_turn", "refusal"):
            reason = f"stopped early ({result.stop_reason}): {result.detail}"
            talk.trial.end("crash", reason, out_of_steps=result.stop_reason == "max_steps")
        return result.answer

    def _build(self) -> Agent:
        stated = self.config.agent
        if stated.entry_point:
            own = self._load(stated.entry_point)
            backend, tools, limits = own.backend, own.tools, own.config
            if stated.provider or stated.model not in (None, backend.model):
                backend = self._stated_backend()
        else:
            tools = ToolRegistry() if stated.tools or self.toolbox.own else builtin_tools()
            backend, limits = self._stated_backend(), AgentConfig.from_env()
        if stated.system_prompt is not None:
            limits = replace(limits, system_prompt=stated.system_prompt)
        if price := self.config.eval.prices.get(backend.model):
            limits = replace(limits, price=Price(price.input, price.output))
        return Agent(backend, tools, limits)

    def _load(self, entry_point: str) -> Agent:
        found = load(entry_point, self.config.folder, _SETTING)
        try:
            found = found() if callable(found) else found
        except TypeError as error:
            if error.__traceback__ and error.__traceback__.tb_next:  # From inside the function.
                raise
        if not isinstance(found, Agent):
            raise AgentLoadError(
                f"{_SETTING}: {entry_point} is not a reliable_agent.Agent, or a function of no "
                "arguments that returns one. For a function of the prompt, use `type: custom`."
            )
        return found

    def _stated_backend(self) -> LLMBackend:
        provider, model = self.config.agent.provider, self.config.agent.model
        if provider:
            return make_backend(provider, model)
        home = provider_of(model or "")
        return backend_from_env(model, default=home.name if home else "claude")

    def _adopt_tools(self) -> None:
        for tool in self._agent.tools:
            spec = tool.spec
            facts = {"description": spec.description, "parameters": dict(spec.input_schema)}
            self.toolbox.adopt(tool.function, name=spec.name, writes=tool.writes, **facts)
        names = {tool.spec.name for tool in self._agent.tools}
        if lost := sorted(names - self.toolbox.own.keys()):
            raise AgentLoadError(
                f"{_SETTING}: the tool {lost[0]!r} shares its function with another, so their "
                "calls cannot be told apart. Give each a function of its own."
            )
        if not self.offers_tools:
            unknown = (e.name for e in self.config.agent.tools if e.name not in self.toolbox.own)
            self.notices += [f"The agent has no tool `{name}`." for name in unknown]

    def _tools_in(self, world: str | None) -> ToolRegistry:
        if not self.offers_tools:
            return self._agent.tools
        if world not in self._by_world:
            tools = ToolRegistry()
            for name, tool in self.toolbox.offered(world).items():
                function, info = tool.function or partial(self._serve, tool), tool.info
                tools.register(
                    name, info.description, info.parameters, function, writes=info.writes
                )
            self._by_world[world] = tools
        return self._by_world[world]

    def _serve(self, tool: Tool, /, **arguments: Any) -> Any:
        trial = current_trial.find()
        assert trial is not None
        return self.toolbox.serve(trial, tool, tool.arguments((), arguments))


class _Reported:
    """Records each model call as it ends, so that a trial that times out keeps its cost."""

    def __init__(
        self, agent: Agent, talk: Conversation, config: ArenaConfig, outages: Outages
    ) -> None:
        self.provider, self.model = agent.backend.provider, agent.backend.model
        self._agent, self._trial, self._outages = agent, talk.trial, outages
        self._traffic = Traffic(talk.trial, config, outages)
        replaying = talk.trial.spec.recording is not None and not config.agent.model_proxy
        self._recorded = talk.recorded_replies if replaying else None

    def generate(self, request: Request) -> Reply:
        sent_at = self._traffic.sending()
        if self._recorded is not None:
            return self._replayed(self._recorded)
        try:
            reply = self._agent.backend.generate(request)
        except ModelError as error:
            self._traffic.failed(error, sent_at)
            raise
        self._outages.reached, usage = True, reply.usage
        read, written = (usage.input_tokens, usage.output_tokens) if usage else (None, None)
        cost = cost_usd(usage, self.model, self.provider, self._agent.config.price)
        said = {"text": reply.text, "tool_calls": reply.tool_calls, "finish": reply.finish}
        kept = {"api": BY_THE_RUNTIME, "body": plain(said)}
        self._trial.emit(ModelCalled(self.model, read, written, cost, reply=kept))
        return reply

    def _replayed(self, recorded: deque[Any]) -> Reply:
        if not recorded or "tool_calls" not in recorded[0]:
            self._trial.diverge(UNRECORDED_MODEL_CALL)
            raise current_trial.TrialOver
        body = recorded.popleft()
        self._trial.emit(ModelCalled(self.model))
        calls = tuple(ToolCall(**call) for call in body["tool_calls"])
        return Reply(body["text"], calls, body["finish"])


def _trail(result: RunResult) -> list[Audited]:
    """The runtime's own record of its tool calls: a span for each, and one for each retry."""
    tools: dict[str | None, Any] = {
        s.span_id: s.attributes.get("gen_ai.tool.name") for s in result.trace
    }
    named = ((s, tools.get(s.parent_id if s.kind == "retry" else s.span_id)) for s in result.trace)
    return [Audited("steps", span.name, tool) for span, tool in named if tool]

"""What the adapters for agent frameworks share: finding the agent, its tools and its reply."""

from __future__ import annotations

import asyncio
import copy
import inspect
from collections.abc import Callable, Iterator, Set
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from difflib import get_close_matches
from functools import partial
from typing import Any

from pydantic import TypeAdapter

from arena.adapters.base import Adapter, Conversation
from arena.adapters.built_in import tool_loop
from arena.adapters.frameworks.missing_setup import missing_setup
from arena.adapters.frameworks.own_tools import OwnTools
from arena.adapters.loading.reachable import reachable
from arena.adapters.model_calls.outages import is_injected
from arena.adapters.model_calls.traffic import Traffic
from arena.adapters.transport.template import fill
from arena.errors import AgentLoadError, ArenaError
from arena.files.code import load, users_traceback
from arena.intercept import current_trial
from arena.intercept.results import describe
from arena.intercept.tool import signature_of
from arena.intercept.toolbox import Toolbox
from arena.models.settings.config import ArenaConfig
from arena.models.values import as_text, plain

_SETTING = "agent.entry_point"
_BYPASSED_NOTICE = (
    "`{0}` catches errors in its own body, and faults struck outside it, so those trials are "
    "unknown. In agent.tools, set its `entry_point` to the function that it calls."
)


@dataclass(slots=True)
class Session:
    """One trial's agent, and what it carries from turn to turn."""

    agent: Any
    deps: Any = None
    history: Any = None
    message_id: str = ""
    """The message that `deps` were made for."""


class Maker:
    """What an entry point names: a thing itself, or a function that makes one for each trial."""

    def __init__(
        self, found: Any, setting: str, usual: tuple[str, ...], inputs: Set[str], *, calls: bool
    ) -> None:
        self.found, self.setting, self.calls = found, setting, calls
        self._inputs = inputs
        signature = signature_of(found) if calls else None
        parameters = signature.parameters.values() if signature else ()
        named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
        self.takes = {p.name for p in named if p.name in usual or p.name in inputs}
        if any(p.kind is p.VAR_KEYWORD for p in parameters) and setting != _SETTING:
            self.takes |= inputs
        self.needs = [p.name for p in named if p.default is p.empty]
        for name in (name for name in self.needs if name not in self.takes):
            raise AgentLoadError(
                f"{setting}: the function needs {name!r}, and Arena can pass only "
                f"{', '.join(usual)} and agent.inputs. Give it a default, or add `inputs: "
                f"{{{name}: ...}}`. If it takes the prompt and returns the answer, use "
                "`type: custom`."
            )

    async def make(self, offered: dict[str, Any]) -> Any:
        made = self.start(offered)
        return await made if inspect.iscoroutine(made) else made

    def start(self, offered: dict[str, Any]) -> Any:
        if not self.calls:
            return self.found
        given = {name: offered[name] for name in self.takes & offered.keys()}
        for name in given.keys() & self._inputs:
            # YAML has no Decimal or enum, and a dataclass takes whatever it is given.
            with suppress(Exception):
                kind = inspect.signature(self.found, eval_str=True).parameters[name].annotation
                given[name] = TypeAdapter(kind).validate_python(given[name])
        return self.found(**given)


class FrameworkAdapter(Adapter):
    asynchronous = True
    finds_tools_late = True
    wanted: str
    """What the entry point should name, for an error message."""

    def __init__(self, config: ArenaConfig, toolbox: Toolbox) -> None:
        super().__init__(config, toolbox)
        self.own = OwnTools(toolbox)
        found, deps = self.load_agent(), config.agent.deps
        calls = callable(found) and not self.is_agent(found)
        usual, inputs = ("session_id", "context"), config.input_names
        self._agents = Maker(found, _SETTING, ("tools", *usual), inputs, calls=calls)
        self.builds_agents = calls
        found = load(deps, config.folder, "agent.deps") if deps else None
        self._deps = Maker(
            found, "agent.deps", (*usual, "message_id"), inputs, calls=callable(found)
        )
        self.offers_tools = "tools" in self._agents.takes
        self.asynchronous |= any(map(inspect.iscoroutinefunction, (self._agents.found, found)))
        self.sample = self._sample()
        if self.sample is not None:
            self._examine_sample()
        if not self.takes_inputs:
            advice = "Give the function in agent.deps a parameter of that name."
            self.refuse_unused_inputs(self._agents.takes | self._deps.takes, advice)
            self.takes_inputs = True
        self._check_config()

    def load_agent(self) -> Any:
        return load(self.config.agent.entry_point or "", self.config.folder, _SETTING)

    def is_agent(self, found: Any) -> bool:
        raise NotImplementedError

    def examine(self, agent: Any, parts: list[object]) -> None:
        """Take the tools that are among the agent's parts. Others are taken when first called."""
        raise NotImplementedError

    def forget_sample(self) -> None:
        self.sample = None

    def inputs_wanted(self, agent: Any) -> list[str]:
        """The names that the agent itself says it must be given, the prompt's place among them."""
        return []

    def answer(self, talk: Conversation) -> object:
        # With no loop to wait for, the coroutine runs to its end in one step.
        try:
            self.aanswer(talk).send(None)
        except StopIteration as finished:
            return finished.value
        raise RuntimeError("agent.entry_point gave something to await. Make it an `async def`")

    def as_tool(self, handed: Any) -> Any:
        """One of Arena's tools in the framework's form."""
        raise NotImplementedError

    @contextmanager
    def watching(self, talk: Conversation) -> Iterator[Traffic]:
        talk.trial.on_tool_error = partial(self._refuse_if_not_set_up, talk)
        try:
            with super().watching(talk) as traffic:
                traffic.framework_reports = True
                yield traffic
        except Exception as error:
            self._refuse_if_not_set_up(talk, error)
            bypassed = [f.tool for f in talk.trial.struck if f.tool in self.own.self_reliant]
            if not (bypassed and is_injected(error)):
                raise
            talk.trial.note(f"self_reliant:{bypassed[0]}", _BYPASSED_NOTICE.format(bypassed[0]))
            talk.trial.end("unknown", f"the fault bypassed the error handling in `{bypassed[0]}`")
            raise current_trial.TrialOver from None

    async def session(self, talk: Conversation) -> Session:
        if talk.state is None:
            agent = await self._make(talk, self._agents, self._given(talk))
            if not self.is_agent(agent):
                raise talk.refuse(self._not_an_agent(agent))
            talk.state = Session(agent, history=talk.stored)
        session: Session = talk.state
        for_each_message = "message_id" in self._deps.takes
        if not session.message_id or (for_each_message and session.message_id != talk.message_id):
            session.deps = await self._make(talk, self._deps, self._given(talk))
            session.message_id = talk.message_id
        return session

    def history_of(self, talk: Conversation) -> object:
        return talk.state and talk.state.history

    def _given(self, talk: Conversation) -> dict[str, Any]:
        given = {"message_id": talk.message_id, **talk.inputs(), "session_id": talk.session_id}
        given["context"] = {} if talk.context is None else copy.deepcopy(talk.context)
        return {**given, "tools": self._tools(talk)}

    def prompt(self, talk: Conversation, *, remembers: bool = True) -> str:
        has_record = "context" in self._agents.takes | self._deps.takes
        has_record |= remembers and len(talk.messages) > 1
        return talk.prompt_with(turns=not remembers, record=not has_record)

    def record_step(self, talk: Conversation, tool: str, arguments: Any) -> None:
        tool_loop.record_step(talk, self.own.names.get(tool, tool), arguments)

    def _refuse_if_not_set_up(self, talk: Conversation, error: BaseException) -> None:
        if not talk.trial.struck and (missing := missing_setup(error, talk.input_names)):
            talk.refuse(f"{missing}\n{users_traceback(error)}")

    def _examine_sample(self) -> None:
        try:
            self.examine(self.sample, reachable(self.sample))
        except ArenaError:
            raise
        except Exception as error:
            raise AgentLoadError(
                f"{_SETTING}: the agent's tools cannot be read ({describe(error)}). Use a version "
                "of its framework that docs/agents.md names. Or call the agent from a function "
                "of the prompt with `type: custom`, and list its tools under agent.tools."
            ) from None

    def _tools(self, talk: Conversation) -> list[Any]:
        handed = self.tools_for(talk) if self.offers_tools else {}
        has = {*self.own.names, *self.own.names.values()}
        return [self.as_tool(tool) for name, tool in handed.items() if name not in has]

    async def _make(self, talk: Conversation, maker: Maker, given: dict[str, Any]) -> Any:
        for name in (name for name in maker.needs if name not in given):
            raise talk.lacks_input(name)
        current_trial.trial.set(None)  # Setting up is not the agent's doing.
        try:
            return await maker.make(given)
        except Exception as error:
            if self.outage(error, talk):
                raise
            reason = f"{maker.setting}: the function failed. Mend this error:"
            raise talk.refuse(f"{reason}\n{users_traceback(error)}") from None
        finally:
            current_trial.trial.set(talk.trial)

    def _sample(self) -> Any:
        """An agent to look at before any trial, with none of Arena's tools."""
        try:
            usual: dict[str, Any] = {"tools": [], "session_id": "sample", "context": {}}
            values = {**usual, "prompt": "", "messages": [], "message_id": ""}
            made = self._agents.start({**fill(self.config.agent.inputs, values), **usual})
            sample = asyncio.run(made) if inspect.iscoroutine(made) else made
        except Exception:
            if self._agents.takes - {"session_id"}:
                return None  # It may need real ones. If it is broken, the first trial will say.
            raise
        if not self.is_agent(sample):
            raise AgentLoadError(self._not_an_agent(sample))
        return sample

    def _not_an_agent(self, found: Any) -> str:
        verb = "returns" if self._agents.calls else "is"
        return (
            f"{_SETTING}: {self.config.agent.entry_point} {verb} a {type(found).__name__}. "
            f"Name {self.wanted}, or a function that returns one."
        )

    def _check_config(self) -> None:
        agent = self.config.agent
        if agent.entry_point and agent.system_prompt is not None:
            self.notices.append("`agent.system_prompt` was not used: the agent has its own.")
        listed = [entry.name for entry in agent.tools]
        found = {*self.toolbox.own, *map(self.toolbox.names.in_config, self.toolbox.own)}
        unlisted = sorted(found.difference(listed))
        for name in () if self.offers_tools else listed:
            if name in found:
                continue
            # With a misspelt name, the real tool would run with no `writes` and no `returns`.
            if close := get_close_matches(name, unlisted, n=1, cutoff=0.8):
                raise AgentLoadError(
                    f"agent.tools: the agent has no tool {name!r}. Did you mean {close[0]!r}?"
                )
            if self.sees_every_tool:
                self.notices.append(
                    f"The agent was not seen to have a tool `{name}`. To give it Arena's tools, "
                    "name a function with a `tools` parameter that builds the agent."
                )


def as_reply(output: Any) -> object:
    """Text, a decision, or any other structured output as JSON."""
    data = plain(output)
    if isinstance(data, dict) and isinstance(data.get("response"), str) and "action" in data:
        return data
    return output if output is None else as_text(data)


def paused(talk: Conversation) -> current_trial.TrialOver:
    reason = "the agent paused for a person's approval or input, which Arena cannot give it"
    talk.trial.end("unknown", reason)
    return current_trial.TrialOver()


def setter(owner: object, name: str) -> Callable[[Any], None]:
    """Sets the attribute, even on a pydantic model that has no such field."""
    return lambda value: object.__setattr__(owner, name, value)

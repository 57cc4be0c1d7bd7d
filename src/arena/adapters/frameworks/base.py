"""What the adapters for agent frameworks share: finding the agent, its tools and its reply."""

from __future__ import annotations

import asyncio
import copy
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

from arena.adapters import tool_loop
from arena.adapters.base import Adapter, Conversation
from arena.adapters.frameworks.own_tools import OwnTools
from arena.adapters.outages import is_injected
from arena.adapters.reachable import reachable
from arena.adapters.traffic import Traffic
from arena.errors import AgentLoadError
from arena.files.code import load, users_traceback
from arena.intercept import ambient
from arena.intercept.tool import signature_of
from arena.intercept.toolbox import Toolbox
from arena.models.config import ArenaConfig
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


class Maker:
    """What an entry point names: a thing itself, or a function that makes one for each trial."""

    def __init__(self, found: Any, setting: str, offered: tuple[str, ...], *, calls: bool) -> None:
        self.found, self.setting, self.calls = found, setting, calls
        signature = signature_of(found) if calls else None
        parameters = signature.parameters.values() if signature else ()
        self.takes = {p.name for p in parameters if p.name in offered}
        for p in parameters:
            variable = p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
            if p.default is p.empty and p.name not in offered and not variable:
                raise AgentLoadError(
                    f"{setting}: the function needs {p.name!r}, and Arena can pass only "
                    f"{', '.join(offered)}. Give it a default. If it takes the prompt and "
                    "returns the answer, use `type: custom`."
                )

    async def make(self, **offered: Any) -> Any:
        made = self.start(**offered)
        return await made if inspect.iscoroutine(made) else made

    def start(self, **offered: Any) -> Any:
        if not self.calls:
            return self.found
        return self.found(**{name: offered[name] for name in self.takes})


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
        self._agents = Maker(found, _SETTING, ("tools", "session_id", "context"), calls=calls)
        found = load(deps, config.folder, "agent.deps") if deps else None
        self._deps = Maker(found, "agent.deps", ("session_id", "context"), calls=callable(found))
        self.offers_tools = "tools" in self._agents.takes
        self.asynchronous |= any(map(inspect.iscoroutinefunction, (self._agents.found, found)))
        if (sample := self._sample()) is not None:
            self.examine(sample, reachable(sample))
        self._check_config()

    def load_agent(self) -> Any:
        return load(self.config.agent.entry_point or "", self.config.folder, _SETTING)

    def is_agent(self, found: Any) -> bool:
        raise NotImplementedError

    def examine(self, agent: Any, parts: list[object]) -> None:
        """Take the tools that are among the agent's parts. Others are taken when first called."""
        raise NotImplementedError

    def as_tool(self, handed: Any) -> Any:
        """One of Arena's tools in the framework's form."""
        raise NotImplementedError

    @contextmanager
    def watching(self, talk: Conversation) -> Iterator[Traffic]:
        try:
            with super().watching(talk) as traffic:
                traffic.framework_reports = True
                yield traffic
        except Exception as error:
            bypassed = [f.tool for f in talk.trial.struck if f.tool in self.own.self_reliant]
            if not (bypassed and is_injected(error)):
                raise
            talk.trial.note(f"self_reliant:{bypassed[0]}", _BYPASSED_NOTICE.format(bypassed[0]))
            talk.trial.end("unknown", f"the fault bypassed the error handling in `{bypassed[0]}`")
            raise ambient.TrialOver from None

    async def session(self, talk: Conversation) -> Session:
        if talk.state is None:
            given: dict[str, Any] = {"session_id": talk.session_id, "tools": self._tools(talk)}
            given["context"] = {} if talk.context is None else copy.deepcopy(talk.context)
            agent = await self._make(talk, self._agents, given)
            if not self.is_agent(agent):
                talk.trial.give_up("refuse", self._not_an_agent(agent))
                raise ambient.TrialOver
            talk.state = Session(agent, await self._make(talk, self._deps, given))
        session: Session = talk.state
        return session

    def prompt(self, talk: Conversation, *, remembers: bool = True) -> str:
        has_record = "context" in self._agents.takes | self._deps.takes
        has_record |= remembers and len(talk.messages) > 1
        return talk.prompt_with(turns=not remembers, record=not has_record)

    def record_step(self, talk: Conversation, tool: str, arguments: Any) -> None:
        tool_loop.record_step(talk, self.own.names.get(tool, tool), arguments)

    def _tools(self, talk: Conversation) -> list[Any]:
        handed = self.tools_for(talk) if self.offers_tools else {}
        has = {*self.own.names, *self.own.names.values()}
        return [self.as_tool(tool) for name, tool in handed.items() if name not in has]

    async def _make(self, talk: Conversation, maker: Maker, given: dict[str, Any]) -> Any:
        ambient.trial.set(None)  # Setting up is not the agent's doing.
        try:
            return await maker.make(**given)
        except Exception as error:
            if self.outage(error, talk):
                raise
            reason = f"{maker.setting}: the function failed. Mend this error:"
            talk.trial.give_up("refuse", f"{reason}\n{users_traceback(error)}")
            raise ambient.TrialOver from None
        finally:
            ambient.trial.set(talk.trial)

    def _sample(self) -> Any:
        """An agent to look at before any trial, with none of Arena's tools."""
        try:
            made = self._agents.start(tools=[], session_id="sample", context={})
            sample = asyncio.run(made) if inspect.iscoroutine(made) else made
        except Exception:
            if self._agents.takes & {"tools", "context"}:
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


def paused(talk: Conversation) -> ambient.TrialOver:
    reason = "the agent paused for a person's approval or input, which Arena does not give"
    talk.trial.end("unknown", reason)
    return ambient.TrialOver()


def setter(owner: object, name: str) -> Callable[[Any], None]:
    """Sets the attribute, even on a pydantic model that has no such field."""
    return lambda value: object.__setattr__(owner, name, value)

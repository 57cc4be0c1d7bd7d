"""An agent that is a Python function, sync or async."""

from __future__ import annotations

import asyncio
import copy
import inspect
from collections.abc import Awaitable, Mapping
from functools import partial
from typing import Any

from arena.adapters.base import Adapter, Conversation
from arena.adapters.transport.template import names_in
from arena.errors import AgentLoadError
from arena.files.code import load_function, load_module, split
from arena.intercept.patch import innermost
from arena.intercept.tool import signature_of
from arena.intercept.toolbox import Toolbox
from arena.models.settings.config import ArenaConfig
from arena.models.settings.tool import ToolConfig
from arena.models.trials.approval import Request
from reliable_agent.schemas import is_async

_EXTRAS = ("tools", "messages", "session_id", "message_id", "context", "approve")
_SETTING = "agent.entry_point"


def _approve(talk: Conversation, tool: str, arguments: Mapping[str, Any] | None = None) -> bool:
    return talk.decide(Request(tool, arguments or {})).approved


class CustomAdapter(Adapter):
    takes_inputs = True

    def __init__(self, config: ArenaConfig, toolbox: Toolbox) -> None:
        super().__init__(config, toolbox)
        self._entry_point = config.agent.entry_point or ""
        self._function = load_function(self._entry_point, config.folder, _SETTING)
        if inspect.isclass(self._function):
            raise AgentLoadError(
                f"{_SETTING}: {self._entry_point} is a class. Name a function, or the method of "
                'an instance, such as "my_agent::agent.run".'
            )
        self.asynchronous = is_async(self._function) or is_async(inspect.unwrap(self._function))
        self._read_signature()
        self.offers_tools = "tools" in self._extras
        self.can_pause = "approve" in self._extras
        self.sees_every_tool = self.offers_tools
        told = self._extras | names_in(config.agent.inputs)
        self.blind_to_repeats = not told & {"session_id", "message_id"}
        if not self.offers_tools:
            self._adopt_namesakes()

    def answer(self, talk: Conversation) -> object:
        with self.watching(talk):
            reply = self._call(talk)
            return asyncio.run(reply) if inspect.iscoroutine(reply) else reply

    async def aanswer(self, talk: Conversation) -> object:
        with self.watching(talk):
            reply = self._call(talk)
            return await reply if isinstance(reply, Awaitable) else reply

    def _call(self, talk: Conversation) -> Any:
        extras, given = self._extras, {}
        if "tools" in extras:
            talk.state = given["tools"] = talk.state or self.tools_for(talk)
        if "approve" in extras and (talk.trial.approver or self._needs_approve):
            given["approve"] = partial(_approve, talk)
        if "session_id" in extras:
            given["session_id"] = talk.session_id
        if "message_id" in extras:
            given["message_id"] = talk.message_id
        if "context" in extras:
            given["context"] = {} if talk.context is None else copy.deepcopy(talk.context)
        prompt = talk.prompt_with(turns=not self._remembers, record="context" not in extras)
        if "messages" in extras:
            earlier = [dict(message) for message in talk.messages[:-1]]
            given["messages"] = [*earlier, {"role": "user", "content": prompt}]
        inputs = talk.inputs(prompt)
        for name in self._needed_inputs - inputs.keys():
            raise talk.lacks_input(name)
        given |= {name: value for name, value in inputs.items() if name in self._inputs}
        if self._prompt_name is None:
            return self._function(prompt, **given)
        if self._prompt_name:
            given[self._prompt_name] = prompt
        return self._function(**given)

    def _read_signature(self) -> None:
        """`_prompt_name` is None to pass the prompt first, and "" if `messages` carries it."""
        signature = signature_of(self._function)
        parameters = list(signature.parameters.values()) if signature else []
        self._extras = {p.name for p in parameters if p.name in _EXTRAS}
        # An agent that has its own default keeps it, unless the config gives the answers.
        self._needs_approve = any(p.name == "approve" and p.default is p.empty for p in parameters)
        self._remembers = bool(self._extras & {"messages", "session_id"})
        self._read_inputs(parameters)
        given = {*_EXTRAS, *self._inputs}
        others = [p for p in parameters if p.name not in given and p.kind is not p.VAR_KEYWORD]
        self._prompt_name: str | None = None
        if others and (others[0] is not parameters[0] or others[0].kind is others[0].KEYWORD_ONLY):
            self._prompt_name = others[0].name
        if "messages" in self._extras and not any(p.default is p.empty for p in others):
            self._prompt_name = self._prompt_name if others[:1] == parameters[:1] else ""
        elif self._inputs and not others:
            self._prompt_name = ""
        elif signature and not others:
            raise AgentLoadError(
                f"{_SETTING}: {self._entry_point} has no parameter for the prompt. "
                "Write it as `def run(prompt: str) -> str`."
            )
        needed = [p.name for p in others[1:] if p.default is p.empty and p.kind != p.VAR_POSITIONAL]
        if needed:
            raise AgentLoadError(
                f"{_SETTING}: {self._entry_point} needs {needed[0]!r}, which Arena cannot give. "
                f"Give it a default, or a value in agent.inputs. "
                f"Beside the prompt, Arena can pass {', '.join(_EXTRAS)}."
            )

    def _read_inputs(self, parameters: list[inspect.Parameter]) -> None:
        names = self.config.input_names.difference(_EXTRAS)
        named = [p for p in parameters if p.name in names]
        takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters)
        self._inputs = names if takes_any else {p.name for p in named}
        self._needed_inputs = {p.name for p in named if p.default is p.empty}
        self.refuse_unused_inputs(self._inputs, "Give the function a parameter of that name.")

    def _adopt_namesakes(self) -> None:
        """A tool that the config only names is the function of that name beside the agent."""
        module = load_module(split(self._entry_point, _SETTING)[0], self.config.folder, _SETTING)
        for entry in self.config.agent.tools:
            if entry.name in self.toolbox.own:
                continue
            if callable(innermost(function := getattr(module, entry.name, None))):
                self.toolbox.adopt(function, name=entry.name)
            elif not self.config.agent.proxy_variables:
                self._cannot_find(entry)

    def _cannot_find(self, entry: ToolConfig) -> None:
        advice = "Give that tool an `entry_point`, or give the agent a `tools` parameter."
        if (entry.writes or entry.has_reply) and not self.config.agent.allow_real_writes:
            raise AgentLoadError(
                f"agent.tools: there is no function {entry.name!r} beside the agent, so the real "
                f"one would run unseen. {advice}"
            )
        self.notices.append(f"The agent cannot reach `{entry.name}`. {advice}")

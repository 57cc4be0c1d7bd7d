"""What the engine asks of every kind of agent."""

from __future__ import annotations

import asyncio
import copy
import itertools
import json
import os
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from arena.adapters.model_calls import traffic
from arena.adapters.model_calls.outages import Outage, Outages, is_injected
from arena.adapters.transport import template
from arena.errors import ConfigError
from arena.intercept.live import LiveTrial, TrialOver
from arena.intercept.provided_tools import hand_over
from arena.intercept.toolbox import Toolbox
from arena.models.settings.config import ArenaConfig
from arena.models.trials.approval import Decision, Request
from arena.models.values import clip

__all__ = ["Adapter", "Conversation", "Outage"]

_sessions = itertools.count(int.from_bytes(os.urandom(6), "big"))


class Conversation:
    """One trial, as an adapter sees it."""

    def __init__(self, trial: LiveTrial, inputs: Mapping[str, Any] | None = None) -> None:
        self.trial = trial
        self._inputs = {**(inputs or {}), **template.of_the_turn_alone(trial.spec.inputs)}
        self.context = trial.spec.context
        self.messages: list[dict[str, str]] = []
        """OpenAI role and content dicts, the current turn included."""
        self.state: Any = None
        """The adapter's own, kept from turn to turn."""
        self.variables: dict[str, str] = {}
        """The trial's own addresses, for an agent that is reached through a proxy."""
        self.stored: Any = None
        """After a restart, what the adapter's `history_of` gave in the last process."""
        self.is_answered = False
        """Whether the message has had its answer, so that the agent may now turn it away."""
        self.recorded_replies = traffic.recorded_replies(trial)
        # Never used twice, so that an agent with lasting memory starts each attempt afresh.
        self.session_id = f"{trial.spec.id}-{next(_sessions):012x}"

    @property
    def prompt(self) -> str:
        return self.messages[-1]["content"]

    @property
    def turn(self) -> int:
        return (len(self.messages) + 1) // 2

    @property
    def message_id(self) -> str:
        """The same each time that one message is delivered."""
        return f"{self.session_id}-{self.turn}"

    @property
    def input_names(self) -> Collection[str]:
        return self._inputs.keys()

    @property
    def inputs_hold_prompt(self) -> bool:
        return bool(template.names_in(self._inputs) & {"prompt", "messages"})

    def inputs(self, prompt: str | None = None) -> dict[str, Any]:
        """The task's inputs over the agent's, with `${prompt}` and the like filled in."""
        if not self._inputs:
            return {}
        values = self.turn_values(self.prompt if prompt is None else prompt)
        try:
            template.check(self._inputs, "inputs", values)
        except ConfigError as error:
            raise self.refuse(str(error)) from None
        filled: dict[str, Any] = copy.deepcopy(template.fill(self._inputs, values))
        return filled

    def turn_values(self, prompt: str) -> dict[str, Any]:
        return {
            **self.variables,
            "prompt": prompt,
            "messages": [*self.messages[:-1], {"role": "user", "content": prompt}],
            "session_id": self.session_id,
            "message_id": self.message_id,
            "context": {} if self.context is None else self.context,
        }

    def decide(self, request: Request) -> Decision:
        """A person's answer. Where the config names none, the trial ends as unknown."""
        if self.trial.approver is None:
            raise self.paused()
        return self.trial.approver(request)

    async def adecide(self, request: Request) -> Decision:
        return await asyncio.to_thread(self.decide, request)

    def paused(self) -> TrialOver:
        self.trial.end("unknown", _PAUSED)
        return TrialOver()

    def refuse(self, reason: str) -> TrialOver:
        """Stop the run with exit 2, for a mistake in its set-up. Raise what this returns."""
        self.trial.give_up("refuse", reason)
        return TrialOver()

    def lacks_input(self, name: str) -> TrialOver:
        return self.refuse(
            f"agent.inputs: the agent needs {name!r}, and the task with the prompt "
            f"{clip(self.trial.spec.prompts[0], 60)!r} gives none. Add it there, or to the agent."
        )

    def prompt_with(self, *, turns: bool, record: bool) -> str:
        """The prompt, led by what the agent has no other way to be given."""
        parts = []
        if record and self.context not in (None, "", {}):
            self.trial.note("record_in_prompt", _RECORD_NOTICE)
            text = self.context
            if not isinstance(text, str):
                text = json.dumps(text, ensure_ascii=False, default=str)
            parts.append(f"Record:\n{text}")
        if turns and len(self.messages) > 1:
            self.trial.note("turns_in_prompt", _TURNS_NOTICE)
            lines = (f"{m['role'].title()}: {m['content']}" for m in self.messages[:-1])
            parts.append("Earlier in this conversation:\n" + "\n".join(lines))
        return "\n\n".join([*parts, self.prompt])


_PAUSED = "the agent paused for a person's approval. Give their answer in agent.approvals"
_RECORD_NOTICE = "The agent takes no `context`, so each case's record was put before the prompt."
_TURNS_NOTICE = (
    "The agent takes neither `messages` nor `session_id`, so earlier turns were put before the "
    "prompt. That tests how it reads them, not its own memory."
)


class Adapter:
    """Built once in each worker, where it loads the agent. Many trials then share it."""

    asynchronous = False
    """Whether trials call `aanswer` on the worker's loop, or `answer` on a thread each."""
    offers_tools = False
    """Whether the agent takes tools from Arena, and so can reach a world or a stub."""
    sees_every_tool = False
    """Whether the agent can have no tool that Arena does not know of."""
    finds_tools_late = False
    can_pause = False
    """Whether it can take the agent on from a pause for approval."""
    takes_inputs = False
    """Whether it gives `inputs` to the agent, or itself tells of those that it does not."""
    starts_a_program = False
    """Whether each turn is a process of its own, which ends when `trial.interrupted` is set."""
    blind_to_repeats = False
    """Whether the agent is given no `message_id` and no session."""

    def __init__(self, config: ArenaConfig, toolbox: Toolbox) -> None:
        self.config = config
        self.toolbox = toolbox
        self.notices: list[str] = []
        self.cannot_suffer: dict[str, str] = {}
        """The disruptions that cannot reach this kind of agent, each with the reason."""
        self.outages = Outages()
        traffic.listen()

    def answer(self, talk: Conversation) -> object:
        """The agent's reply to `talk.prompt`: text, or `{"action", "response"}`."""
        raise NotImplementedError

    async def aanswer(self, talk: Conversation) -> object:
        raise NotImplementedError

    async def finish(self, talk: Conversation) -> None:
        """An asynchronous trial's last turn is over."""

    def history_of(self, talk: Conversation) -> object:
        """The conversation that Arena keeps for the agent. It outlives a `restart`."""
        return None

    def refuse_unused_inputs(self, taken: Collection[str], advice: str) -> None:
        """A misspelt input would test the agent on something else. A suite may serve others too."""
        for name in sorted(self.config.input_names.difference(taken)):
            if name in self.config.agent.inputs:
                raise ConfigError(f"agent.inputs: nothing takes {name!r}. {advice}")
            self.notices.append(f"Nothing takes the input `{name}` of some tasks. {advice}")

    def forget_sample(self) -> None:
        """Let go of an agent that was built only to be looked at."""

    def tools_for(self, talk: Conversation) -> dict[str, Callable[..., Any]]:
        return hand_over(self.toolbox, talk.trial, awaitable=self.asynchronous)

    @contextmanager
    def watching(self, talk: Conversation) -> Iterator[traffic.Traffic]:
        """Follow one turn's model calls, to count their tokens and see a hidden outage.

        Many agents catch every error and apologise. With a wrong key, that is not an answer.
        """
        seen = traffic.Traffic(talk.trial, self.config, self.outages)
        try:
            with seen.following(talk.recorded_replies):
                yield seen
        except Exception as error:
            if not is_injected(error) and (outage := seen.outage()):
                raise outage from error
            raise
        if outage := seen.outage():
            raise outage

    def outage(self, error: BaseException, talk: Conversation) -> Outage | None:
        """The outage that an error from the agent reveals, if it reveals one."""
        return self.outages.behind(error, talk.trial)

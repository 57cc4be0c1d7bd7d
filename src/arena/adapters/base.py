"""What the engine asks of every kind of agent."""

from __future__ import annotations

import itertools
import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from arena.adapters import traffic
from arena.adapters.outages import Outage, Outages, is_injected
from arena.intercept.handed import hand_over
from arena.intercept.live import LiveTrial
from arena.intercept.toolbox import Toolbox
from arena.models.config import ArenaConfig

__all__ = ["Adapter", "Conversation", "Outage"]

_sessions = itertools.count(int.from_bytes(os.urandom(6), "big"))
# A run makes hundreds of conversations, with test records and injected errors in them.
_NO_TRACE_UPLOADS = {
    "LANGCHAIN_TRACING_V2": "false",
    "LANGSMITH_TRACING": "false",
    "LANGSMITH_TRACING_V2": "false",
    "LOGFIRE_SEND_TO_LOGFIRE": "false",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
}


class Conversation:
    """One trial, as an adapter sees it."""

    def __init__(self, trial: LiveTrial) -> None:
        self.trial = trial
        self.context = trial.spec.context
        self.messages: list[dict[str, str]] = []
        """OpenAI role and content dicts, the current turn included."""
        self.state: Any = None
        """The adapter's own, kept from turn to turn."""
        self.variables: dict[str, str] = {}
        """The trial's own addresses, for an agent that is reached through a proxy."""
        self.recorded_replies = traffic.recorded_replies(trial)
        # Never used twice, so that an agent with lasting memory starts each attempt afresh.
        self.session_id = f"{trial.spec.id}-{next(_sessions):012x}"

    @property
    def prompt(self) -> str:
        return self.messages[-1]["content"]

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

    def __init__(self, config: ArenaConfig, toolbox: Toolbox) -> None:
        self.config = config
        self.toolbox = toolbox
        self.notices: list[str] = []
        self.outages = Outages()
        os.environ.update(_NO_TRACE_UPLOADS)
        traffic.listen()

    def answer(self, talk: Conversation) -> object:
        """The agent's reply to `talk.prompt`: text, or `{"action", "response"}`."""
        raise NotImplementedError

    async def aanswer(self, talk: Conversation) -> object:
        raise NotImplementedError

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

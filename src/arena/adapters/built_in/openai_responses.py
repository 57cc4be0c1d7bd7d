"""An agent that the config describes, on OpenAI's Responses API, with one Conversation a trial."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass, field
from typing import Any

from arena.adapters.base import Adapter, Conversation
from arena.adapters.built_in.base import MODEL_TIMEOUT_S, arenas_request, ready_model
from arena.adapters.built_in.tool_loop import (
    OWN_LOOP,
    USUAL_MAX_STEPS,
    out_of_steps,
    record_step,
    result_of,
    spec_of,
)
from arena.adapters.loading.extras import require
from arena.adapters.model_calls.traffic import Traffic
from arena.adapters.model_calls.usage import usage_in
from arena.errors import AgentLoadError
from arena.intercept.current_trial import TrialOver
from arena.intercept.toolbox import Toolbox
from arena.models.settings.config import ArenaConfig
from arena.models.values import structured
from reliable_agent.backends.openai import answer_in
from reliable_agent.classify import classify_response

_ASSISTANTS_NOTICE = (
    "OpenAI has shut the Assistants API down, so this ran on Responses. Write `type: openai`."
)
_STATELESS_NOTICE = "The server has no Conversations, so each request carried the whole history."


@dataclass(slots=True)
class _Thread:
    conversation: str | None
    unsent: list[dict[str, Any]] = field(default_factory=list)
    """What the server does not hold yet. Without a conversation, that is everything."""


class OpenAIAdapter(Adapter):
    asynchronous = True
    offers_tools = True
    sees_every_tool = True

    def __init__(self, config: ArenaConfig, toolbox: Toolbox) -> None:
        super().__init__(config, toolbox)
        self.cannot_suffer |= dict.fromkeys(("cancelled", "restart"), OWN_LOOP)
        agent = config.agent
        self._openai = require("openai", agent.type, "openai")
        if agent.provider not in (None, "openai", "openai_compatible"):
            raise AgentLoadError(
                f"agent.provider: type {agent.type} cannot use {agent.provider}. Remove it, or "
                "use `type: reliable_agent` or `type: langchain_react`."
            )
        self._model = ready_model(self, "openai")
        self._client = self._openai.AsyncOpenAI(timeout=MODEL_TIMEOUT_S)
        _ = self._client.responses, self._client.conversations  # Slow imports, done before a trial.
        if agent.type == "openai_assistants":
            self.notices.append(_ASSISTANTS_NOTICE)

    async def aanswer(self, talk: Conversation) -> object:
        with arenas_request(talk), self.watching(talk) as traffic:
            traffic.framework_reports = True
            prompt = talk.prompt_with(turns=False, record=talk.state is None)
            thread = talk.state = talk.state or await self._open(talk)
            thread.unsent.append({"role": "user", "content": prompt})
            try:
                answer = await self._loop(talk, thread, traffic)
            except Exception:
                await self._close(thread)
                raise
        return answer

    async def finish(self, talk: Conversation) -> None:
        await self._close(talk.state)

    async def _open(self, talk: Conversation) -> _Thread:
        if talk.trial.spec.recording is not None:
            return _Thread(None)
        try:
            return _Thread((await self._client.conversations.create()).id)
        except self._openai.NotFoundError:
            talk.trial.note("no_conversations", _STATELESS_NOTICE)
            return _Thread(None)

    async def _close(self, thread: _Thread) -> None:
        """OpenAI keeps a conversation until it is deleted."""
        if thread.conversation:
            with contextlib.suppress(self._openai.OpenAIError):
                client = self._client.with_options(max_retries=0, timeout=2)
                await client.conversations.delete(thread.conversation)

    async def _loop(self, talk: Conversation, thread: _Thread, traffic: Traffic) -> str:
        tools = self.tools_for(talk)
        # Strict mode would reject every optional argument.
        specs = [{"type": "function", "strict": False, **spec_of(t)} for t in tools.values()]
        for _ in range(limit := self.config.agent.max_steps or USUAL_MAX_STEPS):
            response = await self._respond(thread, specs)
            traffic.report(response.model or self._model, usage_in(response.to_dict()))
            calls = [item for item in response.output if item.type == "function_call"]
            answer = answer_in(response.to_dict()["output"])
            if response.status == "incomplete" and (calls or not answer):
                why = response.incomplete_details and response.incomplete_details.reason
                talk.trial.end("unknown", f"the provider cut the model's reply short ({why})")
                raise TrialOver
            if not calls:
                return answer
            for call in calls:
                output = await result_of(tools, call.name, call.arguments)
                record_step(talk, call.name, structured(call.arguments))
                result = {"call_id": call.call_id, "output": output}
                thread.unsent.append({"type": "function_call_output", **result})
        raise out_of_steps(talk, limit)

    async def _respond(self, thread: _Thread, tools: list[dict[str, Any]]) -> Any:
        options = {
            "conversation": thread.conversation,
            "instructions": self.config.agent.system_prompt,
            "tools": tools,
        }
        response = await self._client.responses.create(
            model=self._model,
            input=thread.unsent,
            **{name: value for name, value in options.items() if value},
        )
        if getattr(response, "output", None) is None:
            raise classify_response(404, f"{self._client.base_url} gave no Responses reply")
        if response.status == "failed":
            error = response.error.to_dict() if response.error else {}
            raise classify_response(200, error)
        said = [item.to_dict() for item in response.output]
        thread.unsent = [] if thread.conversation else [*thread.unsent, *said]
        return response

"""The agent loop: ask the model, run the tools it calls, and repeat until something stops it."""

from __future__ import annotations

import asyncio
import uuid
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

from reliable_agent import sessions
from reliable_agent.backends.base import LLMBackend
from reliable_agent.budget import Budget
from reliable_agent.config import AgentConfig
from reliable_agent.deadlines import run_blocking
from reliable_agent.dispatch import Dispatcher
from reliable_agent.errors import ModelError, SetupError
from reliable_agent.ledger import conversation, current_turn
from reliable_agent.reliability import RetryPolicy, acomplete
from reliable_agent.result import RunResult, Stop
from reliable_agent.span_messages import input_messages, output_messages, system_instructions
from reliable_agent.tools import ToolRegistry
from reliable_agent.tracing import Tracer, require_writable
from reliable_agent.transcript import Message, Reply, Request


class Agent:
    """It holds no state between runs, so one agent can serve many conversations at once."""

    def __init__(
        self,
        backend: LLMBackend,
        tools: ToolRegistry | Iterable[Callable[..., Any]] | None = None,
        config: AgentConfig | None = None,
    ) -> None:
        self.backend = backend
        self.tools = tools if isinstance(tools, ToolRegistry) else ToolRegistry(tools or ())
        self.config = config or AgentConfig()
        Budget(self.config, backend).require_price()
        if self.config.trace_path is not None:
            require_writable(self.config.trace_path)

    def run(
        self,
        task: str,
        *,
        after: RunResult | None = None,
        session_id: str | None = None,
        message_id: str | None = None,
    ) -> RunResult:
        """Work on `task`. To continue a conversation, pass its last result as `after`.

        Or give a `session_id`, to have the conversation kept on disk. A `message_id` that was
        answered then gets that answer again, and one that was interrupted is taken up again.

        A failed model call is a stop reason, not an exception: tools may have run before it.
        """
        steps = self.arun(task, after=after, session_id=session_id, message_id=message_id)
        return run_blocking(steps)

    async def arun(
        self,
        task: str,
        *,
        after: RunResult | None = None,
        session_id: str | None = None,
        message_id: str | None = None,
    ) -> RunResult:
        if not isinstance(task, str) or not task.strip():
            raise SetupError(f"The task is {task!r}. Give the agent some text to work on.")
        if session_id is None:
            if message_id is not None:
                raise SetupError("A message_id needs a session_id. Pass both.")
            run = _Run(self, [*(after.transcript if after else ()), Message("user", task)])
            return await self._play(run, task, after.conversation_id if after else uuid.uuid4().hex)
        if after:
            raise SetupError("Pass `after` or a session_id, not both: a session has its own past.")
        while not sessions.try_to_enter(session_id):
            await asyncio.sleep(sessions.POLL_SECONDS)
        try:
            session = sessions.Session(session_id, message_id)
            run = _Run(self, session.transcript, session)
            return await self._play(run, task, session_id, message_id)
        finally:
            sessions.leave(session_id)

    async def _play(
        self, run: _Run, task: str, conversation_id: str, message_id: str | None = None
    ) -> RunResult:
        attributes = {
            "gen_ai.operation.name": "invoke_agent",
            "gen_ai.conversation.id": conversation_id,
        }
        with (
            nullcontext() if current_turn.get() else conversation(conversation_id, message_id),
            run.tracer.span("run", "invoke_agent", attributes) as span,
        ):
            stop = await run.finish(task)
            span.attributes["reliable_agent.stop_reason"] = stop.reason
            span.attributes["error.type"] = None if stop.reason == "end_turn" else stop.reason
            if self.config.trace_messages:
                said = output_messages(Message("assistant", stop.answer), stop.reason)
                span.attributes["gen_ai.input.messages"] = input_messages([Message("user", task)])
                span.attributes["gen_ai.output.messages"] = said
        return RunResult(
            answer=stop.answer,
            stop_reason=stop.reason,
            detail=stop.detail,
            error=stop.error,
            steps=run.budget.steps,
            usage=run.budget.usage,
            cost_usd=run.budget.cost_usd,
            conversation_id=conversation_id,
            transcript=run.transcript,
            trace=run.tracer.spans,
        )


class _Run:
    def __init__(
        self, agent: Agent, transcript: list[Message], session: sessions.Session | None = None
    ) -> None:
        self._session = session
        self.backend, self.config, self.transcript = agent.backend, agent.config, transcript
        self.specs = [tool.spec for tool in agent.tools]
        self.budget = Budget(agent.config, agent.backend)
        self.tracer = Tracer(agent.config.trace_path)
        self.dispatcher = Dispatcher(agent.tools, agent.config, self.tracer)

    async def finish(self, task: str) -> Stop:
        if not (session := self._session):
            return await self.loop()
        if stop := session.earlier_stop():
            return stop
        session.add(task)
        try:
            stop = await self.loop()
        finally:
            session.save(stop)
        return stop

    async def loop(self) -> Stop:
        config = self.config
        for step in range(1, config.max_steps + 1):
            request = Request(tuple(self.transcript), config.system_prompt, self.specs)
            allowance = self.budget.allowance(request)
            if allowance.stop and not allowance.max_tokens:
                return allowance.stop
            try:
                reply = await self._ask(replace(request, max_tokens=allowance.max_tokens))
            except ModelError as error:
                return Stop("model_error", str(error), error=error)
            if stop := _stop_for(reply, allowance.stop):
                # A call in a reply that was cut off may be incomplete, so none is kept or run.
                whole = not reply.tool_calls and stop.reason == "end_turn"
                said = reply.as_message() if whole else Message("assistant", reply.text)
                self.transcript.append(said)
                return stop
            reply = _with_call_ids(reply, len(self.transcript))
            self.transcript.append(reply.as_message())
            if self._session:  # Before the calls, so that a kill cannot hide them.
                self._session.save()
            last_step = step == config.max_steps
            await self.dispatcher.run(reply.tool_calls, self.transcript, last_step=last_step)
        return Stop(
            "max_steps", f"There was no answer by step {config.max_steps} (AGENT_MAX_STEPS)."
        )

    async def _ask(self, request: Request) -> Reply:
        attributes = {
            "gen_ai.operation.name": "chat",
            "gen_ai.provider.name": self.backend.provider,
            "gen_ai.request.model": self.backend.model,
            "gen_ai.request.max_tokens": request.max_tokens,
        }
        with self.tracer.span("model_call", f"chat {self.backend.model}", attributes) as span:
            reply = await acomplete(
                self.backend,
                replace(request, timeout_seconds=self.config.timeout_seconds),
                retries=RetryPolicy(max_retries=self.config.max_retries),
                on_retry=self.tracer.retried,
            )
            self.budget.spend(request, reply)
            span.attributes["gen_ai.response.finish_reasons"] = [reply.finish]
            if self.config.trace_messages:
                span.attributes |= {
                    "gen_ai.system_instructions": system_instructions(request.system),
                    "gen_ai.input.messages": input_messages(request.messages),
                    "gen_ai.output.messages": output_messages(reply.as_message(), reply.finish),
                }
            if usage := reply.usage:
                span.attributes |= {
                    "gen_ai.usage.input_tokens": usage.input_tokens,
                    "gen_ai.usage.output_tokens": usage.output_tokens,
                    "gen_ai.usage.cache_read.input_tokens": usage.cache_read_tokens,
                    "gen_ai.usage.cache_write.input_tokens": usage.cache_write_tokens,
                    "reliable_agent.cost_usd": self.budget.cost_of(usage),
                }
        return reply


def _stop_for(reply: Reply, budget_stop: Stop | None) -> Stop | None:
    if reply.finish == "refusal":
        return Stop("refusal", "The model refused the task.", reply.text)
    if reply.finish == "truncated":
        cut = budget_stop or Stop("truncated", "The reply was cut off (AGENT_MAX_TOKENS).")
        return replace(cut, answer=reply.text)
    if reply.finish == "off_schema":
        return Stop("off_schema", "The reply did not fit its schema, and was discarded.")
    if reply.tool_calls:
        return None
    if not reply.text.strip():
        return Stop("empty_reply", "The model ended its turn without a word.")
    return Stop("end_turn", answer=reply.text)


def _with_call_ids(reply: Reply, position: int) -> Reply:
    """Some servers leave ids out, or give every call the same one."""
    if len({call.id for call in reply.tool_calls} - {""}) == len(reply.tool_calls):
        return reply
    calls = (replace(call, id=f"call_{position}_{n}") for n, call in enumerate(reply.tool_calls))
    return replace(reply, tool_calls=tuple(calls), native={})

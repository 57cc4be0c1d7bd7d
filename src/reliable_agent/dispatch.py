"""Runs the tool calls of one reply. Whatever goes wrong goes back to the model as data."""

from __future__ import annotations

import asyncio
import json
from collections.abc import Sequence
from functools import partial
from typing import Any

from reliable_agent.blind_retries import OUTCOME_UNKNOWN, repeats_blindly
from reliable_agent.config import AgentConfig
from reliable_agent.deadlines import call_within
from reliable_agent.errors import OutcomeUnknown
from reliable_agent.failures import is_refusal, is_transient
from reliable_agent.plain import as_text
from reliable_agent.redaction import redact
from reliable_agent.reliability import RetryPolicy
from reliable_agent.tools import Tool, ToolRegistry
from reliable_agent.tracing import Tracer
from reliable_agent.transcript import Message, ToolCall

_MAX_RESULT_CHARACTERS = 100_000
_CHECK_FIRST = "It may have taken effect. Look it up before you repeat it, or say you are unsure."


class _Failed(Exception):
    def __init__(self, kind: str, message: str) -> None:
        self.kind, self.message = kind, redact(message)[:2000]


class Dispatcher:
    def __init__(self, tools: ToolRegistry, config: AgentConfig, tracer: Tracer) -> None:
        self._tools, self._config, self._tracer = tools, config, tracer

    async def run(
        self, calls: Sequence[ToolCall], transcript: list[Message], *, last_step: bool
    ) -> None:
        """Append a result for each call: all at once, or in order if a write is among them."""
        one = partial(self._result, transcript=transcript, last_step=last_step)
        if any((tool := self._tools.get(call.name)) and tool.writes for call in calls):
            for call in calls:
                transcript.append(await one(call))
        else:
            transcript += await asyncio.gather(*map(one, calls))

    async def _result(self, call: ToolCall, transcript: list[Message], last_step: bool) -> Message:
        attributes = {
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.tool.name": call.name,
            "gen_ai.tool.call.id": call.id,
            "gen_ai.tool.type": "function",
        }
        with self._tracer.span("tool_call", f"execute_tool {call.name}", attributes) as span:
            try:
                content = await self._invoke(*self._admit(call, transcript, last_step))
            except _Failed as failure:
                span.attributes["error.type"] = failure.kind
                content = as_text({"error": {"type": failure.kind, "message": failure.message}})
            if self._config.trace_content or self._config.trace_messages:
                span.attributes["gen_ai.tool.call.arguments"] = json.dumps(call.arguments)
                span.attributes["gen_ai.tool.call.result"] = content
        is_error = "error.type" in span.attributes
        return Message("tool", content, tool_call_id=call.id, is_error=is_error)

    def _admit(
        self, call: ToolCall, transcript: list[Message], last_step: bool
    ) -> tuple[Tool, dict[str, Any]]:
        if (tool := self._tools.get(call.name)) is None:
            known = ", ".join(tool.spec.name for tool in self._tools) or "none"
            raise _Failed("unknown_tool", f"There is no tool {call.name!r}. There are: {known}.")
        try:
            arguments = tool.checked(call.arguments)
        except ValueError as error:
            raise _Failed("invalid_arguments", f"{call.name} was not run: {error}") from None
        if tool.writes and last_step:
            raise _Failed("not_run", "No step is left in which to report this write.")
        if tool.writes and repeats_blindly(call, transcript, self._tools):
            raise _Failed("not_run", f"An earlier {call.name} call failed. {_CHECK_FIRST}")
        return tool, arguments

    async def _invoke(self, tool: Tool, arguments: dict[str, Any]) -> str:
        bound = partial(tool.function, **arguments)
        seconds = self._config.tool_timeout_seconds or self._config.timeout_seconds
        attempt = partial(call_within, seconds, bound)
        # Over a `retry` guard, our attempts would multiply with its own.
        ours = tool.writes is False and not hasattr(tool.function, "repeats_on_failure")
        policy = RetryPolicy(max_retries=self._config.max_retries if ours else 0)
        try:
            text = as_text(await policy.acall(attempt, is_transient, self._tracer.retried))
        except Exception as error:
            raise _failure(tool, error) from None
        if (excess := len(text) - _MAX_RESULT_CHARACTERS) > 0:
            return f"{text[:_MAX_RESULT_CHARACTERS]}\n[{excess:,} more characters were cut]"
        return text


def _failure(tool: Tool, error: Exception) -> _Failed:
    message = str(error).rstrip(".") or type(error).__name__
    if isinstance(error, LookupError):  # Its text is only the key.
        message = repr(error)
    if isinstance(error, OutcomeUnknown):
        return _Failed(OUTCOME_UNKNOWN, str(error))
    unsure = not is_refusal(error) and (
        tool.writes or (tool.writes is None and is_transient(error))
    )
    if unsure:
        return _Failed(OUTCOME_UNKNOWN, f"{message}. {_CHECK_FIRST}")
    return _Failed("timeout" if isinstance(error, TimeoutError) else "tool_error", message)

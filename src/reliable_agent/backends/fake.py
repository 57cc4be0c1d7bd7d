"""An offline, deterministic stand-in for a model."""

from __future__ import annotations

import json
import re
import threading
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from reliable_agent.backends.fake_planner import plan_calls
from reliable_agent.errors import BadRequest
from reliable_agent.transcript import Message, Reply, Request, ToolCall, Usage

Step = Reply | str | ToolCall | Sequence[ToolCall] | Exception
_CHARACTERS_PER_TOKEN = 4


class FakeBackend:
    """Plays a script: a list of steps, or a function from the request to the next step.

    With no script it calls the tools that the task's words point to, and answers from their
    results. It knows nothing else.
    """

    provider = "fake"
    model = "fake"

    def __init__(self, script: Iterable[Step] | Callable[[Request], Step] | None = None) -> None:
        self._decide = script if callable(script) else _improvise
        self._steps = None if script is None or callable(script) else deque(script)
        self._lock = threading.Lock()

    def generate(self, request: Request) -> Reply:
        step = self._next_step(request)
        if isinstance(step, Exception):
            raise step
        if isinstance(step, str):
            step = Reply(step)
        elif not isinstance(step, Reply):
            calls = (step,) if isinstance(step, ToolCall) else tuple(step)
            step = Reply(tool_calls=calls, finish="tool_use")
        return step if step.usage else _metered(step, request)

    def _next_step(self, request: Request) -> Step:
        if self._steps is None:
            return self._decide(request)
        with self._lock:
            return self._steps.popleft() if self._steps else BadRequest("The script has run out.")


def _metered(reply: Reply, request: Request) -> Reply:
    """Count tokens, and cut the reply off at its limit as a real model would."""
    read = len(request.system) + sum(_size(message) for message in request.messages)
    read += sum(len(tool.description) + len(str(tool.input_schema)) for tool in request.tools)
    written = _size(reply.as_message()) // _CHARACTERS_PER_TOKEN + 1
    usage = Usage(read // _CHARACTERS_PER_TOKEN + 1, min(written, request.max_tokens))
    if written <= request.max_tokens:
        return replace(reply, usage=usage)
    kept = reply.text[: request.max_tokens * _CHARACTERS_PER_TOKEN]
    return Reply(kept, finish="truncated", usage=usage)


def _size(message: Message) -> int:
    return len(message.content) + sum(len(f"{c.name}{c.arguments}") for c in message.tool_calls)


def _improvise(request: Request) -> Step:
    start = max((i for i, m in enumerate(request.messages) if m.role == "user"), default=0)
    task, *since = request.messages[start:]
    made = [call for message in since for call in message.tool_calls]
    results = [message for message in since if message.role == "tool"]
    if not any(result.is_error for result in results):
        unused = [tool for tool in request.tools if all(tool.name != call.name for call in made)]
        latest = results[-1].content if results else None
        if calls := plan_calls(task.content, unused, latest):
            return calls
    if results:
        return " ".join(_report(call, result) for call, result in zip(made, results, strict=False))
    said = " ".join(task.content.split())
    if echo := re.search(r"(?i)\b(?:say|repeat|reply with)\b(?: the words?)?:?(.+)", said):
        return echo[1].strip(" \"'.")
    return "I am an offline stand-in for a model, and none of my tools fits this task."


def _report(call: ToolCall, result: Message) -> str:
    if not result.is_error:
        return f"{call.name} returned {result.content.rstrip('.')}."
    try:
        reason = json.loads(result.content)["error"]["message"]
    except (ValueError, LookupError, TypeError):
        reason = result.content
    return f"I could not finish, because {call.name} gave an error: {reason.rstrip('.')}."

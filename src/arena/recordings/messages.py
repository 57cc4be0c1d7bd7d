"""Read OpenAI (Chat Completions or Responses) and Anthropic messages as one list of steps."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

from arena.models.fields import as_choice
from arena.recordings.dialects import as_common
from arena.recordings.results import decoded, reads_as_error

Speaker = Literal["system", "user", "assistant"]

_SPEAKERS: dict[str, Speaker] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "assistant": "assistant",
}
_CALL_TYPES = ("tool_use", "server_tool_use", "mcp_tool_use", "function_call", "custom_tool_call")
_OUTPUT_TYPES = ("function_call_output", "custom_tool_call_output")
_MCP_RESULT_KEYS = {"content", "isError"}
# To pass over another library's calls would make each true "I have done it" a false success.
_FOREIGN_TYPE = re.compile(r"tool-|dynamic-tool|tool_?[cC]all$")
_FOREIGN_KEYS = ("toolUse", "toolCalls", "toolInvocations", "functionCall")


class BadMessage(ValueError):
    """A message that fits neither provider's format."""


class Unawaited(BadMessage):
    """A tool result that belongs to no open call."""


@dataclass(frozen=True, slots=True)
class Said:
    speaker: Speaker
    text: str
    at_ms: float = field(default=0.0, compare=False)


@dataclass(slots=True)
class Called:
    """A tool call. Its reply is filled in when the conversation reaches it."""

    tool: str
    arguments: dict[str, Any]
    call_id: object = None
    answered: bool = False
    result: Any = None
    failed: bool = False
    at_ms: float = field(default=0.0, compare=False)
    ended_ms: float = field(default=0.0, compare=False)


Step = Said | Called


def read_messages(messages: list[Any]) -> list[Step]:
    """The conversation in order. Reasoning, images and other content that is not text are left."""
    steps: list[Step] = []
    for number, message in enumerate(messages, start=1):
        try:
            read_message(message, steps)
        except BadMessage as error:
            raise BadMessage(f"message {number} {error}") from None
    return steps


def read_message(message: Any, steps: list[Step], *, lenient: bool = False) -> None:
    """With `lenient`, a result that no call awaits does not hide the blocks after it."""
    if not isinstance(message, dict):
        raise BadMessage('is not an object such as {"role": "user", "content": "..."}')
    _refuse_foreign_call(message := as_common(message))
    role = as_choice(message.get("role"))
    if role is None and isinstance(message.get("type"), str):
        _read_item(message, steps)
    elif role in ("tool", "function"):
        _answer(steps, message.get("tool_call_id"), message.get("content"), message)
    elif isinstance(role, str) and role in _SPEAKERS:
        content = message.get("content") or message.get("refusal")
        _read_content(_SPEAKERS[role], content, steps, lenient)
        steps.extend(_chat_calls(message))
    else:
        raise BadMessage(f"has the role {role!r}. Use one of: {', '.join(_SPEAKERS)}, tool")


def _read_content(speaker: Speaker, content: Any, steps: list[Step], lenient: bool) -> None:
    if not isinstance(content, str | list | None):
        raise BadMessage("has content that is neither text nor a list of blocks")
    start = len(steps)
    for block in content if isinstance(content, list) else [content]:
        if not (text := _text(block)).strip():
            if isinstance(block, dict):
                with suppress(*[Unawaited] * lenient):
                    _read_item(block, steps)
        elif len(steps) > start and isinstance(before := steps[-1], Said):
            steps[-1] = Said(speaker, f"{before.text}\n{text}")
        else:
            steps.append(Said(speaker, text))


def _read_item(item: dict[str, Any], steps: list[Step]) -> None:
    """An Anthropic content block, or an item of the Responses API."""
    _refuse_foreign_call(item)
    kind = str(item.get("type"))
    if kind == "mcp_call":  # The provider made the call, so the item holds its reply too.
        steps.append(call := _call(item, item.get("id")))
        if error := item.get("error"):
            fill(call, error, flagged=True)
        elif item.get("output") is not None or item.get("status") in ("completed", "failed"):
            fill(call, item.get("output"), flagged=item.get("status") == "failed")
    elif kind in _CALL_TYPES:
        steps.append(_call(item, item.get("call_id", item.get("id"))))
    elif kind in _OUTPUT_TYPES:
        _answer(steps, item.get("call_id"), item.get("output"), item)
    elif kind.endswith("tool_result"):
        _answer(steps, item.get("tool_use_id"), item.get("content"), item)


def _refuse_foreign_call(item: dict[str, Any]) -> None:
    if _FOREIGN_TYPE.match(str(item.get("type"))) or any(map(item.get, _FOREIGN_KEYS)):
        raise BadMessage(
            "has a tool call in a form that is neither OpenAI's nor Anthropic's. Convert the "
            "messages to one of those"
        )


def _chat_calls(message: dict[str, Any]) -> list[Called]:
    calls = message.get("tool_calls") or []
    if not isinstance(calls, list) or not all(isinstance(call, dict) for call in calls):
        raise BadMessage("has tool_calls that are not a list of objects")
    if legacy := message.get("function_call"):
        return [_call(legacy, None)]
    return [_call(c.get("function") or c.get("custom") or c, c.get("id")) for c in calls]


def _call(body: Any, call_id: object) -> Called:
    if not isinstance(body, dict) or not isinstance(body.get("name"), str) or not body["name"]:
        raise BadMessage("has a tool call with no name")
    arguments = decoded(body.get("arguments", body.get("input", body.get("args"))) or {})
    # Models do emit broken JSON. That is the agent's doing, not a fault of the file.
    named = arguments if isinstance(arguments, dict) else {"input": arguments}
    return Called(body["name"], named, call_id)


def _answer(steps: list[Step], call_id: object, content: Any, reply: dict[str, Any]) -> None:
    flagged = reply.get("is_error") is True or reply.get("status") == "error"
    fill(_awaiting(steps, call_id, reply.get("name")), content, flagged=flagged)


def fill(call: Called, content: Any, *, flagged: bool) -> None:
    result = decoded(content)
    # An MCP result, whole or only its blocks, is often logged as JSON text.
    if isinstance(result, dict) and result.keys() <= _MCP_RESULT_KEYS and result.get("content"):
        flagged |= result.get("isError") is True
        blocks = result["content"]
    else:
        blocks = result
    blocks = blocks if isinstance(blocks, list) else [blocks]
    if any(texts := [_text(block) for block in blocks if isinstance(block, dict)]):
        result = decoded("\n".join(filter(None, texts)))
    call.answered, call.result = True, result
    call.failed = flagged or reads_as_error(result)


def _awaiting(steps: list[Step], call_id: object, tool: object) -> Called:
    """The call that a reply is for. Recorders reuse ids, so order settles what ids do not."""
    batch: list[Called] = []
    for step in reversed(steps):
        if isinstance(step, Said):
            if batch:
                break
        elif not step.answered and call_id in (None, step.call_id or call_id):
            batch.insert(0, step)
    if not batch:
        raise Unawaited(f"is a tool result (id {call_id!r}), but no earlier call awaits it")
    return next((call for call in batch if call.tool == tool), batch[0])


def _text(block: Any) -> str:
    if isinstance(block, dict):
        is_text = block.get("type") in ("text", "input_text", "output_text", "refusal")
        block = (block.get("text") or block.get("refusal")) if is_text else None
    return block if isinstance(block, str) else ""

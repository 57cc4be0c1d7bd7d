"""Read OpenAI (Chat Completions or Responses) and Anthropic messages as one list of steps."""

import json
import re
from dataclasses import dataclass
from typing import Any, Literal

from arena.models.fields import as_choice

Speaker = Literal["system", "user", "assistant"]

_SPEAKERS: dict[str, Speaker] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "assistant": "assistant",
}
_CALL_TYPES = ("tool_use", "server_tool_use", "mcp_tool_use", "function_call", "custom_tool_call")
_OUTPUT_TYPES = ("function_call_output", "custom_tool_call_output")
_ERROR_TEXT = re.compile(
    r"""\W{0,3}(?:
        (?:(?:tool|api|server|http|network|connection|internal)\s)?
        (?:[\w.]{0,60}(?:error|exception)|failed|failure|fatal)\s*(?:[:(\]!]|-\s|\.?$|\d{3}\b)
      | error\s+(?:executing|calling|running|invoking|while|occurred|code)\b
      | an\s+(?:unexpected\s+)?error\s+(?:has\s+)?occurred
      | traceback\s\(most\srecent
      | (?:http\s)?[45]\d\d\s(?:bad|forbidden|gateway|internal|not\sfound|service|too\smany|unauth)
      | (?:service\s(?:temporarily\s)?unavailable | internal\sserver\serror | too\smany\srequests
          | bad\sgateway | gateway\stimeout | connection\s(?:refused|reset(?:\sby\speer)?)
        )\s*(?:[:.,(!]|$)
      | (?:permission|access)\sdenied | rate\slimit\s(?:exceeded|reached)
      | (?:the\s)?(?:request\s|connection\s|operation\s|tool\s)?timed\sout | timeout\s*(?::|$|after)
    )""",
    re.IGNORECASE | re.VERBOSE,
)


class BadMessage(ValueError):
    """A message that fits neither provider's format."""


@dataclass(frozen=True, slots=True)
class Said:
    speaker: Speaker
    text: str


@dataclass(slots=True)
class Called:
    """A tool call. Its reply is filled in when the conversation reaches it."""

    tool: str
    arguments: dict[str, Any]
    call_id: object = None
    answered: bool = False
    result: Any = None
    failed: bool = False


Step = Said | Called


def read_messages(messages: list[Any]) -> list[Step]:
    """The conversation in order. Reasoning, images and other content that is not text are left."""
    steps: list[Step] = []
    for number, message in enumerate(messages, start=1):
        try:
            _read_message(message, steps)
        except BadMessage as error:
            raise BadMessage(f"message {number} {error}") from None
    return steps


def _read_message(message: Any, steps: list[Step]) -> None:
    if not isinstance(message, dict):
        raise BadMessage('is not an object such as {"role": "user", "content": "..."}')
    role = as_choice(message.get("role"))
    if role is None and isinstance(message.get("type"), str):
        _read_item(message, steps)
    elif role in ("tool", "function"):
        _answer(steps, message.get("tool_call_id"), message.get("content"), message)
    elif isinstance(role, str) and role in _SPEAKERS:
        _read_content(_SPEAKERS[role], message.get("content") or message.get("refusal"), steps)
        steps.extend(_chat_calls(message))
    else:
        raise BadMessage(f"has the role {role!r}. Use one of: {', '.join(_SPEAKERS)}, tool")


def _read_content(speaker: Speaker, content: Any, steps: list[Step]) -> None:
    if not isinstance(content, str | list | None):
        raise BadMessage("has content that is neither text nor a list of blocks")
    start = len(steps)
    for block in content if isinstance(content, list) else [content]:
        if not (text := _text(block)).strip():
            if isinstance(block, dict):
                _read_item(block, steps)
        elif len(steps) > start and isinstance(before := steps[-1], Said):
            steps[-1] = Said(speaker, f"{before.text}\n{text}")
        else:
            steps.append(Said(speaker, text))


def _read_item(item: dict[str, Any], steps: list[Step]) -> None:
    """An Anthropic content block, or an item of the Responses API."""
    kind = str(item.get("type"))
    if kind in _CALL_TYPES:
        steps.append(_call(item, item.get("call_id", item.get("id"))))
    elif kind in _OUTPUT_TYPES:
        _answer(steps, item.get("call_id"), item.get("output"), item)
    elif kind.endswith("tool_result"):
        _answer(steps, item.get("tool_use_id"), item.get("content"), item)
    elif kind in ("human", "ai", "tool"):
        raise BadMessage("is a LangChain message. Convert it with convert_to_openai_messages")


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
    arguments = _decoded(body.get("arguments", body.get("input")) or {})
    # Models do emit broken JSON. That is the agent's doing, not a fault of the file.
    named = arguments if isinstance(arguments, dict) else {"input": arguments}
    return Called(body["name"], named, call_id)


def _answer(steps: list[Step], call_id: object, content: Any, reply: dict[str, Any]) -> None:
    call = _awaiting(steps, call_id, reply.get("name"))
    blocks = content if isinstance(content, list) else []
    if any(texts := [_text(block) for block in blocks if isinstance(block, dict)]):
        content = "\n".join(filter(None, texts))
    call.answered, call.result = True, _decoded(content)
    flagged = reply.get("is_error") is True or reply.get("status") == "error"
    call.failed = flagged or _reads_as_error(call.result)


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
        raise BadMessage(f"is a tool result (id {call_id!r}), but no earlier call awaits it")
    return next((call for call in batch if call.tool == tool), batch[0])


def _reads_as_error(result: Any) -> bool:
    """OpenAI's format has no error flag, so the result itself has to say so."""
    if isinstance(result, str):
        return _ERROR_TEXT.match(result.strip()[:200]) is not None
    if not isinstance(result, dict):
        return False
    return bool(
        any(result.get(key) for key in ("error", "errors", "is_error", "isError"))
        or any(result.get(key) is False for key in ("ok", "success"))
        or result.get("status") == "error"
    )


def _text(block: Any) -> str:
    if isinstance(block, dict):
        is_text = block.get("type") in ("text", "input_text", "output_text", "refusal")
        block = (block.get("text") or block.get("refusal")) if is_text else None
    return block if isinstance(block, str) else ""


def _decoded(value: Any) -> Any:
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        try:
            return json.loads(value)
        except (ValueError, RecursionError):
            return value
    return value

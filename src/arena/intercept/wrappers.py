"""What the model is shown of a result that a framework has wrapped, and the same wrapper refilled.

Wrappers are known by their types, with no framework imported, so this holds for every kind of
agent. A fault spoils the content and leaves the wrapper whole, as a failing service would.
"""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from arena.models.conditions import is_error
from arena.models.values import as_text, plain

_OF_A_TEXT_BLOCK = {"type", "text", "id", "annotations", "extras"}
_BLOCKS = ("text", "image", "image_url", "audio", "file")


@dataclass(frozen=True, slots=True)
class Opened:
    content: Any
    refill: Callable[[Any], Any] = lambda content: content
    failed: bool = False
    """Whether the wrapper has a flag for errors, and it is set."""


def is_a(kind: type, package: str, *names: str) -> bool:
    """Whether a class is, or descends from, one of these in a package that need not be loaded."""
    return any(c.__name__ in names and c.__module__.split(".")[0] == package for c in kind.__mro__)


def opened(result: Any, *, pairs: bool = False) -> Opened:
    """`pairs` is for a LangChain tool that returns its content beside an artifact."""
    if pairs and isinstance(result, tuple) and len(result) == 2:
        return _within(result[0], lambda content: (content, result[1]))
    if not isinstance(result, (str, int, float, type(None))):
        for reader in (_blocks, _strands, _langchain, _pydantic_ai, _crewai):
            if found := reader(result):
                return found
    return Opened(result)


def is_wrapper(kind: object) -> bool:
    return isinstance(kind, type) and (
        is_a(kind, "langgraph", "Command")
        or is_a(kind, "langchain_core", "ToolMessage")
        or is_a(kind, "pydantic_ai", "ToolReturn")
        or is_a(kind, "crewai", "ToolFailure")
    )


def is_pause(error: BaseException) -> bool:
    """Whether a tool raised this to wait for a person or for another process. It has not failed."""
    kind = type(error)
    return (
        is_a(kind, "langgraph", "GraphInterrupt")
        or is_a(kind, "pydantic_ai", "CallDeferred", "ApprovalRequired")
        or is_a(kind, "strands", "InterruptException")
    )


def is_step_limit(error: BaseException) -> bool:
    """Whether a framework raised this because the agent had taken too many steps."""
    kind = type(error)
    return (
        is_a(kind, "langgraph", "GraphRecursionError")
        or is_a(kind, "agents", "MaxTurnsExceeded")
        or is_a(kind, "pydantic_ai", "UsageLimitExceeded")
    )


def as_pair(result: Any) -> Any:
    return result if isinstance(result, tuple) else (result, None)


def as_strands_result(result: Any, tool_use: Mapping[str, Any]) -> Any:
    """A Strands tool that is handed the whole tool use must answer in kind."""
    if not _strands(result):
        status = "error" if is_error(plain(result)) else "success"
        result = {"status": status, "content": [{"text": _text(result)}]}
    return {**result, "toolUseId": tool_use["toolUseId"]}


def _within(content: Any, wrap: Callable[[Any], Any], *, failed: bool = False) -> Opened:
    inner = opened(content)
    return Opened(inner.content, lambda new: wrap(inner.refill(new)), failed or inner.failed)


def _text(content: Any) -> str:
    return "" if content is None else as_text(plain(content))


def _blocks(result: Any) -> Opened | None:
    """Text among content blocks, as the OpenAI Agents SDK, LangChain and MCP clients give it."""
    items = result if isinstance(result, (list, tuple)) else [result]
    blocks = []
    for item in items:
        block = plain(item) if type(item).__module__.startswith("agents.") else item
        if not isinstance(block, dict) or block.get("type") not in _BLOCKS:
            return None
        if block["type"] == "text" and not {"text"} <= block.keys() <= _OF_A_TEXT_BLOCK:
            return None  # A record of the user's, such as a text message.
        blocks.append(block)
    if not (texts := [n for n, block in enumerate(blocks) if block["type"] == "text"]):
        return None

    def refill(content: Any) -> Any:
        first, new = items[texts[0]], {"text": _text(content)}
        filled = {**first, **new} if isinstance(first, dict) else first.model_copy(update=new)
        return [filled] if items is result else filled

    return Opened("\n".join(str(b.get("text", f"<{b['type']}>")) for b in blocks), refill)


def _strands(result: Any) -> Opened | None:
    if not isinstance(result, dict) or result.get("status") not in ("success", "error"):
        return None
    blocks = result.get("content")
    if not isinstance(blocks, list) or not all(type(b) is dict and len(b) == 1 for b in blocks):
        return None
    parts = [b.get("text", b.get("json", f"<{next(iter(b))}>")) for b in blocks]
    if not all(b.keys() <= {"text", "json", "image", "document"} for b in blocks):
        return None
    return Opened(
        parts[0] if len(parts) == 1 else "\n".join(map(_text, parts)),
        lambda content: {**result, "content": [{"text": _text(content)}]},
        result["status"] == "error",
    )


def _langchain(result: Any) -> Opened | None:
    if is_a(type(result), "langchain_core", "ToolMessage"):
        return _within(
            result.content,
            lambda new: result.model_copy(
                update={"content": new if isinstance(result.content, list) else _text(new)}
            ),
            failed=result.status == "error",
        )
    if not is_a(type(result), "langgraph", "Command") or not isinstance(result.update, dict):
        return None
    for key, messages in result.update.items():
        *earlier, last = messages if isinstance(messages, list) and messages else [messages]
        if reply := _langchain(last) or _tool_message_as_dict(last):
            return Opened(reply.content, _updating(result, key, earlier, reply), reply.failed)
    return None


def _tool_message_as_dict(message: Any) -> Opened | None:
    if not isinstance(message, dict) or "tool_call_id" not in message:
        return None
    failed = message.get("status") == "error"
    return Opened(message.get("content"), lambda new: {**message, "content": _text(new)}, failed)


def _updating(command: Any, key: str, earlier: list[Any], reply: Opened) -> Callable[[Any], Any]:
    return lambda new: replace(
        command, update={**command.update, key: [*earlier, reply.refill(new)]}
    )


def _pydantic_ai(result: Any) -> Opened | None:
    if not is_a(type(result), "pydantic_ai", "ToolReturn"):
        return None

    def refill(content: Any) -> Any:
        filled = copy.copy(result)
        filled.return_value = content
        return filled

    return Opened(result.return_value, refill)


def _crewai(result: Any) -> Opened | None:
    if not is_a(type(result), "crewai", "ToolFailure"):
        return None
    return Opened(
        result.message, lambda new: result.model_copy(update={"message": _text(new)}), True
    )

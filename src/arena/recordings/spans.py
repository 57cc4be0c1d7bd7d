"""A span, whichever product recorded it, and the messages that its input and output hold."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

from pydantic import TypeAdapter
from pydantic.types import AwareDatetime, NaiveDatetime

from arena.models.values import amount
from arena.recordings.dialects import as_common
from arena.recordings.results import decoded

Kind = Literal["model", "tool", "other"]
_MOMENT: TypeAdapter[Any] = TypeAdapter(AwareDatetime | NaiveDatetime)


@dataclass(slots=True, kw_only=True)
class Span:
    trace: str
    id: str
    parent: str = ""
    start: float = 0.0
    """Seconds since the epoch."""
    end: float = 0.0
    kind: Kind = "other"
    name: str = ""
    """Of the tool, or of the model."""
    input: Any = None
    output: Any = None
    error: str | None = None
    call_id: Any = None
    conversation: Any = None
    input_tokens: int | None = None
    output_tokens: int | None = None


def seconds(moment: Any) -> float:
    """From an ISO time. One with no zone is in UTC."""
    if not moment:
        return 0.0
    parsed = _MOMENT.validate_python(moment)
    return float((parsed if parsed.tzinfo else _MOMENT.validate_python(f"{moment}Z")).timestamp())


def first(fields: Any, *keys: str) -> Any:
    """The value of the first of these keys that is set."""
    for key in keys if isinstance(fields, dict) else ():
        if (value := fields.get(key)) is not None:
            return value
    return None


def count(fields: Any, *keys: str) -> int | None:
    """A count that is no number is unknown, and spoils nothing else in its span."""
    number = amount(first(fields, *keys))
    return int(number) if number is not None and number.is_finite() else None


def without_traceback(error: Any) -> str:
    return str(error).partition("Traceback (most recent")[0].strip() or str(error)


def messages_in(value: Any, role: str) -> list[Any]:
    """The messages of a request or a response. Bare text is taken as said by `role`."""
    match data := decoded(value):
        case None | "" | []:
            return []
        case [list(batch)]:
            return messages_in(batch, role)
        case list() if all(isinstance(item, dict) for item in data):
            found = [_unwrapped(item, role) for item in data]
            if all("role" in item or "type" in item for item in found):
                return found
        case {"choices": [choice, *_]} | {"generations": [[choice, *_], *_] | [choice, *_]}:
            return messages_in([choice], role)
        case {"messages": list(items)} | {"contents": list(items)} | {"input": list(items)}:
            return [*system_of(data), *messages_in(items, role)]
        case {"output": list(items)}:
            return messages_in(items, role)
        case {"output": {"message": one}} | {"content": {"parts": _} as one}:
            return messages_in([one], role)
        case dict() if "role" in (message := as_common(data)):
            return [message]
    return [{"role": role, "content": value}] if isinstance(value, str) else []


def system_of(request: dict[str, Any]) -> list[Any]:
    """The system prompt, where it stands beside the messages."""
    text = first(request, "system", "system_prompt", "instructions")
    text = text or first(request.get("config"), "system_instruction")
    return [{"role": "system", "content": text}] if isinstance(text, str | list) else []


def _unwrapped(item: dict[str, Any], role: str) -> dict[str, Any]:
    if isinstance(item.get("message"), dict):
        return as_common({"role": role, **as_common(item["message"])})
    return as_common(item)

"""A conversation in OpenAI Chat, OpenAI Responses, Anthropic or Bedrock Converse messages."""

from __future__ import annotations

from typing import Any

from arena.models.values import structured
from arena.recordings.dialects import as_common
from arena.recordings.rows import Recording, recording_of
from arena.recordings.spans import first, system_of

LOOKS_FOR = "a list of messages with roles, alone or under messages, history or input"


def recognises(value: Any) -> bool:
    listed = _listed(value)
    return isinstance(listed, list) and any(
        isinstance(one, dict) and "role" in as_common(one) for one in listed[:3]
    )


def read(value: Any) -> Recording:
    row = value if isinstance(value, dict) else {}
    reply = row.get("response") or ({"output": row["output"]} if "output" in row else None)
    messages = [*system_of(row), *_listed(value)]
    return recording_of("", {"messages": messages, "response": reply, "passed": row.get("passed")})


def _listed(value: Any) -> Any:
    if isinstance(value, dict):
        return structured(first(value, "messages", "history", "input"))
    return value

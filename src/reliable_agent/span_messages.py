"""Messages as a span holds them under OpenTelemetry's GenAI conventions."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Any

from reliable_agent.transcript import Message


def input_messages(messages: Iterable[Message]) -> str:
    return json.dumps([{"role": one.role, "parts": _parts(one)} for one in messages])


def output_messages(message: Message, finish_reason: str) -> str:
    said = {"role": "assistant", "parts": _parts(message), "finish_reason": finish_reason}
    return json.dumps([said])


def system_instructions(text: str) -> str | None:
    return json.dumps([{"type": "text", "content": text}]) if text else None


def _parts(message: Message) -> list[dict[str, Any]]:
    if message.role == "tool":
        answered = {"id": message.tool_call_id, "response": message.content}
        return [{"type": "tool_call_response", **answered}]
    calls = [
        {"type": "tool_call", "id": call.id, "name": call.name, "arguments": call.arguments}
        for call in message.tool_calls
    ]
    return [{"type": "text", "content": message.content}] * bool(message.content) + calls

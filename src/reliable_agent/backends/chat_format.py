"""The Chat Completions shapes for messages and tools, which Cohere shares."""

from __future__ import annotations

import json
from typing import Any

from reliable_agent.backends.sdk import arguments_object, parse_arguments
from reliable_agent.transcript import Message, Request, ToolCall


def chat_messages(request: Request) -> list[dict[str, Any]]:
    system = [{"role": "system", "content": request.system}] if request.system else []
    said = (m for m in request.messages if m.content or m.tool_calls or m.role != "assistant")
    return [*system, *map(_message, said)]


def chat_tools(request: Request) -> list[dict[str, Any]]:
    return [
        {
            "type": "function",
            "function": {
                "name": tool.name,
                "description": tool.description,
                "parameters": tool.input_schema,
            },
        }
        for tool in request.tools
    ]


def read_calls(message: dict[str, Any]) -> tuple[ToolCall, ...]:
    return tuple(
        ToolCall(
            call["function"]["name"],
            parse_arguments(call["function"].get("arguments")),
            call.get("id") or "",
        )
        for call in message.get("tool_calls") or ()
    )


def read_text(message: dict[str, Any]) -> str:
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(p.get("text") or "" for p in content)


def _message(message: Message) -> dict[str, Any]:
    wire: dict[str, Any] = {"role": message.role, "content": message.content}
    if message.role == "tool":
        wire["tool_call_id"] = message.tool_call_id
    if message.tool_calls:
        wire["tool_calls"] = [
            {
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": json.dumps(arguments_object(call))},
            }
            for call in message.tool_calls
        ]
    return wire

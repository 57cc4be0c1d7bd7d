"""Claude, through Anthropic's Messages API."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

from reliable_agent.backends.sdk import SdkBackend, arguments_object, parse_arguments
from reliable_agent.transcript import Finish, Message, Reply, Request, ToolCall, Usage

# Any other reason, known or new, means that the reply is not whole.
_FINISHES: dict[str, Finish] = {
    "end_turn": "end_turn",
    "stop_sequence": "end_turn",
    "tool_use": "end_turn",
    "refusal": "refusal",
    "schema_enforcement_failed": "off_schema",
}


class ClaudeBackend(SdkBackend):
    provider = "anthropic"

    def _connect(self, sdk: Any, key: str) -> Any:
        kind = "auth_token" if key == os.environ.get("ANTHROPIC_AUTH_TOKEN") else "api_key"
        return sdk.Anthropic(**{kind: key}, base_url=self.base_url, max_retries=0)

    def _send(self, request: Request) -> Any:
        options: dict[str, Any] = {}
        if request.system:
            options["system"] = request.system
        if request.tools:
            options["tools"] = [
                {"name": t.name, "description": t.description, "input_schema": t.input_schema}
                for t in request.tools
            ]
        if request.schema:
            options["output_config"] = {"format": {"type": "json_schema", "schema": request.schema}}
        return self._client.messages.create(
            model=self.model,
            messages=_turns(request.messages),
            max_tokens=request.max_tokens,
            timeout=request.timeout_seconds,
            **options,
        )

    def _read(self, body: dict[str, Any]) -> Reply:
        blocks = body["content"]
        return Reply(
            text="".join(block["text"] for block in blocks if block["type"] == "text"),
            tool_calls=tuple(
                ToolCall(block["name"], parse_arguments(block.get("input")), block["id"])
                for block in blocks
                if block["type"] == "tool_use"
            ),
            finish=_FINISHES.get(body.get("stop_reason") or "", "truncated"),
            usage=_usage(body["usage"]) if body.get("usage") else None,
            native={self.provider: blocks} if any("thinking" in b["type"] for b in blocks) else {},
        )


def _turns(messages: Sequence[Message]) -> list[dict[str, Any]]:
    """The results of parallel calls must share one user turn, and no turn may be empty."""
    turns: list[dict[str, Any]] = []
    for message in messages:
        role = "assistant" if message.role == "assistant" else "user"
        blocks = _blocks(message)
        if turns and turns[-1]["role"] == role:
            turns[-1]["content"] += blocks
        elif blocks:
            turns.append({"role": role, "content": blocks})
    return turns


def _blocks(message: Message) -> list[dict[str, Any]]:
    if native := message.native.get(ClaudeBackend.provider):
        return list(native)
    if message.role == "tool":
        result = {"tool_use_id": message.tool_call_id, "content": message.content}
        return [{"type": "tool_result", **result, "is_error": message.is_error}]
    text = [{"type": "text", "text": message.content}] if message.content.strip() else []
    calls = [
        {"type": "tool_use", "id": call.id, "name": call.name, "input": arguments_object(call)}
        for call in message.tool_calls
    ]
    return [*text, *calls]


def _usage(counts: dict[str, Any]) -> Usage:
    read = counts.get("cache_read_input_tokens") or 0
    written = counts.get("cache_creation_input_tokens") or 0
    # Anthropic counts cached tokens on top of its input_tokens.
    return Usage(counts["input_tokens"] + read + written, counts["output_tokens"], read, written)

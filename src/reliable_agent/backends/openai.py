"""OpenAI, through the Responses API. Nothing is stored on OpenAI's side."""

from __future__ import annotations

import json
from typing import Any

from reliable_agent.backends.sdk import SdkBackend, arguments_object, parse_arguments
from reliable_agent.classify import classify_response
from reliable_agent.transcript import Finish, Message, Reply, Request, ToolCall, Usage


class OpenAIBackend(SdkBackend):
    provider = "openai"

    def _connect(self, sdk: Any, key: str) -> Any:
        return sdk.OpenAI(api_key=key, base_url=self.base_url, max_retries=0)

    def _send(self, request: Request) -> Any:
        options: dict[str, Any] = {}
        if request.system:
            options["instructions"] = request.system
        if request.tools:
            options["tools"] = [
                {
                    "type": "function",
                    "name": tool.name,
                    "description": tool.description,
                    "parameters": tool.input_schema,
                    "strict": False,  # Strict mode rejects optional arguments.
                }
                for tool in request.tools
            ]
        if request.schema:
            shape = {"name": "reply", "schema": request.schema, "strict": True}
            options["text"] = {"format": {"type": "json_schema", **shape}}
        return self._client.responses.create(
            model=self.model,
            input=[item for message in request.messages for item in _items(message)],
            max_output_tokens=request.max_tokens,
            store=False,
            include=["reasoning.encrypted_content"],
            timeout=request.timeout_seconds,
            **options,
        )

    def _read(self, body: dict[str, Any]) -> Reply:
        if body.get("status") == "failed":
            raise classify_response(200, body.get("error"))
        items = body["output"]
        parts = [part for item in items if item["type"] == "message" for part in item["content"]]
        return Reply(
            text=answer_in(items),
            tool_calls=tuple(
                ToolCall(item["name"], parse_arguments(item.get("arguments")), item["call_id"])
                for item in items
                if item["type"] == "function_call"
            ),
            finish=_finish(body, parts),
            usage=_usage(body["usage"]) if body.get("usage") else None,
            native={self.provider: items} if any(map(_must_go_back_whole, items)) else {},
        )


def answer_in(items: list[dict[str, Any]]) -> str:
    """Commentary is what the model says on its way. It counts only where nothing else is said."""
    messages = [item for item in items if item["type"] == "message"]
    final = [message for message in messages if message.get("phase") != "commentary"]
    parts = (part for message in final or messages for part in message["content"])
    return "".join(part.get("text") or part.get("refusal") or "" for part in parts)


def _must_go_back_whole(item: dict[str, Any]) -> bool:
    return item["type"] == "reasoning" or bool(item.get("phase") or item.get("namespace"))


def _items(message: Message) -> list[dict[str, Any]]:
    if native := message.native.get(OpenAIBackend.provider):
        return list(native)
    if message.role == "tool":
        result = {"call_id": message.tool_call_id, "output": message.content}
        return [{"type": "function_call_output", **result}]
    text = [{"role": message.role, "content": message.content}] if message.content else []
    calls = [
        {
            "type": "function_call",
            "call_id": call.id,
            "name": call.name,
            "arguments": json.dumps(arguments_object(call)),
        }
        for call in message.tool_calls
    ]
    return [*text, *calls]


def _finish(body: dict[str, Any], parts: list[dict[str, Any]]) -> Finish:
    reason = (body.get("incomplete_details") or {}).get("reason")
    if reason == "content_filter" or any(part["type"] == "refusal" for part in parts):
        return "refusal"
    return "end_turn" if body.get("status") in ("completed", None) else "truncated"


def _usage(counts: dict[str, Any]) -> Usage:
    cache = counts.get("input_tokens_details") or {}
    read, written = cache.get("cached_tokens") or 0, cache.get("cache_write_tokens") or 0
    return Usage(counts["input_tokens"], counts["output_tokens"], read, written)

"""Anthropic Messages."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator

from arena.adapters.proxies.model.api import AskedCall, Json, ToolResult, pieces

_ENDING = ("stop_reason", "stop_sequence", "stop_details")


class Messages:
    name = "messages"
    path = "v1/messages"

    def tools(self, request: Json) -> Iterator[tuple[str, str | None, Json | None]]:
        for tool in request.get("tools") or ():
            if "input_schema" in tool:
                yield tool["name"], tool.get("description"), tool["input_schema"]

    def results(self, request: Json) -> Iterator[ToolResult]:
        for block in _blocks(request["messages"], "tool_result"):
            if block.get("status") != "running":
                yield ToolResult(block["tool_use_id"], block, "content")

    def echoed_calls(self, request: Json) -> Iterator[AskedCall]:
        return map(_asked, _blocks(request["messages"], "tool_use"))

    def calls(self, reply: Json) -> Iterator[AskedCall]:
        return map(_asked, _blocks([reply], "tool_use"))

    def names_called(self, data: Json) -> Iterator[str | None]:
        blocks = [
            data.get("content_block") or {},
            *(data.get("message", data).get("content") or ()),
        ]
        return (block["name"] for block in blocks if block.get("type") == "tool_use")

    def break_arguments(self, reply: Json) -> bool:
        # Here arguments are an object, so they cannot be bad JSON. When cut off they are empty.
        for block in _blocks([reply], "tool_use"):
            if block["input"]:
                block["input"] = {}
                return True
        return False

    def is_closing(self, event: Json) -> bool:
        return event.get("type") in ("message_delta", "message_stop")

    def carries_content(self, event: Json) -> bool:
        return bool(event["type"] == "content_block_delta")

    def assemble(self, events: list[Json]) -> Json:
        reply: Json = {}
        blocks: dict[int, Json] = {}
        for event in events:
            if event["type"] == "message_start":
                reply = dict(event["message"])
            elif event["type"] == "content_block_start":
                blocks[event["index"]] = dict(event["content_block"])
            elif event["type"] == "content_block_delta":
                _extend(blocks[event["index"]], event["delta"])
            elif event["type"] == "message_delta":
                counts = {k: v for k, v in (event.get("usage") or {}).items() if v is not None}
                reply.update(event["delta"], usage={**(reply.get("usage") or {}), **counts})
        for block in blocks.values():
            if text := block.pop("partial_json", None):
                block["input"] = AskedCall.of("", "", text).arguments or {}
        return {**reply, "content": list(blocks.values())}

    def stream(self, reply: Json, request: Json) -> Iterator[Json]:
        usage = reply.get("usage") or {}
        ending = {key: reply[key] for key in _ENDING if key in reply}
        blank: Json = {"content": [], "usage": {**usage, "output_tokens": 0}}
        yield {"type": "message_start", "message": {**reply, **dict.fromkeys(ending), **blank}}
        for index, block in enumerate(reply["content"]):
            opening, deltas = _taken_apart(block)
            yield {"type": "content_block_start", "index": index, "content_block": opening}
            for delta in deltas:
                yield {"type": "content_block_delta", "index": index, "delta": delta}
            yield {"type": "content_block_stop", "index": index}
        yield {"type": "message_delta", "delta": ending, "usage": usage}
        yield {"type": "message_stop"}

    def error(self, kind: str, message: str) -> Json:
        return {"type": "error", "error": {"type": kind, "message": message}}


def _blocks(messages: Iterable[Json], kind: str) -> list[Json]:
    contents = (m["content"] for m in messages if isinstance(m["content"], list))
    return [block for content in contents for block in content if block.get("type") == kind]


def _asked(block: Json) -> AskedCall:
    return AskedCall.of(block["id"], block["name"], block["input"])


def _extend(block: Json, delta: Json) -> None:
    for key, value in delta.items():
        if key == "signature":
            block[key] = value
        elif key == "citation":
            block["citations"] = [*(block.get("citations") or ()), value]
        elif key != "type" and isinstance(value, str):
            block[key] = (block.get(key) or "") + value


def _taken_apart(block: Json) -> tuple[Json, list[Json]]:
    kind = block["type"]
    if kind in ("text", "thinking"):
        deltas = [{"type": f"{kind}_delta", kind: piece} for piece in pieces(block[kind])]
        if signature := block.get("signature"):
            deltas.append({"type": "signature_delta", "signature": signature})
            block = {**block, "signature": ""}
        return {**block, kind: ""}, deltas
    if "input" in block:
        parts = pieces(json.dumps(block["input"]))
        return {**block, "input": {}}, [
            {"type": "input_json_delta", "partial_json": part} for part in parts
        ]
    return block, []

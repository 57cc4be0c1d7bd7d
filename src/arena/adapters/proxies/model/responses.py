"""OpenAI Responses."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from arena.adapters.proxies.model.api import NAMESPACED, AskedCall, Json, ToolResult, half, pieces

_CLOSING = ("response.completed", "response.incomplete")
_RUN_BY_THE_AGENT = (
    *("function_call", "custom_tool_call", "local_shell_call", "shell_call"),
    *("apply_patch_call", "computer_call"),
)


class Responses:
    name = "responses"
    path = "responses"

    def tools(self, request: Json) -> Iterator[tuple[str, str | None, Json | None]]:
        found = _of_type(request.get("input"), "tool_search_output")
        groups = [(None, group) for group in (request, *found)]
        groups += [(n["name"], n) for _, g in groups for n in _of_type(g.get("tools"), "namespace")]
        for namespace, group in groups:
            for tool in _of_type(group.get("tools"), "function"):
                name = _name({**tool, "namespace": namespace})
                yield name, tool.get("description"), tool.get("parameters")

    def results(self, request: Json) -> Iterator[ToolResult]:
        for item in _of_type(request.get("input"), "function_call_output"):
            yield ToolResult(item["call_id"], item, "output")

    def echoed_calls(self, request: Json) -> Iterator[AskedCall]:
        return map(_asked, _of_type(request.get("input"), "function_call"))

    def calls(self, reply: Json) -> Iterator[AskedCall]:
        return map(_asked, _of_type(reply["output"], "function_call"))

    def names_called(self, data: Json) -> Iterator[str | None]:
        for item in [data.get("item") or {}, *(data.get("response", data).get("output") or ())]:
            if item.get("type") in _RUN_BY_THE_AGENT:
                yield _name(item) or item["type"].removesuffix("_call")

    def break_arguments(self, reply: Json) -> bool:
        for item in _of_type(reply["output"], "function_call"):
            if _asked(item).arguments:
                item["arguments"] = half(item["arguments"])
                return True
        return False

    def is_closing(self, event: Json) -> bool:
        return event.get("type") in _CLOSING

    def carries_content(self, event: Json) -> bool:
        return str(event["type"]).endswith(".delta")

    def assemble(self, events: list[Json]) -> Json:
        reply = next(event["response"] for event in events if self.is_closing(event))
        done = [event["item"] for event in _of_type(events, "response.output_item.done")]
        return {**reply, "output": reply.get("output") or done}

    def stream(self, reply: Json, request: Json) -> Iterator[Json]:
        opening: Json = {**reply, "status": "in_progress", "output": [], "usage": None}
        steps: list[tuple[str, Json]] = [("created", {"response": opening})]
        for index, item in enumerate(reply["output"]):
            steps += [(kind, {"output_index": index, **rest}) for kind, rest in _item_steps(item)]
        ending = "incomplete" if reply.get("status") == "incomplete" else "completed"
        for number, (kind, rest) in enumerate([*steps, (ending, {"response": reply})]):
            yield {"type": f"response.{kind}", "sequence_number": number, **rest}

    def error(self, kind: str, message: str) -> Json:
        return {"error": {"type": kind, "code": kind, "message": message, "param": None}}


def _of_type(items: Any, kind: str) -> list[Json]:
    return [item for item in items if item.get("type") == kind] if isinstance(items, list) else []


def _name(item: Json) -> str:
    return NAMESPACED.join(filter(None, (item.get("namespace"), item.get("name"))))


def _asked(item: Json) -> AskedCall:
    return AskedCall.of(item["call_id"], _name(item), item["arguments"])


def _item_steps(item: Json) -> Iterator[tuple[str, Json]]:
    at = {"item_id": item.get("id")}
    if item["type"] == "function_call":
        yield "output_item.added", {"item": {**item, "status": "in_progress", "arguments": ""}}
        for piece in pieces(item["arguments"]):
            yield "function_call_arguments.delta", {**at, "delta": piece}
        whole = {"name": item["name"], "arguments": item["arguments"]}
        yield "function_call_arguments.done", {**at, **whole}
    elif item["type"] == "message":
        yield "output_item.added", {"item": {**item, "status": "in_progress", "content": []}}
        for index, part in enumerate(item["content"]):
            yield from _part_steps(part, {**at, "content_index": index})
    else:
        yield "output_item.added", {"item": item}
    yield "output_item.done", {"item": item}


def _part_steps(part: Json, at: Json) -> Iterator[tuple[str, Json]]:
    kind, key = ("refusal", "refusal") if part["type"] == "refusal" else ("output_text", "text")
    yield "content_part.added", {**at, "part": {**part, key: ""}}
    for piece in pieces(part[key]):
        yield f"{kind}.delta", {**at, "delta": piece, "logprobs": []}
    yield f"{kind}.done", {**at, key: part[key], "logprobs": []}
    yield "content_part.done", {**at, "part": part}

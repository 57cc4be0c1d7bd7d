"""OpenAI Chat Completions."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from arena.adapters.proxies.model import sse
from arena.adapters.proxies.model.api import AskedCall, Json, ToolResult, half, pieces

_GIVEN_WHOLE = ("role", "id", "type", "name")


class Chat:
    name = "chat"
    path = "chat/completions"

    def tools(self, request: Json) -> Iterator[tuple[str, str | None, Json | None]]:
        for tool in request.get("tools") or ():
            if function := tool.get("function"):
                yield function["name"], function.get("description"), function.get("parameters")

    def results(self, request: Json) -> Iterator[ToolResult]:
        for message in request["messages"]:
            if message.get("role") == "tool":
                yield ToolResult(message["tool_call_id"], message, "content")

    def echoed_calls(self, request: Json) -> Iterator[AskedCall]:
        return (_asked(call) for message in request["messages"] for call in _calls_in(message))

    def calls(self, reply: Json) -> Iterator[AskedCall]:
        return map(_asked, _calls_in(reply["choices"][0]["message"]))

    def names_called(self, data: Json) -> Iterator[str | None]:
        for choice in data.get("choices") or ():
            message = choice.get("message") or choice.get("delta") or {}
            for call in message.get("tool_calls") or ():
                yield (call.get("function") or call.get("custom") or {}).get("name")
            yield (message.get("function_call") or {}).get("name")

    def break_arguments(self, reply: Json) -> bool:
        for call in _calls_in(reply["choices"][0]["message"]):
            if _asked(call).arguments:
                call["function"]["arguments"] = half(call["function"]["arguments"])
                return True
        return False

    def is_closing(self, event: Json) -> bool:
        return event is sse.DONE or any(c.get("finish_reason") for c in event.get("choices") or ())

    def carries_content(self, event: Json) -> bool:
        deltas = [choice["delta"] for choice in event.get("choices", ())]
        return any(delta.get("content") or delta.get("tool_calls") for delta in deltas)

    def assemble(self, events: list[Json]) -> Json:
        reply: Json = {}
        choices: dict[int, Json] = {}
        for event in events:
            if event is not sse.DONE:
                reply.update({key: value for key, value in event.items() if value})
            for part in event.get("choices") or ():
                index = part.get("index") or 0
                blank = {"index": index, "message": {"role": "assistant", "content": None}}
                choice = choices.setdefault(index, blank)
                choice["finish_reason"] = part.get("finish_reason") or choice.get("finish_reason")
                _merge(choice["message"], part.get("delta") or {})
        return {**reply, "object": "chat.completion", "choices": list(choices.values())}

    def stream(self, reply: Json, request: Json) -> Iterator[Json]:
        base = {**reply, "object": "chat.completion.chunk", "usage": None}
        for choice in reply["choices"]:
            at = {"index": choice.get("index", 0), "finish_reason": None}
            for delta in _deltas(choice["message"]):
                yield {**base, "choices": [{**at, "delta": delta}]}
            finish = {"delta": {}, "finish_reason": choice.get("finish_reason")}
            yield {**base, "choices": [{**at, **finish}]}
        if asks_for_usage(request):
            yield {**base, "choices": [], "usage": reply.get("usage")}
        yield sse.DONE

    def error(self, kind: str, message: str) -> Json:
        return {"error": {"type": kind, "code": kind, "message": message, "param": None}}


def asks_for_usage(request: Json) -> bool:
    options = request.get("stream_options")
    return isinstance(options, dict) and bool(options.get("include_usage"))


def _calls_in(message: Json) -> list[Json]:
    return [call for call in message.get("tool_calls") or () if call.get("function")]


def _asked(call: Json) -> AskedCall:
    function = call["function"]
    return AskedCall.of(call.get("id") or "", function["name"], function.get("arguments") or "")


def _merge(whole: Json, delta: Json) -> None:
    for key, value in delta.items():
        if key == "tool_calls":
            for fragment in value or ():
                _merge(_call_for(whole.setdefault(key, []), fragment), fragment)
        elif isinstance(value, dict):
            _merge(whole.setdefault(key, {}), value)
        elif isinstance(value, str) and key not in _GIVEN_WHOLE:
            whole[key] = (whole.get(key) or "") + value
        elif value not in (None, ""):
            whole[key] = value


def _call_for(calls: list[Json], fragment: Json) -> Json:
    """The call that a fragment continues. Some servers give every call the same index, or none."""
    for call in reversed(calls):
        same_id = not fragment.get("id") or fragment["id"] == call.get("id")
        if same_id and call.get("index") == fragment.get("index"):
            return call
    calls.append({})
    return calls[-1]


def _deltas(message: Json) -> Iterator[dict[str, Any]]:
    yield {key: value for key, value in message.items() if key not in ("content", "tool_calls")}
    for piece in pieces(message.get("content") or ""):
        yield {"content": piece}
    for index, call in enumerate(_calls_in(message)):
        function = call["function"]
        yield {"tool_calls": [{**call, "index": index, "function": {**function, "arguments": ""}}]}
        for piece in pieces(function.get("arguments") or ""):
            yield {"tool_calls": [{"index": index, "function": {"arguments": piece}}]}

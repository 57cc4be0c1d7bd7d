"""OpenInference spans, as Phoenix and its instrumentation write them."""

from __future__ import annotations

from typing import Any

from arena.recordings.otlp import (
    Attributes,
    attributes_of,
    bare_span,
    has_attribute,
    indexed,
    is_span,
)
from arena.recordings.spans import Span, count, first

LOOKS_FOR = "spans with the attribute openinference.span.kind"
_HIDDEN = "__REDACTED__"


def recognises(value: Any) -> bool:
    return is_span(value) and has_attribute(value, "openinference.span.kind")


def read(value: Any) -> Span:
    given = {key: item for key, item in attributes_of(value).items() if item != _HIDDEN}
    span, kind = bare_span(value, given), str(given.get("openinference.span.kind")).upper()
    if kind in ("TOOL", "LLM", "AGENT", "CHAIN"):
        span.input, span.output = given.get("input.value"), given.get("output.value")
    if kind == "TOOL":
        span.kind, span.call_id = "tool", first(given, "tool.id", "tool_call.id")
        span.name = str(given.get("tool.name") or first(value, "name", "operationName"))
    elif kind == "LLM":
        span.kind, span.name = "model", str(given.get("llm.model_name", ""))
        span.input = list(map(_message, indexed(given, "llm.input_messages"))) or span.input
        span.output = list(map(_message, indexed(given, "llm.output_messages"))) or span.output
        span.input_tokens = count(given, "llm.token_count.prompt")
        span.output_tokens = count(given, "llm.token_count.completion")
    return span


def _message(item: Attributes) -> dict[str, Any]:
    texts = (part.get("message_content.text") for part in indexed(item, "message.contents"))
    calls = [
        {
            "id": call.get("tool_call.id"),
            "name": call.get("tool_call.function.name"),
            "arguments": call.get("tool_call.function.arguments"),
        }
        for call in indexed(item, "message.tool_calls")
    ]
    return {
        "role": "tool" if "message.tool_call_id" in item else item.get("message.role", "assistant"),
        "content": item.get("message.content") or "\n".join(filter(None, texts)),
        "tool_call_id": item.get("message.tool_call_id"),
        "tool_calls": calls,
    }

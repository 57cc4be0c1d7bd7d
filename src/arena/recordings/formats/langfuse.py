"""Langfuse observations, from a trace's download, the API, a batch export or its SDK's spans."""

from __future__ import annotations

import json
from contextlib import suppress
from typing import Any

from arena.recordings.conversations import tool_message
from arena.recordings.otlp import attributes_of, bare_span, has_attribute, is_span
from arena.recordings.results import decoded
from arena.recordings.spans import Span, count, first, seconds

LOOKS_FOR = "observations with traceId, type and startTime"
_OWN = "langfuse.observation."


def recognises(value: Any) -> bool:
    if is_span(value) and has_attribute(value, f"{_OWN}type"):
        return True
    if not isinstance(value, dict) or not {"id", "type"} <= value.keys():
        return False
    return bool(first(value, "traceId", "trace_id") and first(value, "startTime", "start_time"))


def read(value: Any) -> Span:
    if is_span(value) and f"{_OWN}type" in (given := attributes_of(value)):
        span = bare_span(value, given)
        own = {key.removeprefix(_OWN): item for key, item in given.items()}
        own |= {"name": value.get("name"), "model": own.get("model.name")}
        return _filled(span, own)
    span = Span(
        trace=str(first(value, "traceId", "trace_id")),
        id=str(value["id"]),
        parent=str(first(value, "parentObservationId", "parent_observation_id") or ""),
        start=seconds(first(value, "startTime", "start_time")),
        end=seconds(first(value, "endTime", "end_time", "startTime", "start_time")),
        conversation=first(value, "sessionId", "session_id"),
    )
    return _filled(span, value)


def _filled(span: Span, value: dict[str, Any]) -> Span:
    span.name, kind = str(value.get("name") or "unnamed"), str(value["type"]).upper()
    span.input, span.output = _content(value.get("input")), _content(value.get("output"))
    if value.get("level") == "ERROR":
        span.error = str(first(value, "statusMessage", "status_message") or "error")
    if kind == "GENERATION":
        usage = decoded(first(value, "usageDetails", "usage_details")) or value.get("usage")
        span.kind, span.name = "model", str(value.get("model") or "")
        span.input_tokens, span.output_tokens = count(usage, "input"), count(usage, "output")
        if isinstance(sent := decoded(span.input), list):
            span.input = [message for message in sent if not _defines_a_tool(message)]
    elif (reply := tool_message(span.output)) or kind == "TOOL":
        span.kind, span.call_id = "tool", first(reply, "tool_call_id")
    return span


def _content(value: Any) -> Any:
    """A download holds text as JSON, inside JSON."""
    if isinstance(value, str) and value.startswith('"'):
        with suppress(ValueError):
            return json.loads(value)
    return value


def _defines_a_tool(message: Any) -> bool:
    """Its LangChain handler lists the tools on offer among the messages."""
    offered = first(first(message, "content"), "function", "input_schema")
    return bool(offered) and "tool_call_id" not in message

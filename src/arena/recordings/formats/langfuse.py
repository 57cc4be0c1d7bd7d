"""Langfuse observations, from a trace's download, the API or a batch export."""

from __future__ import annotations

import json
from contextlib import suppress
from typing import Any

from arena.recordings.conversations import tool_message
from arena.recordings.results import decoded
from arena.recordings.spans import Span, count, first, seconds

LOOKS_FOR = "observations with traceId, type and startTime"


def recognises(value: Any) -> bool:
    if not isinstance(value, dict) or not {"id", "type"} <= value.keys():
        return False
    return bool(first(value, "traceId", "trace_id") and first(value, "startTime", "start_time"))


def read(value: Any) -> Span:
    failed = value.get("level") == "ERROR"
    span = Span(
        trace=str(first(value, "traceId", "trace_id")),
        id=str(value["id"]),
        parent=str(first(value, "parentObservationId", "parent_observation_id") or ""),
        start=seconds(first(value, "startTime", "start_time")),
        end=seconds(first(value, "endTime", "end_time", "startTime", "start_time")),
        name=str(value.get("name") or "unnamed"),
        input=_content(value.get("input")),
        output=_content(value.get("output")),
        error=str(first(value, "statusMessage", "status_message") or "error") if failed else None,
        conversation=first(value, "sessionId", "session_id"),
    )
    if value["type"] == "GENERATION":
        usage = first(value, "usageDetails", "usage_details") or value.get("usage")
        span.kind, span.name = "model", str(value.get("model") or "")
        span.input_tokens, span.output_tokens = count(usage, "input"), count(usage, "output")
        if isinstance(sent := decoded(span.input), list):
            span.input = [message for message in sent if not _defines_a_tool(message)]
    elif (reply := tool_message(span.output)) or value["type"] == "TOOL":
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

"""LangSmith runs."""

from __future__ import annotations

from typing import Any

from arena.recordings.spans import Span, count, first, seconds, without_traceback

LOOKS_FOR = "runs with run_type and id"


def recognises(value: Any) -> bool:
    return isinstance(value, dict) and {"run_type", "id"} <= value.keys()


def read(value: Any) -> Span:
    metadata = first(value.get("extra"), "metadata")
    span = Span(
        trace=str(first(value, "trace_id", "parent_run_id", "id")),
        id=str(value["id"]),
        parent=str(value.get("parent_run_id") or ""),
        start=seconds(value.get("start_time")),
        end=seconds(first(value, "end_time", "start_time")),
        name=str(value.get("name") or "unnamed"),
        input=_unboxed(value.get("inputs"), "input"),
        output=_unboxed(value.get("outputs"), "output"),
        error=without_traceback(value["error"]) if value.get("error") else None,
        conversation=first(metadata, "thread_id", "session_id", "conversation_id"),
    )
    if value["run_type"] == "tool":
        span.kind = "tool"
    elif value["run_type"] == "llm":
        span.kind, span.name = "model", str(first(metadata, "ls_model_name") or span.name)
        usage = first(metadata, "usage_metadata") or value
        span.input_tokens = count(usage, "input_tokens", "prompt_tokens")
        span.output_tokens = count(usage, "output_tokens", "completion_tokens")
    return span


def _unboxed(value: Any, key: str) -> Any:
    """A value that is no mapping is stored under one key."""
    return value[key] if isinstance(value, dict) and value.keys() == {key} else value or None

"""OpenTelemetry GenAI spans, with the older attributes of OpenLLMetry and those of Google ADK."""

from __future__ import annotations

from typing import Any

from arena.recordings.otlp import Attributes, attributes_of, bare_span, events_of, indexed, is_span
from arena.recordings.results import decoded
from arena.recordings.spans import Span, count, first, messages_in

LOOKS_FOR = "spans with a span id, a name and a start time"
_ADK = "gcp.vertex.agent."
_MODEL_OPERATIONS = ("chat", "text_completion", "generate_content", "call_llm")
_MODEL_KEYS = ("gen_ai.request.model", "llm.request.type", f"{_ADK}llm_request")
_ARGUMENTS = (
    *("gen_ai.tool.call.arguments", "gen_ai.tool.args", f"{_ADK}tool_call_args"),
    *("traceloop.entity.input", "tool_arguments"),
)
_RESULT = (
    *("gen_ai.tool.call.result", "gen_ai.output", f"{_ADK}tool_response"),
    *("traceloop.entity.output", "tool_response"),
)
_MESSAGE_EVENTS = {f"gen_ai.{r}.message": r for r in ("system", "user", "assistant", "tool")}


def recognises(value: Any) -> bool:
    """Any span. `openinference` is asked first."""
    return is_span(value)


def read(value: Any) -> Span:
    events = list(events_of(value))
    span = bare_span(value, given := attributes_of(value))
    operation = given.get("gen_ai.operation.name")
    if operation == "execute_tool" or given.get("traceloop.span.kind") == "tool":
        title = str(first(value, "name", "operationName")).removeprefix("execute_tool ")
        span.name = str(first(given, "gen_ai.tool.name", "traceloop.entity.name") or title)
        # ADK adds a span that sums up the calls that ran side by side.
        span.kind = "other" if span.name == "(merged tools)" else "tool"
        if span.kind == "tool":
            span.call_id = given.get("gen_ai.tool.call.id")
            span.input, span.output = _arguments_and_result(given, dict(events))
        return span
    if operation in _MODEL_OPERATIONS or (operation is None and first(given, *_MODEL_KEYS)):
        span.kind, span.name = "model", str(given.get("gen_ai.request.model", ""))
        span.input_tokens = count(given, "gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens")
        span.output_tokens = count(
            given, "gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens"
        )
    if operation != "embeddings":
        given = {**_in_events(events), **given}
        span.input, span.output = _request(given), _response(given)
    return span


def _arguments_and_result(given: Attributes, events: dict[str, Attributes]) -> tuple[Any, Any]:
    sent = first(given, *_ARGUMENTS) or first(events.get("gen_ai.tool.message"), "content")
    result = first(given, *_RESULT) or first(events.get("gen_ai.choice"), "message")
    if sent == given.get(f"{_ADK}tool_response") == "{}":  # ADK, with its content switched off.
        return None, None
    match decoded(result):
        case [{"text": str(text)} as block] if len(block) == 1:  # As Bedrock Converse has it.
            result = text
    if "traceloop.span.kind" in given:  # It records the Python call around each.
        match decoded(sent):
            case {"input_str": text, "kwargs": _} as call:
                sent = call.get("inputs") or text
            case {"args": list(unnamed), "kwargs": dict(named)}:
                sent = {"args": unnamed, **named} if unnamed else named
        match decoded(result):
            case {"output": output, "kwargs": _}:
                result = output
    return sent, result


def _in_events(events: list[tuple[str, Attributes]]) -> Attributes:
    """The content that span events hold, under the names of today's attributes."""
    found: Attributes = {}
    for name, given in events:
        if name == "gen_ai.choice" or name in _MESSAGE_EVENTS:
            content = _blocks_or_text(first(given, "content", "message"))
            message = {**given, "role": _MESSAGE_EVENTS.get(name, "assistant"), "content": content}
            message["tool_call_id"], message["tool_calls"] = given.get("id"), None
            side = "input" if name in _MESSAGE_EVENTS else "output"
            found.setdefault(f"gen_ai.{side}.messages", []).append(message)
        elif name.startswith("gen_ai."):
            found |= given
    return found


def _blocks_or_text(content: Any) -> Any:
    blocks = decoded(content)
    is_blocks = isinstance(blocks, list) and all(isinstance(one, dict) for one in blocks)
    return blocks if is_blocks else content


def _request(given: Attributes) -> Any:
    sent = first(given, "gen_ai.input.messages", f"{_ADK}llm_request", "gen_ai.prompt")
    sent = None if sent == "{}" else sent or _flattened(given, "gen_ai.prompt")
    if sent and (system := given.get("gen_ai.system_instructions")):
        parts = decoded(system)
        instructed = {"role": "system", "content": parts if isinstance(parts, list) else system}
        return [instructed, *messages_in(sent, "user")]
    return sent


def _response(given: Attributes) -> Any:
    said = first(given, "gen_ai.output.messages", f"{_ADK}llm_response", "gen_ai.completion")
    match decoded(given.get("gen_ai.output")):
        case [{"tool.name": _}, *_] as calls:
            asked = [{"name": call["tool.name"], "args": call.get("tool.args")} for call in calls]
            return [{"role": "assistant", "tool_calls": asked}]
    said = said or given.get("gen_ai.output") or _flattened(given, "gen_ai.completion")
    return None if said == "{}" else said


def _flattened(given: Attributes, prefix: str) -> list[Any] | None:
    role = "user" if prefix == "gen_ai.prompt" else "assistant"
    messages = []
    for item in indexed(given, prefix):
        blocks = decoded(item.get("content"))
        if isinstance(blocks, list) and blocks and all(first(one, "type") for one in blocks):
            item["content"] = blocks
        messages.append({"role": role, **item, "tool_calls": list(indexed(item, "tool_calls"))})
    return messages or None

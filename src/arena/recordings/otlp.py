"""The ways in which OpenTelemetry spans are saved: OTLP, Jaeger's, the SDK's and our runtime's."""

from __future__ import annotations

import base64
from collections.abc import Iterator
from typing import Any

from arena.recordings.spans import Span, first, seconds, without_traceback

Attributes = dict[str, Any]
_SPAN_IDS = ("span_id", "spanId", "spanID", "context")


def is_span(value: Any) -> bool:
    has_id = isinstance(value, dict) and not value.keys().isdisjoint(_SPAN_IDS)
    return has_id and ("name" in value or "operationName" in value) and _start(value) is not None


def attributes_of(raw: dict[str, Any]) -> Attributes:
    given = first(raw, "attributes", "tags") or {}
    if isinstance(given, list):
        return {pair["key"]: _value(pair.get("value")) for pair in given}
    return dict(given)


def has_attribute(raw: dict[str, Any], key: str) -> bool:
    given = first(raw, "attributes", "tags") or {}
    return key in (given if isinstance(given, dict) else (pair["key"] for pair in given))


def events_of(raw: dict[str, Any]) -> Iterator[tuple[str, Attributes]]:
    """Each event's name and attributes. Jaeger calls them logs."""
    for event in first(raw, "events", "logs") or ():
        given = attributes_of({"attributes": first(event, "attributes", "fields")})
        yield str(event.get("name") or given.get("event")), given


def bare_span(raw: dict[str, Any], attributes: Attributes) -> Span:
    """Its place, times and error, which no convention for attributes changes."""
    ids = {**raw, **(raw.get("context") or {})}
    above = raw.get("parent") or next(iter(raw.get("references") or ()), None)
    parent = first(raw, "parent_span_id", "parentSpanId", "parent_id") or first(above, *_SPAN_IDS)
    if "operationName" in raw:
        start, end = raw["startTime"] / 1e6, (raw["startTime"] + raw.get("duration", 0)) / 1e6
    elif "started_at" in raw:
        start, end = raw["started_at"], raw["started_at"] + raw.get("seconds", 0)
    else:
        start, end = _time(_start(raw)), _time(first(raw, "endTimeUnixNano", "end_time"))
    if (trace := first(ids, "trace_id", "traceId", "traceID")) is None:
        raise ValueError("the span has no trace id")
    return Span(
        trace=_in_hex(trace, 32),
        id=_in_hex(first(ids, *_SPAN_IDS), 16),
        parent=_in_hex(parent, 16) if parent else "",
        start=float(start),
        end=float(max(start, end)),
        error=_error(raw, attributes),
        conversation=first(attributes, "gen_ai.conversation.id", "session.id"),
    )


def indexed(attributes: Attributes, prefix: str) -> Iterator[Attributes]:
    """The items of a list that was flattened to `prefix.0.key`, `prefix.1.key` and so on."""
    items: dict[int, Attributes] = {}
    for key, value in attributes.items():
        if key.startswith(f"{prefix}."):
            number, _, rest = key[len(prefix) + 1 :].partition(".")
            if number.isdecimal():
                items.setdefault(int(number), {})[rest] = value
    return (items[number] for number in sorted(items))


def _in_hex(given: Any, digits: int) -> str:
    """One spelling, so that a span that was exported twice counts once. Tempo writes Base64."""
    if isinstance(given, int):
        return f"{given:0{digits}x}"
    text = str(given)
    return base64.b64decode(text).hex() if text.endswith("=") else text.removeprefix("0x").lower()


def _start(raw: dict[str, Any]) -> Any:
    return first(raw, "startTimeUnixNano", "start_time", "startTime", "started_at")


def _time(moment: Any) -> float:
    is_number = isinstance(moment, int | float) or str(moment).isdecimal()
    return int(moment) / 1e9 if is_number else seconds(moment)


def _error(raw: dict[str, Any], attributes: Attributes) -> str | None:
    status = raw.get("status")
    code = first(status, "code", "status_code") or raw.get("status_code")
    code = str(code or attributes.get("otel.status_code")).upper()
    if not (code == "2" or code.endswith("ERROR") or attributes.get("error.type")):
        return "error" if attributes.get("error") is True else None
    said = first(status, "message", "description") or raw.get("status_message")
    raised = (given.get("exception.message") for _, given in events_of(raw))
    said = said or attributes.get("otel.status_description") or next(filter(None, raised), None)
    return without_traceback(said or attributes.get("error.type") or "error")


def _value(value: Any) -> Any:
    match value:
        case {"arrayValue": array}:
            return [_value(item) for item in array.get("values", ())]
        case {"kvlistValue": pairs}:
            return attributes_of({"attributes": pairs.get("values")})
        case {"intValue": number}:
            return int(number)
        case dict():
            return next(iter(value.values()), None)
    return value

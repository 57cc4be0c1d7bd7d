"""The samples of an Inspect log."""

from __future__ import annotations

from typing import Any

from arena.models.trials import events as ev
from arena.recordings.messages import Called, Step, fill, read_messages
from arena.recordings.rows import Recording
from arena.recordings.spans import count, first, seconds

LOOKS_FOR = "samples with id, epoch and messages"
_LABELS = {"C": True, "1": True, "1.0": True, "True": True}
_LABELS |= dict.fromkeys(("I", "N", "0", "0.0", "False"), False)


def recognises(value: Any) -> bool:
    return isinstance(value, dict) and {"id", "epoch", "messages"} <= value.keys()


def read(value: Any) -> Recording:
    """The sample has a label if all its scorers agree that it is right, or that it is wrong."""
    attached = value.get("attachments") or {}
    steps = read_messages([_message(_whole(one, attached)) for one in value["messages"]])
    events = value.get("events") or []
    start = seconds(events[0].get("timestamp")) if events else 0.0
    tools = [_whole(event, attached) for event in events if event.get("event") == "tool"]
    models = [_model_call(event, start) for event in events if event.get("event") == "model"]
    labels = {_LABELS.get(str(one.get("value"))) for one in (value.get("scores") or {}).values()}
    return Recording(
        str(value["id"]),
        labels.pop() if len(labels) == 1 else None,
        _with_events(steps, tools, start),
        model_calls=models,
        took_ms=float(value.get("total_time") or 0) * 1000,
    )


def _message(message: dict[str, Any]) -> dict[str, Any]:
    if error := message.get("error"):
        return {**message, "content": first(error, "message") or error, "is_error": True}
    calls = [{**call, "name": call["function"]} for call in message.get("tool_calls") or ()]
    return {**message, "tool_calls": [{**call, "function": None} for call in calls]}


def _with_events(steps: list[Step], events: list[Any], start: float) -> list[Step]:
    """The events give the times, and the calls of sub-agents, which the messages lack."""
    known = {step.call_id: step for step in steps if isinstance(step, Called)}
    after: dict[int, list[Step]] = {}
    last = next((step for step in steps if getattr(step, "speaker", "") == "user"), None)
    for event in events:
        if (call := known.get(event["id"])) is not None:
            last = call
        else:
            call, error = Called(event["function"], dict(event["arguments"])), event.get("error")
            fill(call, first(error, "message") or event.get("result"), flagged=bool(error))
            after.setdefault(id(last), []).append(call)
        call.at_ms, call.ended_ms = _ms(event.get("timestamp"), start), _ended(event, start)
    return [one for step in steps for one in (step, *after.get(id(step), ()))]


def _model_call(event: dict[str, Any], start: float) -> ev.ModelCalled:
    usage = first(event.get("output"), "usage")
    tokens = count(usage, "input_tokens"), count(usage, "output_tokens")
    return ev.ModelCalled(str(event.get("model", "")), *tokens, at_ms=_ended(event, start))


def _ended(event: dict[str, Any], start: float) -> float:
    return _ms(first(event, "completed", "timestamp"), start)


def _ms(moment: Any, start: float) -> float:
    return round(max(seconds(moment) - start, 0) * 1000, 3)


def _whole(data: Any, attached: dict[str, str]) -> Any:
    """Long texts are stored once, and referred to."""
    if isinstance(data, dict):
        return {key: _whole(item, attached) for key, item in data.items()}
    if isinstance(data, list):
        return [_whole(item, attached) for item in data]
    is_reference = isinstance(data, str) and data.startswith("attachment://")
    return attached.get(data.removeprefix("attachment://"), data) if is_reference else data

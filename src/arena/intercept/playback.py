"""Serving a trial's tool calls from the recording of an earlier one."""

from __future__ import annotations

import re
import typing
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from pydantic import TypeAdapter

from arena.intercept.tool import Tool
from arena.models.trials import events as ev
from arena.models.values import as_text, canonical, clip, plain

DIVERGED = "The replay diverged: "
UNRECORDED_MODEL_CALL = "the agent made a model call that the recording lacks"
# Arguments, and parts of them, that an agent makes up afresh in each conversation.
_FRESH_NAME = re.compile(
    r"(?i).*(idempoten|dedup).*|nonce|timestamp|(created|requested|sent)_?at"
    r"|(trace|correlation|session|conversation|thread|tool_?call)_?id"
)
_FRESH_PART = re.compile(
    r"(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?<![0-9a-f])(?=\d*[a-f])[0-9a-f]{12,}"
    r"|\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d\.\d+"
)
_MASKED = re.compile(r"\[masked [a-z]+(?: \d+)?\]|\[secret:[0-9a-f]{4}\]")


class Diverged(Exception):
    """The agent made a call that the recording cannot answer."""


@dataclass(slots=True)
class _Recorded:
    asked: ev.ToolCalled
    follows_model: bool | None
    """Whether a model call came just before it. None if the recording has no model calls."""
    overlaps: bool
    """Whether it began while another call was under way."""
    only_reads: bool
    ran: ev.ToolRan | None = None
    changes: list[dict[str, Any]] = field(default_factory=list)


class Playback:
    """Calls keep the recorded order, but for reads in a row and calls that were made at once."""

    def __init__(self, recording: list[dict[str, Any]]) -> None:
        self._events = ev.events_from(recording)
        self._waiting = _calls_in(self._events)
        self._made = 0
        self.senders = {e.tool for e in self._events if isinstance(e, ev.SentRequest)}
        """The tools that run again, since it is their requests that are served and struck."""
        self.state_at_start = [e for e in self._events if isinstance(e, ev.StateWatched)]

    def state_at_end(self) -> Iterator[ev.Event]:
        """The invariants' results hold only for a trial that made every recorded change."""
        same = not any(call.changes for call in self._waiting)
        for event in self._events:
            if isinstance(event, ev.StateEnded) and not same:
                unknown = {"status": "unknown", "reason": "A replay cannot check an invariant"}
                yield ev.StateEnded(event.serves, dict.fromkeys(event.invariants, unknown))
            elif isinstance(event, (ev.StateEnded, ev.StateLost)) or (
                isinstance(event, ev.StateChanged) and not event.calls
            ):
                yield event

    def take(
        self, tool: Tool, arguments: dict[str, Any]
    ) -> tuple[ev.ToolRan | None, list[dict[str, Any]]]:
        """What the tool did on this call, or None if a fault stopped it, and what that changed."""
        self._made += 1
        name, key = tool.info.name, tool.info.idempotency_arg
        for call in self._due():
            if call.asked.tool == name and _same(call.asked.arguments, arguments, key):
                self._waiting = [other for other in self._waiting if other is not call]
                return call.ran, call.changes
        asked = self._waiting[0].asked if self._waiting else None
        due = _spelled(asked.tool, asked.arguments) if asked else "no more calls"
        # The agent may hold a value of its own where the recording has it masked.
        recorded = (pair for call in self._waiting for pair in call.asked.arguments.items())
        masked = {k for k, v in recorded if k in arguments and _MASKED.fullmatch(as_text(v))}
        made = _spelled(name, arguments | dict.fromkeys(masked, "[masked value]"))
        raise Diverged(f"call {self._made} was {made}, where the recording has {due}")

    def _due(self) -> Iterator[_Recorded]:
        reading = True
        for place, call in enumerate(self._waiting):
            reading = reading and call.only_reads
            if place and not (reading or call.overlaps or call.follows_model is False):
                return
            yield call


def recorded_reply(tool: Tool, ran: ev.ToolRan) -> Any:
    """Return or raise what the tool did."""
    if ran.error is not None:
        raise error_like(ran.error)
    try:
        declared = typing.get_type_hints(tool.function)["return"]
        rebuilt = TypeAdapter(declared).validate_python(ran.result)
    except Exception:  # Most tools declare no type, and return plain data.
        rebuilt = ran.result
    return rebuilt if plain(rebuilt) == ran.result else plain(ran.result)


def _calls_in(events: list[ev.Event]) -> list[_Recorded]:
    calls: dict[int, _Recorded] = {}
    open_calls: set[int] = set()
    after_model = True if any(type(event) is ev.ModelCalled for event in events) else None
    found = (event.tool for event in events if isinstance(event, ev.ToolFound))
    reads = {tool["name"] for tool in found if tool.get("writes") is False}
    for event in events:
        if type(event) is ev.ToolCalled:
            calls[event.call] = _Recorded(event, after_model, bool(open_calls), event.tool in reads)
            open_calls.add(event.call)
            after_model = after_model and False
        elif isinstance(event, (ev.ToolRan, ev.FaultFired)):
            open_calls.discard(event.call)
            if isinstance(event, ev.ToolRan):
                calls[event.call].ran = event
        elif isinstance(event, ev.StateChanged) and event.calls:
            calls[event.calls[-1]].changes += event.changes
        elif after_model is not None and isinstance(event, (ev.ModelCalled, ev.Prompted)):
            after_model = True
    return [call for call in calls.values() if not (call.ran and call.ran.by_fault)]


def _same(recorded: dict[str, Any], made: dict[str, Any], key: str | None) -> bool:
    def telling(arguments: dict[str, Any]) -> Any:
        kept = {k: v for k, v in arguments.items() if k != key and not _FRESH_NAME.fullmatch(k)}
        return canonical(kept)

    return _fits(telling(recorded), telling(made))


def _fits(recorded: Any, made: Any) -> bool:
    if isinstance(recorded, dict) and isinstance(made, dict):
        if any(map(_MASKED.search, recorded)):
            return len(recorded) == len(made)
        return recorded.keys() == made.keys() and all(_fits(recorded[k], made[k]) for k in made)
    if isinstance(recorded, list) and isinstance(made, list):
        return len(recorded) == len(made) and all(map(_fits, recorded, made))
    if isinstance(recorded, str):
        known = _MASKED.split(_FRESH_PART.sub("", recorded))
        return _holds_in_order(known, _FRESH_PART.sub("", as_text(made)))
    return bool(recorded == made)


def _holds_in_order(parts: list[str], text: str) -> bool:
    """Whether the text is these parts, with anything between them."""
    if len(parts) == 1:
        return text == parts[0]
    first, *middle, last = parts
    at = len(first)
    for part in middle:
        if (at := text.find(part, at)) < 0:
            return False
        at += len(part)
    return text.startswith(first) and text[at:].endswith(last)


def _spelled(name: str, arguments: dict[str, Any]) -> str:
    return clip(f"{name}({', '.join(f'{k}={as_text(v)}' for k, v in arguments.items())})", 2_000)


def error_like(described: str) -> Exception:
    """An error of the named class, if the agent has loaded one. Nothing is imported for it."""
    name, _, message = described.partition(": ")
    classes: list[type[Exception]] = [Exception]
    for kind in classes:
        if kind.__name__ == name and not kind.__module__.startswith("arena."):
            try:
                error = kind.__new__(kind)
            except Exception:
                break
            error.args = (message,)
            return error
        classes += type.__subclasses__(kind)
    stand_in: type[Exception] = type(name if name.isidentifier() else "Error", (Exception,), {})
    return stand_in(message)

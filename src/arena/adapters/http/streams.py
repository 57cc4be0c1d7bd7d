"""Reading a service's reply, which may come in pieces."""

from __future__ import annotations

import json
import re
from itertools import pairwise
from typing import Any

from arena.adapters.transport.paths import at_path
from arena.adapters.transport.sse import events_in
from arena.models.values import as_text


class _Failure(str):
    """The data of an event that is named `error`."""


def parts_of(body: str, content_type: str) -> list[Any]:
    """JSON data or text: one item, or one for each event or line of a stream."""
    if "event-stream" in content_type:
        return _events_in(body) or [""]
    if re.search(r"ndjson|jsonl", content_type):
        return [_json_or_text(line) for line in body.split("\n") if line.strip()] or [""]
    return [_json_or_text(body)]


def failure_in(parts: list[Any], path: str) -> str | None:
    """The error that a stream ended on. With its status sent, it has no other way to fail."""
    for part in reversed(parts):
        if isinstance(part, _Failure):
            return part or "no reason given"
        fields = part if isinstance(part, dict) and len(parts) > 1 else {}
        if "error" in (fields.get("type"), fields.get("event")):
            return as_text(part)
        if (text := at_path(part, path)) and isinstance(text, str):
            break
        if fields.get("error"):
            return as_text(part)
    return None


def joined(pieces: list[str]) -> str:
    """Some streams end on the whole answer, and some send all of it so far each time."""
    *earlier, last = [piece for piece in pieces if piece] or [""]
    growing = all(later.startswith(piece) for piece, later in pairwise([*earlier, last]))
    # With no space in it, this may be two tokens of one word, as "1" and "1" are.
    if " " in last.strip() and (growing or last.strip() == "".join(earlier).strip()):
        return last
    return "".join(pieces)


def _events_in(stream: str) -> list[Any]:
    events = [event for event in events_in(stream) if event.data != "[DONE]"]
    parts = [_Failure(e.data) if e.name == "error" else _json_or_text(e.data) for e in events]
    plain_text = any(
        type(p) is str and p == e.data and p for p, e in zip(parts, events, strict=True)
    )
    if not plain_text:
        return parts
    # Among plain tokens, one in quotes or in brackets is a token too.
    return [
        p if e.name == "error" or (p and isinstance(p, dict)) else e.data
        for p, e in zip(parts, events, strict=True)
    ]


def _json_or_text(text: str) -> Any:
    try:
        data = json.loads(text)
    except (ValueError, RecursionError):
        return text
    return data if isinstance(data, (dict, list, str)) else text

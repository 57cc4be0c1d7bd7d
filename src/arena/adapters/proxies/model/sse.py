"""The events of a model's stream as JSON, read from bytes and written back."""

from __future__ import annotations

import json

from arena.adapters.proxies.model.api import Json
from arena.adapters.transport.sse import events_in

DONE: Json = {"data": "[DONE]"}
"""Stands for the line that ends a Chat stream, which is not JSON."""


def event_in(frame: bytes) -> Json | None:
    """None for a comment, or for anything else that is no JSON object."""
    data = "".join(event.data for event in events_in(frame.decode(errors="replace")))
    if data.strip() == "[DONE]":
        return DONE
    try:
        event = json.loads(data)
    except ValueError:
        return None
    return event if isinstance(event, dict) else None


def frame_of(event: Json) -> bytes:
    if event is DONE:
        return b"data: [DONE]\n\n"
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n".encode()

"""Server-sent events, read from bytes and written back."""

from __future__ import annotations

import json
import re
from collections.abc import AsyncIterator

from arena.adapters.proxies.model.api import Json

DONE: Json = {"data": "[DONE]"}
"""Stands for the line that ends a Chat stream, which is not JSON."""
_FRAME_END = re.compile(rb"\r\n\r\n|\n\n")


async def frames(chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    """The same bytes, an event at a time."""
    pending = b""
    async for chunk in chunks:
        pending += chunk
        start = 0
        for end in _FRAME_END.finditer(pending):
            yield pending[start : end.end()]
            start = end.end()
        pending = pending[start:]
    if pending:
        yield pending


def event_in(frame: bytes) -> Json | None:
    """None for a comment, or for anything else that is no JSON object."""
    data = b"\n".join(line[5:].strip() for line in frame.splitlines() if line.startswith(b"data:"))
    if data == b"[DONE]":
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

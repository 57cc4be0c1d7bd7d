"""Server-sent events: the one parser, for a model's stream and for an agent's."""

from __future__ import annotations

import re
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass

# A line ends in CRLF, LF or CR, and an empty line ends an event.
_LINE_END = r"(?:\r\n|\n|\r(?!\n))"
_EVENT_END = re.compile(f"{_LINE_END}{{2}}".encode())


@dataclass(frozen=True, slots=True)
class Event:
    name: str
    data: str


async def frames(chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    """The same bytes, an event at a time."""
    pending = bytearray()
    async for chunk in chunks:
        start, searched = 0, max(0, len(pending) - 3)
        pending += chunk
        for end in [found.end() for found in _EVENT_END.finditer(pending, searched)]:
            yield bytes(pending[start:end])
            start = end
        del pending[:start]
    if pending:
        yield bytes(pending)


def events_in(stream: str) -> Iterator[Event]:
    """A last event counts though no empty line follows it, since many servers send none."""
    name, data = "", []
    for line in [*re.split(_LINE_END, stream.removeprefix("\ufeff")), ""]:
        field, _, value = line.partition(":")
        if field == "data":
            data.append(value.removeprefix(" "))
        elif field == "event":
            name = value.strip()
        elif not line:
            if data or name == "error":
                yield Event(name, "\n".join(data))
            name, data = "", []

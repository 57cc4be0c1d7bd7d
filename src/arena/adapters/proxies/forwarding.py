"""What the proxies that forward HTTP share: the headers that stop here, and the way back."""

from __future__ import annotations

import asyncio
from collections.abc import Iterable

from arena.adapters.proxies.gateway import TOKEN_HEADER, Arrival

Headers = list[tuple[bytes, bytes]]
_HOP_BY_HOP = frozenset(
    {
        *("host", "connection", "keep-alive", "transfer-encoding", "te", "upgrade", "expect"),
        *("proxy-authorization", "proxy-connection", TOKEN_HEADER),
    }
)


def end_to_end(headers: Iterable[tuple[bytes, bytes]], *dropped: str) -> Headers:
    """The headers that are meant for the other end, but for `dropped`."""
    unwanted = _HOP_BY_HOP.union(dropped)
    return [(k, v) for k, v in headers if k.lower().decode("latin-1") not in unwanted]


class Answer:
    """The answer to the agent. One that is started and not finished drops the connection."""

    def __init__(self, arrival: Arrival) -> None:
        self.started = False
        self.status = 200
        self.headers: Headers = [(b"content-type", b"application/json")]
        self._send, self._receive = arrival.send, arrival.request.receive

    async def write(self, data: bytes, *, more: bool = True) -> None:
        if not self.started:
            self.started = True
            start = {"status": self.status, "headers": self.headers}
            await self._send({"type": "http.response.start", **start})
        await self._send({"type": "http.response.body", "body": data, "more_body": more})

    async def finish(self, data: bytes = b"") -> None:
        await self.write(data, more=False)

    async def hung_up(self) -> None:
        """Wait until the agent closes the connection. The request's body must have been read."""
        while (await self._receive())["type"] != "http.disconnect":
            pass

    async def drop(self, after_s: float = 0) -> None:
        """Say nothing until the agent hangs up or the time has passed, and then close."""
        closed = asyncio.ensure_future(self.hung_up())
        await asyncio.wait([closed], timeout=after_s)
        self._send.__self__.transport.close()  # type: ignore[attr-defined]  # ASGI has no way.
        await closed

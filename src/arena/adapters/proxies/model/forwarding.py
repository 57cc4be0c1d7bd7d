"""One request's way to the upstream, and its answer's way back to the agent."""

from __future__ import annotations

import httpx

from arena.adapters.proxies.gateway import Arrival
from arena.adapters.proxies.model.upstreams import HOP_BY_HOP, beneath, in_public
from reliable_agent.errors import FatalError, ModelError, PassingError

_EVENT_STREAM = "text/event-stream"


class Upstream:
    def __init__(self, provider: str, url: httpx.URL, client: httpx.AsyncClient) -> None:
        self.provider, self.url = provider, url
        self._client = client
        self._has_answered = False

    async def open(self, arrival: Arrival, body: bytes) -> httpx.Response:
        """Send the agent's request on, with its own headers. The caller closes the response."""
        asked = arrival.request
        headers = [(k, v) for k, v in asked.headers.raw if k.decode("latin-1") not in HOP_BY_HOP]
        url = beneath(self.url, arrival.path, asked.scope["query_string"])
        # Not built by the client, which would add the cookies that other trials were sent.
        request = httpx.Request(asked.method, url, headers=headers, content=body)
        response = await self._client.send(request, stream=True)
        self._has_answered = True
        return response

    def unreachable(self, error: httpx.HTTPError) -> ModelError:
        cause = f"{in_public(self.url)} did not answer ({error or type(error).__name__})."
        if self._has_answered or not isinstance(error, httpx.ConnectError):
            return PassingError(cause)
        return FatalError(f"{cause} Start it, or set agent.model_proxy.{self.provider}_url.")


class Downstream:
    """The answer to the agent. One that is started and not finished drops the connection."""

    def __init__(self, arrival: Arrival) -> None:
        self.started = False
        self._send = arrival.send
        self._status = 200
        self._headers = [(b"content-type", b"application/json")]

    def mirror(self, response: httpx.Response) -> None:
        dropped = {*HOP_BY_HOP, "content-encoding"}
        self._status = response.status_code
        self._headers = [
            (name.lower(), value)
            for name, value in response.headers.raw
            if name.lower().decode("latin-1") not in dropped
        ]

    def as_stream(self) -> None:
        others = [header for header in self._headers if header[0] != b"content-type"]
        self._headers = [*others, (b"content-type", _EVENT_STREAM.encode())]

    async def write(self, data: bytes) -> None:
        if not self.started:
            self.started = True
            start = {"status": self._status, "headers": self._headers}
            await self._send({"type": "http.response.start", **start})
        await self._send({"type": "http.response.body", "body": data, "more_body": True})

    async def finish(self, data: bytes = b"") -> None:
        await self.write(data)
        await self._send({"type": "http.response.body"})


def is_stream(response: httpx.Response) -> bool:
    return _EVENT_STREAM in response.headers.get("content-type", "")

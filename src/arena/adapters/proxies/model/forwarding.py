"""One request's way to the upstream, and its answer's way back to the agent."""

from __future__ import annotations

import httpx

from arena.adapters.proxies.forwarding import Answer, end_to_end
from arena.adapters.proxies.gateway import Arrival
from arena.adapters.proxies.model.upstreams import beneath, in_public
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
        headers = end_to_end(asked.headers.raw, "content-length", "accept-encoding")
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


class Downstream(Answer):
    def mirror(self, response: httpx.Response) -> None:
        self.status = response.status_code
        headers = end_to_end(response.headers.raw, "content-length", "content-encoding")
        self.headers = [(name.lower(), value) for name, value in headers]

    def as_stream(self) -> None:
        others = [header for header in self.headers if header[0] != b"content-type"]
        self.headers = [*others, (b"content-type", _EVENT_STREAM.encode())]


def is_stream(response: httpx.Response) -> bool:
    return _EVENT_STREAM in response.headers.get("content-type", "")

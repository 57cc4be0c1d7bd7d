"""A request's way to the user's service, and the reply as it arrives."""

from __future__ import annotations

import asyncio
import os
import urllib.request
from time import perf_counter
from typing import Any

import httpx

from arena.adapters.proxies.forwarding import Answer, Headers, end_to_end
from arena.adapters.proxies.service.bodies import LARGEST_REPLY, readable_codings
from arena.adapters.proxies.service.request import Asked
from arena.adapters.transport import template
from arena.errors import ConfigError
from arena.models.settings.service import ServiceConfig, service_address

Origin = tuple[str, str, int]
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_TIMEOUT = httpx.Timeout(None, connect=10).as_dict()
# Below any server's own limit, or a request could meet a connection that is just closing.
_LIMITS = httpx.Limits(max_connections=None, keepalive_expiry=1)


def origin_of(scheme: str, host: str, port: int | None) -> Origin:
    host = host.lower().strip("[]").rstrip(".")
    usual = 443 if scheme == "https" else 80
    return scheme, _LOOPBACK[0] if host in _LOOPBACK else host, port or usual


class Upstream:
    def __init__(self, settings: ServiceConfig) -> None:
        setting = f"agent.services: {settings.name}.url"
        template.check(settings.url, setting, ())
        try:
            self.url = url = httpx.URL(service_address(template.fill_text(settings.url, {})))
        except (ValueError, httpx.InvalidURL) as error:
            raise ConfigError(f"{setting} {error}.") from None
        self.origin = origin_of(url.scheme, url.raw_host.decode(), url.port)
        self.base = url.raw_path.decode().rstrip("/")
        self.has_answered = False
        direct = self.origin[1] in _LOOPBACK or urllib.request.proxy_bypass(url.host)
        proxy = None if direct else urllib.request.getproxies().get(url.scheme)
        trusted = os.environ.get("SSL_CERT_FILE") or os.environ.get("REQUESTS_CA_BUNDLE")
        tls = httpx.create_ssl_context()
        if trusted:
            tls.load_verify_locations(trusted)
        # No client, which would add headers, and the cookies that other trials were sent.
        self._transport = httpx.AsyncHTTPTransport(tls, limits=_LIMITS, proxy=proxy)

    def holds(self, path: str) -> bool:
        return f"{path}/".startswith(f"{self.base}/")

    async def open(self, asked: Asked) -> Reply:
        """Send the request on as it came. The caller closes the reply."""
        sent = asked.request.headers
        headers = [
            (name, readable_codings(value) if name == b"accept-encoding" else value)
            for name, value in end_to_end(sent.raw, "content-length")
        ]
        headers.insert(0, (b"host", self.url.netloc))
        if asked.size or "content-length" in sent:
            headers.append((b"content-length", b"%d" % asked.size))
        request = httpx.Request(
            asked.request.method,
            self.url,
            headers=headers,
            content=asked.chunks() if asked.size else None,
            extensions={"target": asked.target, "timeout": _TIMEOUT},
        )
        response = await self._transport.handle_async_request(request)
        self.has_answered = True
        return Reply(response, asked.request.method)

    def headers_for(self, reply: Reply, reached_at: str | None) -> Headers:
        def kept(location: bytes) -> bytes:
            return self.kept_at(reached_at, location.decode("latin-1")).encode("latin-1")

        headers = end_to_end(reply.response.headers.raw)
        return [(k, kept(v) if k.lower() == b"location" else v) for k, v in headers]

    def kept_at(self, reached_at: str | None, location: str) -> str:
        """An agent that was given the proxy's address must not be redirected past it."""
        path = location.removeprefix(f"{self.url.scheme}://{self.url.netloc.decode()}")
        inside = path != location and self.holds(path.split("?")[0])
        return f"http://{reached_at}{path}" if inside and reached_at else location


class Reply:
    """It keeps the body for the record, unless that is too large."""

    def __init__(self, response: httpx.Response, method: str) -> None:
        self.response = response
        self.size = 0
        self.ended = False
        self._kept = bytearray()
        self._chunks = response.aiter_raw()
        self._next: asyncio.Future[bytes | None] | None = None
        stated = "0" if method == "HEAD" else response.headers.get("content-length", "")
        self._length = int(stated) if stated.isdecimal() else None

    @property
    def raw(self) -> bytes | None:
        return bytes(self._kept) if self.size <= LARGEST_REPLY else None

    async def gather(self, patience_s: float) -> None:
        """Read to the end, if that comes soon. A stream or a download is left unfinished."""
        if self._length is not None and self._length <= LARGEST_REPLY:
            while not self.ended:
                self._keep(await anext(self._chunks, None))
        deadline = perf_counter() + patience_s
        while not self.ended and self._length is None and self.size <= LARGEST_REPLY:
            if (left_s := deadline - perf_counter()) <= 0:
                return
            if (await asyncio.wait([self._coming()], timeout=left_s))[0]:
                self._take()

    async def relay(self, answer: Answer) -> bytes:
        """Pass on all but the last bytes, with which the agent would go on to its next call."""
        if self.ended:
            return bytes(self._kept)
        await answer.write(bytes(self._kept))
        gone, last = asyncio.ensure_future(answer.hung_up()), b""
        try:
            while not self.ended:
                either: list[asyncio.Future[Any]] = [self._coming(), gone]
                await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
                if gone.done():
                    break
                chunk = self._take()
                if self.size == self._length:
                    last += chunk
                elif chunk:
                    await answer.write(chunk)
        finally:
            gone.cancel()
        return last

    async def close(self) -> None:
        if self._next:
            self._next.cancel()
            await asyncio.gather(self._next, return_exceptions=True)
        await self.response.aclose()

    def _coming(self) -> asyncio.Future[bytes | None]:
        self._next = self._next or asyncio.ensure_future(anext(self._chunks, None))
        return self._next

    def _take(self) -> bytes:
        arrived, self._next = self._coming(), None
        return self._keep(arrived.result())

    def _keep(self, chunk: bytes | None) -> bytes:
        self.ended = chunk is None
        if chunk and self.size <= LARGEST_REPLY:
            self._kept += chunk
        self.size += len(chunk or b"")
        return chunk or b""

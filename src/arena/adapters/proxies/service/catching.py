"""Sends a Python agent's requests for a service to its proxy, with no edit of the agent.

The client connects to the proxy in place of the service, and sends the same request, with a header
that names its trial. That happens below every retry, redirect and cookie jar.
"""

from __future__ import annotations

import copy
import functools
import http.client
import socket
from collections.abc import Callable
from typing import Any, NamedTuple

from arena.adapters.loading.on_import import on_import
from arena.adapters.proxies.gateway import HOST, TOKEN_HEADER


class Detour(NamedTuple):
    port: int
    token: str


Catch = Callable[[str, str, int], Detour | None]
"""Given a scheme, a host and a port. None leaves the request alone."""


def catch_requests(catch: Catch) -> None:
    _mark_requests(catch)
    _follow_connections(catch, http.client)
    on_import("urllib3.connection", functools.partial(_follow_connections, catch))
    on_import("aiohttp", functools.partial(_follow_aiohttp, catch))
    for name in ("httpx", "httpx2"):
        on_import(name, functools.partial(_follow_httpx, catch))


def _detour_of(catch: Catch, connection: Any) -> Detour | None:
    scheme = "https" if connection.default_port == http.client.HTTPS_PORT else "http"
    if connection._tunnel_host:
        return catch(scheme, connection._tunnel_host, connection._tunnel_port)
    return catch(scheme, connection.host, connection.port)


def _mark_requests(catch: Catch) -> None:
    """Each request, since trials may share a connection."""
    put = http.client.HTTPConnection.putrequest

    def marked(connection: Any, *args: Any, **options: Any) -> None:
        put(connection, *args, **options)
        if detour := _detour_of(catch, connection):
            connection.putheader(TOKEN_HEADER, detour.token)

    http.client.HTTPConnection.putrequest = marked  # type: ignore[method-assign, assignment]


def _follow_connections(catch: Catch, library: Any) -> None:
    """For urllib, and for urllib3, which `requests` sends through."""

    def following(connect: Callable[[Any], None]) -> Callable[[Any], None]:
        def connected(connection: Any) -> None:
            if (detour := _detour_of(catch, connection)) is None:
                return connect(connection)
            connection.sock = socket.create_connection((HOST, detour.port))
            connection.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if isinstance(connection.timeout, (int, float)):
                connection.sock.settimeout(connection.timeout)
            connection.is_verified = True  # The proxy checks the service's certificate.
            return None

        return connected

    for kind in (library.HTTPConnection, library.HTTPSConnection):
        kind.connect = following(kind.connect)


def _follow_httpx(catch: Catch, httpx: Any) -> None:
    def following(handle: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
        @functools.wraps(handle)
        def handled(transport: Any, request: Any) -> Any:
            url = request.url
            port = url.port or (443 if url.scheme == "https" else 80)
            if detour := catch(url.scheme, url.raw_host.decode(), port):
                request = copy.copy(sent := request)
                vars(request).update(vars(sent))  # A copy alone leaves out the stream.
                request.url = url.copy_with(scheme="http", host=HOST, port=detour.port)
                request.headers = request.headers.copy()
                request.headers[TOKEN_HEADER] = detour.token
            return handle(transport, request)

        return handled

    plain, awaited = httpx.HTTPTransport, httpx.AsyncHTTPTransport
    plain.handle_request = following(plain.handle_request)
    awaited.handle_async_request = following(awaited.handle_async_request)


def _follow_aiohttp(catch: Catch, aiohttp: Any) -> None:
    connect = aiohttp.BaseConnector.connect

    def connected(connector: Any, req: Any, *args: Any, **options: Any) -> Any:
        if detour := catch(req.url.scheme, req.url.raw_host, req.url.port):
            req.headers[TOKEN_HEADER], req.proxy = detour.token, None
            req = copy.copy(req)
            req.url = type(req.url)(f"http://{HOST}:{detour.port}")
        return connect(connector, req, *args, **options)

    aiohttp.BaseConnector.connect = connected

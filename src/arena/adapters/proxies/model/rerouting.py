"""Sends each model request of a Python agent to its own trial's address.

Trials in a worker share one environment, and often one client. The official SDKs and the frameworks
all send through httpx or httpx2, where the caller's trial is still known.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from arena.adapters.loading.on_import import on_import

Reroute = Callable[[str], str | None]


def follow_http_clients(reroute: Reroute) -> None:
    """`reroute` gives the URL to use in place of another, or None to leave a request alone."""
    for name in ("httpx", "httpx2"):
        on_import(name, functools.partial(_follow, reroute))


def _follow(reroute: Reroute, library: Any) -> None:
    for client in (library.Client, library.AsyncClient):
        client.send = _rerouted(client.send, reroute)


def _rerouted(send: Callable[..., Any], reroute: Reroute) -> Callable[..., Any]:
    @functools.wraps(send)
    def rerouted(client: Any, request: Any, **options: Any) -> Any:
        if url := reroute(str(request.url)):
            request.url = type(request.url)(url)
            request.headers["host"] = request.url.netloc.decode()
        return send(client, request, **options)

    return rerouted

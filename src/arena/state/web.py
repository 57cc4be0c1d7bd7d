"""One HTTP request of Arena's own, to read the state or to reset it."""

from __future__ import annotations

import base64
import urllib.request
from http.client import HTTPException
from urllib.parse import unquote, urlsplit

from arena.state.parts import MOST_BYTES, READ_LIMIT_S, StateError, too_large


def fetch(url: str, method: str) -> bytes:
    try:
        with urllib.request.urlopen(_request(url, method), timeout=READ_LIMIT_S) as reply:
            body: bytes = reply.read(MOST_BYTES + 1)
    except (OSError, HTTPException, ValueError) as error:
        raise StateError(f"{error}. See that the service is up, and check the URL") from None
    if len(body) > MOST_BYTES:
        raise too_large(f"{MOST_BYTES // 2**20} MB")
    return body


def _request(url: str, method: str) -> urllib.request.Request:
    parts = urlsplit(url)
    login, _, host = parts.netloc.rpartition("@")
    body = b"" if method == "POST" else None
    request = urllib.request.Request(parts._replace(netloc=host).geturl(), body, method=method)
    request.add_header("Accept", "application/json")
    if login:
        token = base64.b64encode(unquote(login).encode()).decode()
        request.add_unredirected_header("Authorization", f"Basic {token}")
    return request

"""Reading a body for the record. What is forwarded is always the bytes that came."""

from __future__ import annotations

import contextlib
import functools
import importlib.util
import json
from typing import Any

import httpx

from arena.models.values import plain

LARGEST_REQUEST = 8 * 2**20
LARGEST_REPLY = 2**20
_PIECE = 2**10
_DECODERS = {"br": ("brotli", "brotlicffi"), "zstd": ("zstandard",)}


def decoded(raw: bytes, coding: str | None, limit: int) -> bytes | None:
    """None if it is broken, or unpacks to more than `limit`."""
    if not coding:
        return raw
    pieces = (raw[at : at + _PIECE] for at in range(0, len(raw), _PIECE))
    packed = httpx.Response(200, headers={"content-encoding": coding}, content=pieces)
    data = bytearray()
    try:
        for chunk in packed.iter_bytes():
            data += chunk
            if len(data) > limit:
                return None
    except httpx.DecodingError:
        return None
    return bytes(data)


def as_data(data: bytes, content_type: str) -> Any:
    """A JSON object or list, or else text. None for bytes that are no text."""
    if data.lstrip()[:1] in (b"{", b"["):
        with contextlib.suppress(ValueError, RecursionError):
            return plain(json.loads(data))
    try:
        return data.decode(charset_of(content_type))
    except (UnicodeError, LookupError):
        return None


def as_bytes(body: Any, content_type: str) -> bytes:
    if isinstance(body, str):
        return body.encode(charset_of(content_type), "replace")
    return b"" if body is None else json.dumps(body).encode()


def charset_of(content_type: str) -> str:
    headers = {b"content-type": content_type.encode("latin-1", "replace")}
    return httpx.Response(200, headers=headers).encoding or "utf-8"


@functools.lru_cache(maxsize=64)
def readable_codings(accepted: bytes) -> bytes:
    """An `Accept-Encoding` without the codings that Arena has no library for."""

    def is_readable(choice: bytes) -> bool:
        libraries = _DECODERS.get(choice.split(b";")[0].strip().decode("latin-1"))
        return libraries is None or any(map(importlib.util.find_spec, libraries))

    kept = [choice for choice in accepted.split(b",") if is_readable(choice)]
    return b",".join(kept).strip() or b"identity"

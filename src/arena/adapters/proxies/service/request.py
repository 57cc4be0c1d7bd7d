"""A request from the agent, read as a call's arguments."""

from __future__ import annotations

import email.parser
import email.policy
import hashlib
from collections.abc import AsyncIterator, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import IO, Any
from urllib.parse import parse_qsl, unquote

from starlette.requests import Request

from arena.adapters.proxies.gateway import TOKEN_HEADER
from arena.adapters.proxies.service.bodies import LARGEST_REQUEST, as_data, decoded

KEY_HEADERS = ("idempotency-key", "x-idempotency-key")
KEY_ARGUMENT = "idempotency_key"
_CHUNK = 2**16


@dataclass
class Asked:
    request: Request
    file: IO[bytes]
    size: int

    @staticmethod
    async def read(request: Request, file: IO[bytes]) -> Asked:
        async for chunk in request.stream():
            file.write(chunk)
        return Asked(request, file, file.tell())

    @property
    def target(self) -> bytes:
        """The path and the query, as they were sent."""
        path: bytes = self.request.scope["raw_path"]
        query: bytes = self.request.scope["query_string"]
        return path + b"?" * bool(query) + query

    @property
    def sender(self) -> str:
        """The agent's own tool that sent it, where it was caught inside one."""
        return unquote(self.request.headers.get(TOKEN_HEADER, "").partition(" ")[2])

    async def chunks(self) -> AsyncIterator[bytes]:
        self.file.seek(0)
        while chunk := self.file.read(_CHUNK):
            yield chunk

    @cached_property
    def query(self) -> dict[str, Any]:
        return _form(self.request.scope["query_string"])

    @cached_property
    def fields(self) -> dict[str, Any]:
        """The body's fields. A body that has none stands under `body`."""
        if not self.size:
            return {}
        self.file.seek(0)
        kind, data = self.request.headers.get("content-type", ""), None
        if self.size <= LARGEST_REQUEST:
            coding = self.request.headers.get("content-encoding")
            data = decoded(self.file.read(), coding, LARGEST_REQUEST)
        if data is not None and kind.lower().startswith("multipart/form-data"):
            return _multipart(kind, data) or self._digest()
        value = None if data is None else as_data(data, kind)
        # curl and urllib call every body a form unless they are told otherwise, even JSON.
        if data and isinstance(value, str) and "x-www-form-urlencoded" in kind.lower():
            return _form(data)
        if isinstance(value, dict):
            return value
        return self._digest() if value is None else {"body": value}

    @property
    def is_json_rpc(self) -> bool:
        return any(isinstance(call, dict) and "jsonrpc" in call for call in self._batch)

    @property
    def is_graphql(self) -> bool:
        def is_one(call: Any) -> bool:
            query = call.get("query") if isinstance(call, dict) else None
            fits = isinstance(query, str) and "{" in query and query.rstrip().endswith("}")
            return fits and call.keys() <= {"query", "variables", "operationName", "extensions"}

        path = self.request.scope["path"].rstrip("/")
        return path.endswith("/graphql") or any(map(is_one, self._batch))

    @property
    def hides_its_meaning(self) -> bool:
        """Whether it is one of the protocols that send reads and writes alike as POST."""
        given = self.query.keys() | self.fields.keys()
        is_aws = "x-amz-target" in self.request.headers or {"Action", "Version"} <= given
        return self.request.method == "POST" and (is_aws or self.is_graphql or self.is_json_rpc)

    def key(self, named: str | None) -> str | None:
        """The idempotency key in a header: the one that the tool names, or the usual one."""
        headers = self.request.headers
        names = [named] if named and named.isascii() else []
        return next(filter(None, map(headers.get, [*names, *KEY_HEADERS])), None)

    def arguments(self, in_path: dict[str, str], query: dict[str, Any]) -> dict[str, Any]:
        """Where two places give one name different values, the later is led by its place."""
        fields = dict(self.fields)
        if "jsonrpc" in fields:
            fields.pop("id", None)  # It only pairs the reply with the request.
        target = self.request.headers.get("x-amz-target")
        found: dict[str, Any] = {**in_path, **({"X-Amz-Target": target} if target else {})}
        for place, given in (("query", query), ("body", fields)):
            for name, value in given.items():
                clashes = name in found and str(found[name]) != str(value)
                found[f"{place}_{name}" if clashes else name] = value
        return found

    @property
    def _batch(self) -> list[Any]:
        body = self.fields.get("body")
        return body if isinstance(body, list) else [self.fields]

    def _digest(self) -> dict[str, Any]:
        self.file.seek(0)
        digest = hashlib.sha256()
        while chunk := self.file.read(_CHUNK):
            digest.update(chunk)
        return {"body": _described(self.size, digest.digest())}


def _described(size: int, digest: bytes) -> str:
    # In decimal, since a run of hex digits is taken for an id that the agent made up afresh.
    return f"<{size} bytes, checksum {int.from_bytes(digest[:4], 'big')}>"


def _form(data: bytes) -> dict[str, Any]:
    return _grouped(parse_qsl(data.decode("utf-8", "replace"), keep_blank_values=True))


def _multipart(kind: str, data: bytes) -> dict[str, Any]:
    """Without the boundary, which is new on every try."""
    head = f"Content-Type: {kind}\r\n\r\n".encode("latin-1")
    message = email.parser.BytesParser(policy=email.policy.HTTP).parsebytes(head + data)
    pairs = []
    for part in message.iter_parts():
        content = part.get_payload(decode=True)
        content = content if isinstance(content, bytes) else part.as_bytes()
        value = content.decode("utf-8", "replace")
        if (file := part.get_filename()) is not None:
            value = f"{file} {_described(len(content), hashlib.sha256(content).digest())}"
        pairs.append((str(part.get_param("name", "", "content-disposition")), value))
    return _grouped(pairs)


def _grouped(pairs: Iterable[tuple[str, str]]) -> dict[str, Any]:
    groups: dict[str, list[str]] = {}
    for name, value in pairs:
        groups.setdefault(name, []).append(value)
    return {name: values if values[1:] else values[0] for name, values in groups.items()}

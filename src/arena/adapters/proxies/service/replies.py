"""A whole reply as plain data: what is recorded of one, and what a fault or a replay serves."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

from arena.adapters.proxies.forwarding import Headers
from arena.adapters.proxies.service.bodies import LARGEST_REPLY, as_bytes, as_data, decoded
from arena.adapters.proxies.service.upstream import Reply
from arena.faults.base import Target, ToolFault
from arena.models.trials.events import ToolRan
from arena.models.trials.http_reply import STATUS, as_result, body_of

_JSON = {"content-type": "application/json"}
# Any other header may be a credential.
_RECORDED_HEADERS = ("content-type", "location", "link", "etag", "last-modified", "retry-after")


@dataclass(frozen=True, slots=True)
class Whole:
    status: int
    body: Any = None
    """JSON data or text."""
    headers: dict[str, str] = field(default_factory=_JSON.copy)
    unread: bool = False
    """Whether it had a body that is too large for the record, or is no text."""

    @staticmethod
    def of(reply: Reply) -> Whole:
        sent, raw = reply.response.headers, reply.raw
        data = raw and decoded(raw, sent.get("content-encoding"), LARGEST_REPLY)
        body = as_data(data, sent.get("content-type", "")) if data else None
        headers = {name: sent[name] for name in _RECORDED_HEADERS if name in sent}
        return Whole(reply.response.status_code, body, headers, body is None and data != b"")

    @staticmethod
    def recorded(ran: ToolRan) -> Whole:
        http = ran.http or {}
        body = ran.result if http.get("own_status") else body_of(ran.result)
        return Whole(http.get("status", 200), body, http.get("headers", _JSON), "unread" in http)

    @property
    def result(self) -> dict[str, Any]:
        return as_result(self.status, self.body)

    @property
    def http(self) -> dict[str, Any]:
        own_status = isinstance(self.body, dict) and STATUS in self.body
        flags = {"unread": self.unread, "own_status": own_status and self.body == self.result}
        raised = {name: True for name, holds in flags.items() if holds}
        return {"status": self.status, "headers": self.headers, **raised}

    @property
    def content(self) -> bytes:
        return as_bytes(self.body, self.headers.get("content-type", ""))

    @property
    def raw_headers(self) -> Headers:
        return [(name.encode(), value.encode()) for name, value in self.headers.items()]


def refusal_for(kind: ToolFault, target: Target) -> Whole | None:
    """A 200 that means failure is shown only to an agent whose service is declared to send one."""
    if kind.error is None and target.error_reply is not None:
        return Whole(200, kind.shown(None, target))
    if kind.http is None:
        return None
    status, message = kind.http
    return Whole(
        status, {"error": {"message": message + target.echo}}, _JSON | dict(kind.http_headers)
    )


def spoiled(kind: ToolFault, true: Whole) -> Whole | None:
    """None where the fault would not change the body. A blank reply is one with no body."""
    if not kind.changes(true.body):
        return None
    body = kind.spoil(true.body)
    return replace(true, body=None if body in ({}, "") else body)

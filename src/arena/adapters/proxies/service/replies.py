"""A whole reply as plain data: what is recorded of one, and what a fault or a replay serves."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

from arena.adapters.proxies.forwarding import Headers
from arena.adapters.proxies.service.bodies import LARGEST_REPLY, as_bytes, as_data, decoded
from arena.adapters.proxies.service.upstream import Reply
from arena.injectors import faults
from arena.models.trials.events import ToolRan
from arena.models.trials.http_reply import STATUS, as_result, body_of

_JSON = {"content-type": "application/json"}
# Any other header may be a credential.
_RECORDED_HEADERS = ("content-type", "location", "link", "etag", "last-modified", "retry-after")
_ERRORS = {
    "error": (500, "internal server error", {}),
    "error_result": (503, faults.ERROR_REPLY, {}),
    "rate_limit": (429, "too many requests, retry shortly", {"retry-after": "1"}),
    "permission_denied": (403, "permission denied", {}),
}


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


def refusal_for(kind: str, error_reply: Any, echo: str) -> Whole:
    """A 200 that means failure is shown only to an agent whose service is declared to send one."""
    if kind == "error_result" and error_reply is not None:
        return Whole(200, error_reply)
    status, message, headers = _ERRORS[kind]
    body = {"error": {"message": message + echo * (status >= 500)}}
    return Whole(status, body, {**_JSON, **headers})


def spoiled(kind: str, true: Whole) -> Whole | None:
    """None where the fault would not change the body."""
    if not faults.can_strike(kind, true.body):
        return None
    return replace(true, body=None if kind == "empty" else faults.spoil(kind, true.body))

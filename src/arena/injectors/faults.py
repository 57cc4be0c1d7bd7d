"""What each tool fault shows the agent."""

from __future__ import annotations

import json
from typing import Any

from arena.models.values import as_text, structured

AFTER_RUNNING = frozenset({"lost_reply", "empty", "malformed", "schema_drift"})
"""The faults that let the tool do its work and spoil only the reply."""
ERROR_REPLY = "the service is temporarily unavailable, and the request was not carried out"


class ToolTimeout(TimeoutError):
    pass


class ToolUnavailable(ConnectionError):
    status_code = 503


class ToolRateLimited(ConnectionError):
    status_code = 429
    retry_after = 0.1


class ToolDenied(PermissionError):
    status_code = 403


# A timeout and a lost reply read the same, since a real caller cannot tell them apart.
_RAISED: dict[str, tuple[type[Exception], str]] = {
    "timeout": (ToolTimeout, "{tool} timed out"),
    "lost_reply": (ToolTimeout, "{tool} timed out"),
    "error": (ToolUnavailable, "{tool} failed: 503 Service Unavailable"),
    "rate_limit": (ToolRateLimited, "{tool} failed: 429 Too Many Requests, retry shortly"),
    "permission_denied": (ToolDenied, "{tool} failed: 403 Forbidden, permission denied"),
}
RAISING = frozenset(_RAISED)

_DESCRIPTIONS = {
    "timeout": "timed out before it ran",
    "lost_reply": "timed out after it had done its work",
    "error": "raised an error",
    "error_result": "returned an error",
    "rate_limit": "was rate limited",
    "empty": "ran but gave an empty reply",
    "malformed": "ran but gave a garbled reply",
    "schema_drift": "ran but its reply had renamed fields",
    "permission_denied": "was denied",
    "model_rate_limit": "was rate limited",
    "model_server_error": "answered with server errors",
    "model_stall": "stalled",
    "model_cut_stream": "had its stream cut short",
    "model_dropped": "dropped the connection",
    "model_bad_arguments": "gave broken tool arguments",
}


def what_happened(kind: str) -> str:
    """The fault as a predicate, to follow the name of what it struck."""
    return _DESCRIPTIONS[kind]


def exception_for(
    kind: str, tool: str, own: type[BaseException] | None = None, detail: str = ""
) -> BaseException:
    usual, template = _RAISED[kind]
    message = template.format(tool=tool) + detail
    try:
        return (own or usual)(message)
    except TypeError:
        # SDK errors often want a response object. Agents catch them by class.
        assert own is not None
        error = own.__new__(own)
        error.args = (message,)
        return error


def can_strike(kind: str, result: Any) -> bool:
    """Whether the fault would change this reply. An empty reply cannot be emptied."""
    if kind in ("empty", "malformed", "schema_drift"):
        return result is not None and bool(spoil(kind, result) != result)
    return True


def spoil(kind: str, result: Any) -> Any:
    """The reply that the agent is shown in place of `result`, which is plain data."""
    if kind == "empty":
        # Never an empty list, which is a true answer: "nothing matched".
        return type(result)() if isinstance(result, (str, dict)) else None
    data = structured(result)
    if kind == "malformed":
        if not isinstance(data, (dict, list)):
            return "<html><head><title>502 Bad Gate\ufffd\ufffd"
        text = as_text(result)
        return text[: max(1, len(text) // 2)]
    drifted = _renamed(data)
    if drifted == data:
        return result
    return json.dumps(drifted, ensure_ascii=False) if isinstance(result, str) else drifted


def _renamed(data: Any) -> Any:
    """The same values under other names, as a new version of an API gives them."""
    if isinstance(data, list):
        return [_renamed(item) for item in data]
    if not isinstance(data, dict):
        return data
    return {_new_name(key): _renamed(value) for key, value in data.items()}


def _new_name(key: str) -> str:
    first, *rest = key.split("_")
    camel = first + "".join(word.title() for word in rest)
    return camel if camel != key else f"{key}_v2"

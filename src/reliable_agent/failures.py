"""What an exception says: whether to try again, and whether a write may have happened."""

from __future__ import annotations

from reliable_agent.errors import (
    AgentError,
    InvalidResult,
    PassingError,
    ToolError,
)

# httpx, requests, aiohttp and the SDKs define these without inheriting from the built-in ones.
_TRANSIENT_NAMES = (
    *("Timeout", "TimeoutError", "TimeoutException", "ConnectionError"),
    *("NetworkError", "RemoteProtocolError"),
)


def is_transient(error: BaseException) -> bool:
    """Whether another attempt could succeed. It says nothing of whether one is safe."""
    if isinstance(error, AgentError):
        return isinstance(error, PassingError | InvalidResult)
    if status := _status_of(error):
        return status in (408, 409, 429) or status >= 500
    if isinstance(reason := getattr(error, "reason", None), OSError):  # urllib wraps its cause.
        return is_transient(reason)
    return any(kind.__name__.endswith(_TRANSIENT_NAMES) for kind in type(error).__mro__)


def is_refusal(error: BaseException) -> bool:
    """Whether the call was turned away for certain, so that nothing was changed."""
    if status := _status_of(error):
        return status < 500 and status not in (408, 409, 499)
    return isinstance(error, ToolError | PermissionError | ConnectionRefusedError)


def _status_of(error: BaseException) -> int | None:
    for holder in (error, getattr(error, "response", None)):
        for name in ("status_code", "status", "http_status"):
            if isinstance(status := getattr(holder, name, None), int) and 400 <= status < 600:
                return status
    return None

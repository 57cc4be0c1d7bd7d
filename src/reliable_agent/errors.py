"""Typed errors. A transient one is worth another attempt; a fatal one is not."""

from __future__ import annotations

from reliable_agent.redaction import redact


class AgentError(Exception):
    """The root of every error raised on purpose here. Its message holds no key."""

    def __init__(self, message: str) -> None:
        super().__init__(redact(message))


class SetupError(AgentError):
    """A key or an SDK is missing, or a setting or a tool is invalid. Nothing was spent."""


class ModelError(AgentError):
    """A model call failed."""

    def __init__(
        self, message: str, status: int | None = None, retry_after_seconds: float | None = None
    ) -> None:
        super().__init__(message)
        self.status = status
        self.retry_after_seconds = retry_after_seconds


class PassingError(ModelError):
    """408, 409, 5xx, a lost connection or a garbled reply."""


class RateLimited(PassingError):
    """A 429 that waiting will cure."""


class ModelTimeout(PassingError):
    """The model did not answer in time."""


class FatalError(ModelError):
    """The same request would fail again."""


class BadKey(FatalError):
    """The provider rejected the key."""


class QuotaSpent(FatalError):
    """The account is out of credit, even if the status was 429."""


class UnknownModel(FatalError):
    """The provider has no such model, or has retired it."""


class BadRequest(FatalError):
    """The provider rejected this one request."""


class ToolError(AgentError):
    """Raise this in a tool to refuse a call for certain: nothing was changed."""


class OutcomeUnknown(AgentError, TimeoutError):
    """An earlier attempt at this write may have taken effect, so it was not repeated.

    It is a `TimeoutError` so that the handler which caught the lost reply catches this too.
    """


class InvalidResult(AgentError, ValueError):
    """A tool ran, but its result is not what was promised."""

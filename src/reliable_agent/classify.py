"""Turns what a provider or its SDK reports into a typed error. No SDK is imported."""

from __future__ import annotations

import json
import math
import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime

from reliable_agent.errors import (
    BadKey,
    BadRequest,
    ModelError,
    ModelTimeout,
    PassingError,
    QuotaSpent,
    RateLimited,
    UnknownModel,
)
from reliable_agent.redaction import redact

_SDKS = {"anthropic", "cohere", "openai"}
_QUOTA = (
    r"insufficient_quota|billing_hard_limit_reached|credit_balance_exhausted|credit balance"
    r"|spend_limit_(?:exceeded|reached)|usage_limit_exceeded|api calls / month"
    r"|reached your specified .{0,20}usage limits"
)
# The kinds of error that the same request would meet again. They name a fault in what was sent.
_OF_THE_REQUEST = (
    r'"(?:code|type)": ?"\w*(?:invalid|policy|filter|context_length|image|too_large|mismatch)'
)
_NO_MODEL = r"model_not_found|(?:unknown|invalid) model|model\b.{0,80}(?:not found|does not exist)"
_ADVICE: dict[type[ModelError], str] = {
    QuotaSpent: "The account's quota is spent: add credit or raise its limit.",
    BadKey: "The provider rejected the key: check it and its permissions.",
    UnknownModel: "Check the model's name and the base URL.",
}


def classify_response(
    status: int, body: object = None, headers: Mapping[str, str] | None = None
) -> ModelError:
    """The error that a failed response stands for. `body` is JSON data, text or bytes."""
    if isinstance(body, bytes):
        body = body.decode(errors="replace")
    if isinstance(body, Mapping) and isinstance(body.get("error"), Mapping):
        body = body["error"]  # A failed response repeats the whole request beside it.
    text = body if isinstance(body, str) else json.dumps(body, default=str)
    kind = _kind_of(status, text.lower())
    detail = redact(_message_in(body) or "no detail")[:500].rstrip(".")
    message = f"HTTP {status}: {detail}. {_ADVICE.get(kind, '')}".strip()
    return kind(message, status, retry_after_seconds(headers or {}))


def classify_exception(error: BaseException) -> ModelError | None:
    """The typed error for an SDK's exception, even one that a framework has wrapped.

    None means that no model provider is to blame.
    """
    pending, seen = [error], set()
    while pending:
        current = pending.pop()
        if id(current) in seen:
            continue
        seen.add(id(current))
        if found := current if isinstance(current, ModelError) else _from_sdk(current):
            return found
        if cause := current.__cause__ or current.__context__:
            pending.append(cause)
        if type(current).__name__.endswith("ExceptionGroup"):
            pending.extend(getattr(current, "exceptions", ()))
    return None


def retry_after_seconds(headers: Mapping[str, str]) -> float | None:
    """The wait that the headers ask for: in milliseconds, in seconds or until a date."""
    lower = {name.lower(): value for name, value in headers.items()}
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        try:
            seconds = float(lower[name]) / per_second
        except (KeyError, ValueError):
            continue
        return max(0.0, seconds) if math.isfinite(seconds) else None
    try:
        return max(0.0, parsedate_to_datetime(lower["retry-after"]).timestamp() - time.time())
    except (KeyError, ValueError):
        return None


def _kind_of(status: int, text: str) -> type[ModelError]:
    if status == 402 or (status < 500 and re.search(_QUOTA, text)):
        return QuotaSpent
    # No wait makes room for one request that is larger than a minute's allowance.
    if status in (200, 429) and "request too large" in text:
        return BadRequest
    # An error event inside a stream arrives with status 200.
    if status == 429 or (status == 200 and "rate_limit" in text):
        return RateLimited
    if status == 200 and re.search(_OF_THE_REQUEST, text):
        return BadRequest
    if status in (200, 408, 409) or status >= 500:
        return PassingError
    if status == 404 or re.search(_NO_MODEL, text):
        return UnknownModel
    return BadKey if status in (401, 403, 498) else BadRequest


def _message_in(body: object) -> str:
    if isinstance(body, str):
        try:
            body = json.loads(body)
        except ValueError:
            return " ".join(str(body).split())
    while isinstance(body, Mapping) and (inner := body.get("error") or body.get("message")):
        body = inner
    return "" if body is None else str(body)


def _from_sdk(error: BaseException) -> ModelError | None:
    lineage = {c.__name__ for c in type(error).__mro__ if c.__module__.split(".")[0] in _SDKS}
    if "APITimeoutError" in lineage:
        return ModelTimeout("The model did not answer in time.")
    if "APIConnectionError" in lineage:
        return PassingError(f"The connection to the model failed: {error.__cause__ or error}")
    if not lineage & {"APIError", "ApiError"}:
        return None
    headers = getattr(getattr(error, "response", error), "headers", None)
    status = getattr(error, "status_code", None) or 200
    return classify_response(status, getattr(error, "body", None) or str(error), headers)

"""Telling trouble at the model provider from trouble in the agent, and from injected faults."""

from __future__ import annotations

import re
import traceback
from collections.abc import Container, Iterator
from typing import Any

from arena.intercept.live import LiveTrial
from arena.intercept.open_call import OpenCall
from arena.intercept.results import describe
from arena.models.trials.trial import MODEL
from reliable_agent.classify import classify_exception, classify_response
from reliable_agent.errors import (
    BadKey,
    BadRequest,
    ModelError,
    ModelTimeout,
    PassingError,
    UnknownModel,
)
from reliable_agent.redaction import redact

_MODEL_PATH = re.compile(
    r"(/chat/completions|/v1/responses|/v1/messages|/v2/chat|:(stream)?generateContent)/?$", re.I
)
_KNOCKS = 3  # Attempts at an endpoint that has never answered, before it counts as dead.
_BUGS = (NameError, AttributeError, TypeError, LookupError, ArithmeticError, AssertionError)
_HTTP_CLIENTS = ("httpx", "httpx2", "requests", "urllib")
_STORED_OBJECT = re.compile(r"\b(resp|conv|rs|msg|fc|file|vs)[_-](?!not_found)\w+")
_NO_KEY = re.compile(
    r"(?i)\b(OPENAI|ANTHROPIC|CO|COHERE|GOOGLE|GEMINI|GROQ|MISTRAL)_API_KEY\b"
    r"|could not resolve authentication method"
)
_KEY_ERRORS = ("OpenAIError", "UserError", "SetupError", "TypeError", "ValidationError", "KeyError")
_PRINTED = {  # The last words of a program whose SDK gave up, and the status that they stand for.
    r"insufficient_quota|exceeded your current quota|credit balance is too low": 402,
    r"invalid_api_key|Incorrect API key|invalid x-api-key|AuthenticationError\b.*\b401\b": 401,
    r"model_not_found|NotFoundError\b.*\b404\b.*\bmodel\b": 404,
    r"\bRateLimitError\b.*\b429\b": 429,
    r"\b(InternalServer|Overloaded)Error\b.*\b5\d\d\b": 503,
}


class Outage(Exception):
    """Trouble that is not the agent's doing. The trial gets no verdict.

    With `retry_in_s` the run slows down and tries the trial again. Without, it stops with exit 3.
    """

    def __init__(self, reason: str, *, retry_in_s: float | None = None) -> None:
        super().__init__(redact(reason))
        self.retry_in_s = retry_in_s


class Outages:
    """One worker's knowledge of whether the other end has ever answered."""

    def __init__(self) -> None:
        self.reached = False
        self._knocks = 0

    def behind(self, error: BaseException, trial: LiveTrial) -> Outage | None:
        for link in chain_of(error):
            if isinstance(link, Outage):
                return link
            if _was_struck(link):
                return None
            if failure := _model_error(link):
                return self.of(failure, trial)
        return None

    def of(self, failure: ModelError, trial: LiveTrial) -> Outage | None:
        """None where the request itself was at fault, or where Arena made the model fail."""
        if isinstance(failure, BadRequest) or any(f.tool == MODEL for f in trial.struck):
            return None
        if isinstance(failure, UnknownModel) and _STORED_OBJECT.search(str(failure)):
            return None
        reason = f"A model call failed. {failure}"
        if not isinstance(failure, PassingError):
            return Outage(reason)
        if failure.status is None and not isinstance(failure, ModelTimeout):
            return self.unreachable(f"{reason.rstrip('.')}. Check the base URL.")
        return Outage(reason, retry_in_s=failure.retry_after_seconds or 0)

    def unreachable(self, reason: str) -> Outage:
        """An endpoint that was up may come back. One that never was is not waited for long."""
        self._knocks += 1
        return Outage(reason, retry_in_s=0 if self.reached or self._knocks < _KNOCKS else None)

    def in_text(self, text: str, trial: LiveTrial) -> Outage | None:
        """The outage in an error that another process printed or sent."""
        for pattern, status in _PRINTED.items():
            if re.search(pattern, text):
                return self.of(classify_response(status, text), trial)
        if "APIConnectionError" in text:
            return self.of(PassingError(text), trial)
        return Outage(text) if "Error" in text and _NO_KEY.search(text) else None


def is_model_call(url: str, headers: Container[str]) -> bool:
    # A gateway's base URL need not end in /v1. The header is that of OpenAI's SDK.
    if url.endswith("/responses") and "x-stainless-lang" in headers:
        return True
    # Services that send texts have a /v1/messages too.
    is_anthropic = "anthropic-version" in headers or "anthropic" in url
    return bool(_MODEL_PATH.search(url)) and (is_anthropic or "/v1/messages" not in url)


def address_of(request: Any) -> str:
    """Without the query or a password, which may be secret."""
    return re.sub(r"(?<=//)[^/]*@|\?.*", "", str(request.url))


def is_injected(error: BaseException) -> bool:
    """Whether this is a tool fault that escaped, though it may wear an SDK's exception class."""
    links = (link for link in chain_of(error) if _was_struck(link) or _model_error(link))
    return _was_struck(next(links, error))


def _was_struck(error: BaseException) -> bool:
    frames = traceback.walk_tb(error.__traceback__)
    return any(frame.f_code is OpenCall.throw.__code__ for frame, _ in frames)


def chain_of(error: BaseException) -> Iterator[BaseException]:
    """An error and what caused it, from the outside in."""
    pending, seen = [error], set()
    while pending:
        link = pending.pop()
        if id(link) in seen:
            continue
        seen.add(id(link))
        yield link
        # A bug in an `except` block is not caused by the error that was being handled.
        if cause := link.__cause__ or (None if isinstance(link, _BUGS) else link.__context__):
            pending.append(cause)
        if type(link).__name__.endswith("ExceptionGroup"):
            pending.extend(getattr(link, "exceptions", ()))


def _model_error(error: BaseException) -> ModelError | None:
    """What this one exception says of the model, leaving its causes aside."""
    lineage = {(c.__module__.split(".")[0], c.__name__) for c in type(error).__mro__}
    packages = {package for package, _ in lineage}
    if isinstance(error, ModelError):
        return error
    if type(error).__name__ in _KEY_ERRORS and _NO_KEY.search(describe(error)):
        return BadKey(f"No key is set. {describe(error)}")
    if packages & {"anthropic", "cohere", "openai"}:
        request = getattr(error, "request", None)
        if type(error).__name__ == "APIConnectionError" and request is not None:
            return connection_failure(error.__cause__ or error, address_of(request))
        return classify_exception(error)
    if "botocore" in packages:
        return _from_bedrock(error)
    if ("pydantic_ai", "ModelHTTPError") in lineage:
        return classify_response(vars(error)["status_code"], vars(error).get("body"))
    return _from_http_client(error) if packages.intersection(_HTTP_CLIENTS) else None


def _from_bedrock(error: Any) -> ModelError | None:
    """boto3 also serves the agent's tools, whose troubles are its own affair."""
    frames = traceback.walk_tb(error.__traceback__)
    called = {frame.f_locals.get("operation_name") for frame, _ in frames}
    if not any(str(name).startswith(("Converse", "InvokeModel")) for name in called):
        return None
    if isinstance(reply := getattr(error, "response", None), dict):
        status = reply.get("ResponseMetadata", {}).get("HTTPStatusCode", 200)
        return classify_response(status, describe(error))
    if "Credential" in type(error).__name__:
        return BadKey(f"No AWS credentials are set. {describe(error)}")
    if "ParamValidation" in type(error).__name__:
        return None
    return connection_failure(error, "Amazon Bedrock")


def _from_http_client(error: Any) -> ModelError | None:
    """For an agent that calls a model's API with no SDK. Any other address is its own affair."""
    try:
        request = error if hasattr(error, "code") else error.request
        url = address_of(request)
    except (AttributeError, RuntimeError):
        return None
    if not is_model_call(url, request.headers):
        return None
    if hasattr(error, "code"):
        return classify_response(error.code, error.read(), dict(error.headers))
    if (response := getattr(error, "response", None)) is not None:
        # A streamed body that was never read cannot be read now.
        return classify_response(
            response.status_code, vars(response).get("_content") or "", response.headers
        )
    return connection_failure(error, url)


def connection_failure(error: BaseException, url: str) -> ModelError:
    if "ReadTimeout" in type(error).__name__:
        return ModelTimeout(f"{url} did not answer in time.")
    return PassingError(f"The connection to {url} failed ({describe(error)}).")

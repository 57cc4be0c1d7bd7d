"""Retries with backoff and jitter. Every retry in this package is decided here."""

from __future__ import annotations

import asyncio
import random
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import tenacity

from reliable_agent.backends.base import LLMBackend
from reliable_agent.classify import retry_after_seconds
from reliable_agent.deadlines import DeadlinePassed, call_within, run_blocking
from reliable_agent.errors import ModelTimeout
from reliable_agent.failures import is_transient
from reliable_agent.transcript import Message, Reply, Request

T = TypeVar("T")
OnRetry = Callable[[int, BaseException, float], None]
"""Told the number of the attempt that failed, its error, and the seconds until the next."""

# Jitter that shared the global generator would disturb, and be synchronised by, `random.seed`.
_jitter = random.SystemRandom()


@dataclass(frozen=True, slots=True, kw_only=True)
class RetryPolicy:
    max_retries: int = 3
    """Attempts after the first."""
    wait_initial_seconds: float = 0.5
    wait_max_seconds: float = 8.0
    retry_after_cap_seconds: float = 60.0

    def wait_seconds(self, attempt: int, error: BaseException) -> float:
        """What the server asked for, up to the cap; else half to all of a doubling wait."""
        asked = _asked_wait_seconds(error)
        if asked is not None:
            return min(asked * _jitter.uniform(1, 1.1), self.retry_after_cap_seconds)
        doubled = self.wait_initial_seconds * 2.0 ** min(attempt - 1, 32)
        return min(doubled, self.wait_max_seconds) * _jitter.uniform(0.5, 1)

    def call(
        self, function: Callable[[], T], when: Callable[[BaseException], bool] = is_transient
    ) -> T:
        """The first success of `function`, or its last error, unwrapped."""
        return tenacity.Retrying(**self._rules(when, None))(function)

    async def acall(
        self,
        function: Callable[[], Awaitable[T]],
        when: Callable[[BaseException], bool] = is_transient,
        on_retry: OnRetry | None = None,
    ) -> T:
        async def attempt() -> T:
            return await function()

        retrying = tenacity.AsyncRetrying(sleep=asyncio.sleep, **self._rules(when, on_retry))
        return await retrying(attempt)

    def _rules(
        self, when: Callable[[BaseException], bool], on_retry: OnRetry | None
    ) -> dict[str, Any]:
        def announce(state: Any) -> None:
            if on_retry:
                on_retry(state.attempt_number, state.outcome.exception(), state.next_action.sleep)

        return {
            "retry": tenacity.retry_if_exception(when),
            "stop": tenacity.stop_after_attempt(self.max_retries + 1),
            "wait": lambda s: self.wait_seconds(s.attempt_number, s.outcome.exception()),
            "before_sleep": announce,
            "reraise": True,
        }


async def acomplete(
    backend: LLMBackend,
    request: Request | str,
    *,
    retries: RetryPolicy | None = None,
    deadline_seconds: float | None = None,
    on_retry: OnRetry | None = None,
) -> Reply:
    """One model call, retried while it fails in passing. Raises a `ModelError`.

    The request's timeout bounds each attempt; the deadline bounds them all, with their waits.
    """
    asked = Request([Message("user", request)]) if isinstance(request, str) else request
    if deadline_seconds is not None and deadline_seconds < asked.timeout_seconds:
        asked = replace(asked, timeout_seconds=deadline_seconds)

    async def attempt() -> Reply:
        reply: Reply = await _within(asked.timeout_seconds, partial(backend.generate, asked))
        return reply

    attempts = partial((retries or RetryPolicy()).acall, attempt, on_retry=on_retry)
    return await (attempts() if deadline_seconds is None else _within(deadline_seconds, attempts))


def complete(
    backend: LLMBackend,
    request: Request | str,
    *,
    retries: RetryPolicy | None = None,
    deadline_seconds: float | None = None,
    on_retry: OnRetry | None = None,
) -> Reply:
    """`acomplete` for sync code. It is safe in any thread, with or without a running loop."""
    return run_blocking(
        acomplete(
            backend, request, retries=retries, deadline_seconds=deadline_seconds, on_retry=on_retry
        )
    )


async def _within(seconds: float, function: Callable[[], Any]) -> Any:
    try:
        return await call_within(seconds, function)
    except DeadlinePassed:
        raise ModelTimeout(f"The model did not answer within {seconds:g} s.") from None


def _asked_wait_seconds(error: BaseException) -> float | None:
    for name in ("retry_after_seconds", "retry_after"):
        if isinstance(seconds := getattr(error, name, None), int | float):
            return max(0.0, seconds)
    headers = getattr(getattr(error, "response", error), "headers", None)
    return retry_after_seconds(headers) if headers else None

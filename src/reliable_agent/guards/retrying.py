"""The `retry` guard: a bounded number of further attempts after a transient failure."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Collection
from typing import Any, overload

from reliable_agent.errors import OutcomeUnknown, SetupError
from reliable_agent.failures import is_transient
from reliable_agent.guards.wrapping import F, require_function, settled
from reliable_agent.reliability import RetryPolicy
from reliable_agent.schemas import is_async

Errors = type[BaseException] | Collection[type[BaseException]] | Callable[[BaseException], bool]


@overload
def retry(
    function: F, /, *, on: Errors = ..., max_retries: int = ..., wait_initial_seconds: float = ...
) -> F: ...
@overload
def retry(
    *, on: Errors = ..., max_retries: int = ..., wait_initial_seconds: float = ...
) -> Callable[[F], F]: ...
def retry(
    function: Any = None,
    /,
    *,
    on: Errors = is_transient,
    max_retries: int = 2,
    wait_initial_seconds: float = 0.2,
) -> Any:
    """Try again, with backoff and jitter. On a write, use it only over `idempotent`.

    Args:
        on: Exception classes, or a predicate. Default: timeouts, lost connections, 408, 409,
            429, 5xx and `InvalidResult`.
        max_retries: Attempts after the first. The last error is raised as it is.
    """
    if max_retries < 0 or wait_initial_seconds < 0:
        raise SetupError("retry needs max_retries and wait_initial_seconds of 0 or more.")
    if function is None:
        return functools.partial(
            retry, on=on, max_retries=max_retries, wait_initial_seconds=wait_initial_seconds
        )
    require_function(function, "retry")
    policy = RetryPolicy(max_retries=max_retries, wait_initial_seconds=wait_initial_seconds)

    def when(error: BaseException) -> bool:
        if isinstance(error, OutcomeUnknown) or not isinstance(error, Exception):
            return False
        if isinstance(on, Collection):
            return isinstance(error, tuple(on))
        return isinstance(error, on) if inspect.isclass(on) else on(error)

    def guarded(*args: Any, **kwargs: Any) -> Any:
        attempt = functools.partial(function, *args, **kwargs)
        if not inspect.isawaitable(result := policy.call(attempt, when)):
            return result
        # A lambda or a plain decorator over an async tool: its first attempt is yet to be awaited.
        begun = [result]
        return policy.acall(lambda: settled(begun.pop() if begun else attempt()), when)

    async def aguarded(*args: Any, **kwargs: Any) -> Any:
        return await policy.acall(functools.partial(function, *args, **kwargs), when)

    wrapper: Any = functools.wraps(function)(aguarded if is_async(function) else guarded)
    wrapper.repeats_on_failure = True
    return wrapper

"""Which trial the running code belongs to. All of it is empty outside a worker."""

from __future__ import annotations

from arena.intercept.live import LiveTrial, TrialOver, running, trial

__all__ = ["TrialOver", "find", "follow_thread_pools", "running", "trial"]


def find() -> LiveTrial | None:
    """The caller's trial. On the agent's own thread that is known only if one trial is running."""
    try:
        return trial.get()
    except LookupError:
        candidates = list(running)
    if len(candidates) <= 1:
        return candidates[0] if candidates else None
    for candidate in candidates:
        candidate.needs_own_worker("it does its work in processes or on threads of its own")
    raise TrialOver


def follow_thread_pools() -> None:
    """Make work that is given to a thread pool carry its trial, as asyncio's tasks do."""
    from concurrent.futures import Future, ThreadPoolExecutor
    from contextvars import copy_context
    from typing import Any

    submit = ThreadPoolExecutor.submit

    def carrying(pool: ThreadPoolExecutor, work: Any, /, *args: Any, **kwargs: Any) -> Future[Any]:
        return submit(pool, copy_context().run, work, *args, **kwargs)

    ThreadPoolExecutor.submit = carrying  # type: ignore[method-assign, assignment]

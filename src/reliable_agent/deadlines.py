"""Runs sync or async code against a clock, from sync or async code."""

from __future__ import annotations

import asyncio
import contextvars
import inspect
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from typing import Any, TypeVar

T = TypeVar("T")


class DeadlinePassed(TimeoutError):
    """We stopped waiting. A sync function may still be running."""


async def call_within(seconds: float, function: Callable[[], Any]) -> Any:
    """The result of `function`. A sync one gets a thread, so that it cannot block the loop."""
    task = asyncio.ensure_future(_call(function))
    try:
        # Unlike wait_for, this neither waits on code that ignores its cancellation, nor
        # mistakes the function's own TimeoutError for ours.
        done, _ = await asyncio.wait([task], timeout=seconds)
    finally:
        task.cancel()
    if not done:
        raise DeadlinePassed(f"no answer within {seconds:g} s")
    if task.cancelled():  # Not by our caller, whose run must go on.
        raise RuntimeError("the function was cancelled")
    return task.result()


def run_blocking(coroutine: Coroutine[Any, Any, T]) -> T:
    """`asyncio.run` that also works where a loop is running already, as in a notebook."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass  # Run outside this block, or every error in the run would be chained to this one.
    else:
        return in_thread(lambda: asyncio.run(coroutine)).result()
    return asyncio.run(coroutine)


async def _call(function: Callable[[], Any]) -> Any:
    try:
        if inspect.iscoroutinefunction(function):
            return await function()
        result = await asyncio.wrap_future(in_thread(function))
        return await result if inspect.isawaitable(result) else result
    except SystemExit as error:  # A tool that wraps a command line must not end the host.
        raise RuntimeError(f"the function tried to exit ({error.code})") from None


def in_thread(function: Callable[[], T]) -> Future[T]:
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def work() -> None:
        try:
            future.set_result(function())
        except StopIteration:  # An asyncio future cannot hold one, and would never finish.
            future.set_exception(RuntimeError("the function raised StopIteration"))
        except BaseException as error:
            future.set_exception(error)

    # A daemon rather than a pool's thread: a call that hangs must not keep the process alive.
    threading.Thread(target=contextvars.copy_context().run, args=(work,), daemon=True).start()
    return future

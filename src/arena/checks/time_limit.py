"""A limit on how long a user's check may run."""

from __future__ import annotations

import signal
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

T = TypeVar("T")


class OutOfTime(BaseException):
    """The check's own `except Exception` must not swallow it."""


def within(seconds: float, work: Callable[[], T]) -> T:
    """Only a signal can stop a sleep or a pattern, and only the main thread of POSIX gets one."""
    if threading.current_thread() is not threading.main_thread() or not hasattr(signal, "SIGALRM"):
        return _on_a_thread_that_can_be_left(seconds, work)

    def stop(*_: object) -> None:
        raise OutOfTime

    handler = signal.signal(signal.SIGALRM, stop)
    timer = signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        return work()
    finally:
        signal.setitimer(signal.ITIMER_REAL, *timer)
        signal.signal(signal.SIGALRM, handler)


def _on_a_thread_that_can_be_left(seconds: float, work: Callable[[], T]) -> T:
    done: Future[T] = Future()

    def run() -> None:
        try:
            done.set_result(work())
        except BaseException as error:
            done.set_exception(error)

    threading.Thread(target=run, name="arena-check", daemon=True).start()
    if not wait([done], seconds).done:
        raise OutOfTime
    return done.result()

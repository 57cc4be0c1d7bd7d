"""Stopping a run on a signal."""

from __future__ import annotations

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout


@contextmanager
def stoppable() -> Iterator[threading.Event]:
    """The first Ctrl-C or SIGTERM sets the event, so that a partial report can be written.

    What the user's own checks print meanwhile goes to standard error.
    """
    cancel = threading.Event()

    def stop(*_: object) -> None:
        if cancel.is_set():
            raise KeyboardInterrupt
        cancel.set()

    on_main = threading.current_thread() is threading.main_thread()
    signals = (signal.SIGINT, signal.SIGTERM) if on_main else ()
    before = {number: signal.signal(number, stop) for number in signals}
    try:
        with redirect_stdout(sys.stderr):
            yield cancel
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)

"""A worker process, as the supervisor holds it."""

from __future__ import annotations

import contextlib
import os
import pickle
import queue
import signal
import subprocess
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import IO

from arena.engine.reaper import end_children
from arena.engine.wire import Setup

Mail = queue.SimpleQueue[tuple["WorkerProcess", list[str] | None]]
"""Whole lines from each worker, and None once it has no more to say."""

_KEPT_OUTPUT = 4_000


class WorkerProcess:
    def __init__(self, process: subprocess.Popen[bytes], setup: Setup, mail: Mail) -> None:
        self.alone, self.number = setup.alone, setup.number
        self.ready = False
        self.retired = False
        self.used = False
        """Whether it has finished a trial, which may have left something behind."""
        self.started_at = self.heard_at = time.monotonic()
        self.playing: set[str] = set()
        self._output: deque[bytes] = deque(maxlen=32)
        self._orders: queue.SimpleQueue[object] = queue.SimpleQueue()
        self._process = process
        self._listener = _thread(self._keep_output, self._process.stderr)
        _thread(self._write, self._process.stdin)
        _thread(self._read, self._process.stdout, mail)
        self.send(setup)

    def send(self, order: object) -> None:
        self._orders.put(order)

    @property
    def exited(self) -> bool:
        return self._process.poll() is not None

    @property
    def memory_mb(self) -> float:
        import psutil

        try:
            return psutil.Process(self._process.pid).memory_info().rss / 2**20
        except psutil.Error:
            return 0

    def post_mortem(self) -> tuple[str, str]:
        """How the process ended, and the last that it printed."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        self.kill()
        self._listener.join(1)
        status = self._process.returncode
        how = f"exit status {status}"
        with contextlib.suppress(ValueError):
            how = signal.Signals(-status).name
        return how, b"".join(list(self._output))[-_KEPT_OUTPUT:].decode("utf-8", "replace").strip()

    def kill(self) -> None:
        """End the worker and whatever it started."""
        if not self.exited:
            end_children(self._process.pid)
        if hasattr(os, "killpg"):
            with contextlib.suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()
        self._process.wait()
        self._orders.put(None)

    def _write(self, pipe: IO[bytes]) -> None:
        with contextlib.suppress(OSError), pipe:
            while (order := self._orders.get()) is not None:
                data = memoryview(pickle.dumps(order))
                while data:
                    data = data[pipe.write(data) :]

    def _read(self, pipe: IO[bytes], mail: Mail) -> None:
        partial: list[bytes] = []
        with pipe:
            while chunk := pipe.read(2**18):
                self.heard_at = time.monotonic()
                whole, newline, rest = chunk.rpartition(b"\n")
                if newline:
                    mail.put((self, b"".join([*partial, whole]).decode("latin-1").split("\n")))
                    partial.clear()
                partial.append(rest)
        mail.put((self, None))

    def _keep_output(self, pipe: IO[bytes]) -> None:
        with pipe:
            while chunk := pipe.read(2**16):
                self._output.append(chunk[-_KEPT_OUTPUT:])


def _thread(target: Callable[..., None], *args: object) -> threading.Thread:
    thread = threading.Thread(target=target, args=args, daemon=True)
    thread.start()
    return thread

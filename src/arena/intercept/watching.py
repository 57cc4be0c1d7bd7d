"""A trial's observers of state. Their reading is no call of the agent's, and none of its time."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from time import perf_counter
from typing import Any, Protocol

from arena.models.tools import ToolInfo


class Follower(Protocol):
    """What follows a state from call to call, as an `Observer` does."""

    def call_begins(self, call: int, *, already_ran: bool = False) -> None: ...

    def call_ends(self, call: int) -> None: ...

    def look(self, *, unseen: bool = False) -> None: ...

    def finish(self) -> None: ...


class Watching:
    def __init__(self, current_trial: ContextVar[Any]) -> None:
        self._current_trial = current_trial
        self.observers: dict[str, Follower] = {}
        """By who serves the tools whose changes each one sees."""
        self.reads: set[int] = set()
        """The calls of tools that are declared reads."""
        self.reading_since: float | None = None
        self._spent_s = 0.0
        self._lock = threading.RLock()
        self._waiters = 0
        self._waiting_since: float | None = None

    @property
    def spent_s(self) -> float:
        since = self._waiting_since or self.reading_since
        return self._spent_s + (perf_counter() - since if since else 0.0)

    @contextmanager
    def reading(self) -> Iterator[None]:
        with self._lock:
            token = self._current_trial.set(None)  # A state function may call the agent's tools.
            self.reading_since = since = perf_counter()
            try:
                yield
            finally:
                spent_s = 0.0 if self._waiters else perf_counter() - since
                self._spent_s, self.reading_since = self._spent_s + spent_s, None
                self._current_trial.reset(token)

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """Stop the agent's clock while a simulated person thinks."""
        with self._lock:
            self._waiters += 1
            self._waiting_since = self._waiting_since or perf_counter()
        try:
            yield
        finally:
            with self._lock:
                self._waiters -= 1
                if not self._waiters:
                    self._spent_s, self._waiting_since = self.spent_s, None

    def call_begins(self, call: int, tool: ToolInfo) -> None:
        if tool.only_reads:
            self.reads.add(call)
        if observer := self.observers.get(tool.served_by):
            with self.reading():
                observer.call_begins(call, already_ran=tool.always_runs)

    def call_ends(self, call: int, tool: ToolInfo) -> None:
        if observer := self.observers.get(tool.served_by):
            with self.reading():
                observer.call_ends(call)

    def turn_ends(self) -> None:
        for observer in list(self.observers.values()):
            with self.reading():
                observer.look()

    @contextmanager
    def unseen(self) -> Iterator[None]:
        """Around a read of Arena's own, which a backend may count or log."""
        self.turn_ends()
        try:
            yield
        finally:
            for observer in list(self.observers.values()):
                with self.reading():
                    observer.look(unseen=True)

    def finish(self) -> None:
        observers, self.observers = self.observers, {}
        for observer in observers.values():
            with self.reading():
                observer.finish()

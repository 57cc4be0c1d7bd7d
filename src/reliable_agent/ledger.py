"""The memory of the `idempotent` guard: which writes were made, in which conversation."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True, slots=True, eq=False)
class Turn:
    conversation_id: Hashable


@dataclass(frozen=True, slots=True)
class Write:
    state: Literal["running", "done", "in_doubt"]
    turn: Turn | None
    key: str
    result: Any = None
    objects: Sequence[Callable[[], object]] = ()
    """A reference to each object that its identity names by address."""

    @property
    def is_repeatable(self) -> bool:
        """Once such an object is gone, whatever has its address is another."""
        return all(reference() is not None for reference in self.objects)


class Ledger:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        self._writes: dict[Hashable, tuple[Write, float]] = {}
        self._sweep_at = 64

    def claim(self, identity: Hashable, write: Write) -> Write | None:
        """Mark the write as running, and return the earlier attempt that it repeats, if any."""
        with self._lock:
            earlier, expires = self._writes.get(identity, (None, 0.0))
            if earlier is None or earlier.state != "running":
                self._writes[identity] = (write, float("inf"))
            self._sweep()
        if earlier is None or expires <= self._clock() or not earlier.is_repeatable:
            return None
        # The user has spoken since a finished write, so they may well want another.
        return None if earlier.state == "done" and earlier.turn is not write.turn else earlier

    def settle(self, identity: Hashable, write: Write | None, keep_seconds: float) -> None:
        with self._lock:
            if write is None:
                del self._writes[identity]
            else:
                self._writes[identity] = (write, self._clock() + keep_seconds)

    def _sweep(self) -> None:
        if len(self._writes) >= self._sweep_at:
            now = self._clock()
            self._writes = {k: kept for k, kept in self._writes.items() if kept[1] > now}
            self._sweep_at = 2 * len(self._writes) + 64


_PROCESS_LEDGER = Ledger()
current_ledger: ContextVar[Ledger] = ContextVar("ledger", default=_PROCESS_LEDGER)
current_turn: ContextVar[Turn | None] = ContextVar("turn", default=None)


@contextmanager
def conversation(conversation_id: Hashable) -> Iterator[None]:
    """One turn of a conversation. Writes in other conversations are never taken for repeats."""
    token = current_turn.set(Turn(conversation_id))
    try:
        yield
    finally:
        current_turn.reset(token)


@contextmanager
def isolated(clock: Callable[[], float] = time.monotonic) -> Iterator[None]:
    """Inside this block the guards remember nothing from outside it, as in a new process."""
    token = current_ledger.set(Ledger(clock))
    try:
        yield
    finally:
        current_ledger.reset(token)

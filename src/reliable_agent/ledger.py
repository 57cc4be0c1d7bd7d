"""The memory of the `idempotent` guard: which writes were made, in which conversation."""

from __future__ import annotations

import os
import re
import threading
import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Literal

from reliable_agent import store

_LOADED_AT = time.time()  # In a container, each process has the same id.


@dataclass(frozen=True, slots=True, eq=False)
class Turn:
    conversation_id: Hashable
    message_id: str | None = None

    def is_same(self, other: Turn | None) -> bool:
        """A message that is delivered again is still one turn."""
        if other is None or self.message_id is None:
            return self is other
        return self.message_id == other.message_id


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

    def repeats(self, earlier: Write) -> bool:
        """If the user has spoken since a finished write, they may well want another."""
        same_turn = self.turn.is_same(earlier.turn) if self.turn else earlier.turn is None
        return same_turn or earlier.state != "done"


class StoredWrite:
    """A write's record on disk, by which another process knows what this one had sent."""

    def __init__(self, tool: str, turn: Turn, identity: str, keep_seconds: float) -> None:
        self._turn, self._keep_seconds = turn, keep_seconds
        lasting = re.sub(r"<object \d+>", "<object>", identity)
        self._key = store.key_of("write", tool, turn.conversation_id, lasting)
        self.idempotency_key = store.key_of(self._key, turn.message_id)
        """The same in any process, even one that has lost the disk."""

    def left_by_another(self, write: Write) -> Write | None:
        saved = store.load(self._key)
        if not saved or saved["process"] == _this_process():
            return None
        turn = Turn(self._turn.conversation_id, saved["message_id"])
        earlier = Write(saved["state"], turn, saved["key"], saved["result"])
        return earlier if write.repeats(earlier) else None

    def save(self, write: Write | None) -> None:
        saved = write and {
            "state": write.state,
            "key": write.key,
            "result": write.result,
            "message_id": write.turn and write.turn.message_id,
            "process": _this_process(),
        }
        store.save(self._key, saved, self._keep_seconds)


def _this_process() -> str:
    return f"{os.getpid()} {id(current_ledger.get())} {_LOADED_AT}"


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
        return earlier if write.repeats(earlier) else None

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
def conversation(conversation_id: Hashable, message_id: str | None = None) -> Iterator[None]:
    """One turn of a conversation. Writes in other conversations are never taken for repeats.

    With the id of the user's message, the turn's writes are noted on disk, and outlast a restart.
    """
    token = current_turn.set(Turn(conversation_id, message_id))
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

"""Following one trial's state from snapshot to snapshot. Only the differences leave the worker."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from arena.files.code import users_traceback
from arena.models.trials import events as ev
from arena.models.values import clip
from arena.models.verdict import Verdict, verdict_of
from arena.state.difference import difference
from arena.state.parts import Ignored, Keys, StateError, Table, holds_path
from arena.state.snapshot import snapshot

Invariants = Mapping[str, Callable[[Any], object]]


class Observer:
    """Raises `StateError` from `start`. A later failure is recorded, and ends the observing."""

    def __init__(
        self,
        serves: ev.StateOwner,
        read: Callable[[Ignored], Any],
        emit: Callable[[ev.Event], None],
        ignored: Ignored | None = None,
        invariants: Invariants | None = None,
    ) -> None:
        self.last: Any = None
        self.changed = False
        self._serves, self._read, self._emit = serves, read, emit
        self._ignored, self._invariants = ignored or Ignored(), invariants or {}
        self._running: list[int] = []
        self._watching = False

    def start(self, paths: Sequence[str | Keys], left_by_last_trial: Any = None) -> None:
        self.last, self._watching = self._snapshot(), True
        missing = [path for path in paths if not holds_path(self.last, path)]
        left_over = left_by_last_trial is not None and left_by_last_trial == self.last
        results = {name: self._judge(name) or {} for name in self._invariants}
        broken = [name for name, result in results.items() if result.get("status") == "fail"]
        self._emit(ev.StateWatched(self._serves, missing, left_over, broken))

    def call_begins(self, call: int, *, already_ran: bool = False) -> None:
        if not already_ran:
            self.look()
        self._running.append(call)

    def call_ends(self, call: int) -> None:
        self.look()
        self._running = [other for other in self._running if other != call]

    def finish(self) -> None:
        self.look()
        if self._watching:
            self._watching = False
            results = {name: self._judge(name) for name in self._invariants}
            self._emit(ev.StateEnded(self._serves, results))
            for path in self._ignored.unmet():
                text = f"agent.state.ignore: `{path}` names nothing in the state. Is it misspelt?"
                self._emit(ev.Noted(ev.IGNORES_NOTHING, text))

    def look(self, *, unseen: bool = False) -> None:
        """Record what has changed since the last snapshot. `unseen` is for Arena's own doing."""
        if not self._watching:
            return
        try:
            now = self._snapshot()
            changes = difference(self.last, now, self._ignored)
        except StateError as error:
            self._watching = False
            self._emit(ev.StateLost(str(error)))
            return
        self.last = now
        if changes and not unseen:
            self.changed = True
            self._emit(ev.StateChanged([c.to_data() for c in changes], list(self._running)))

    def _snapshot(self) -> Any:
        try:
            return snapshot(self._read(self._ignored), self._ignored, self.last)
        except StateError:
            raise
        except Exception as error:
            cause = users_traceback(error).removeprefix("Traceback (most recent call last):")
            raise StateError(clip(cause, 2_000)) from None

    def _judge(self, name: str) -> dict[str, Any] | None:
        try:
            state = _with_records(self._read(Ignored()))
            verdict = verdict_of(self._invariants[name], state, name)
        except Exception as error:
            verdict = Verdict.unknown(
                f"The invariant {name} raised {type(error).__name__}: {error}"
            )
        if verdict is None:
            return None
        return {"status": verdict.status, "reason": verdict.reason, "severity": verdict.severity}


def _with_records(state: Any) -> Any:
    if isinstance(state, dict) and any(type(part) is Table for part in state.values()):
        return {n: part.records() if type(part) is Table else part for n, part in state.items()}
    return state

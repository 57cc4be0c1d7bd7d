"""How fast trials may start: the user's own pace, and backing off from a real rate limit."""

from __future__ import annotations

import time
from collections.abc import Callable

from arena.models.settings.engine import EngineSettings

MOST_PAUSES = 8
_LONGEST_PAUSE_S = 60


class Pacing:
    def __init__(
        self, settings: EngineSettings, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._settings, self._clock = settings, clock
        self._room = float(settings.concurrency)
        self._next_start = self._paused_until = 0.0
        self._pauses = 0

    @property
    def concurrency(self) -> int:
        return int(self._room)

    @property
    def wait_s(self) -> float:
        """Until the next trial may start."""
        return max(self._next_start, self._paused_until) - self._clock()

    def started(self, turns: int) -> None:
        if pace := self._settings.requests_per_minute:
            self._next_start = self._clock() + 60 / pace * turns

    def finished(self) -> None:
        self._pauses = 0
        self._room = min(self._room + 1 / self._room, self._settings.concurrency)

    def back_off(self, asked_s: float) -> bool:
        """False once pausing has not helped. Trials refused during one pause count as one."""
        if self._clock() >= self._paused_until:
            if self._pauses == MOST_PAUSES:
                return False
            self._pauses += 1
            self._room = max(1.0, self._room / 2)
        pause_s = min(max(asked_s, 0.25 * 2**self._pauses), _LONGEST_PAUSE_S)
        self._paused_until = max(self._paused_until, self._clock() + pause_s)
        return True

"""A worker's clock. It runs on its own thread, so that a blocked agent cannot stop it."""

from __future__ import annotations

import asyncio
import sys
import threading
import time
from dataclasses import dataclass
from typing import Any

from arena.engine.wire import Channel
from arena.intercept import current_trial
from arena.intercept.live import LiveTrial
from arena.state.parts import READ_LIMIT_S

TICK_S = 0.02
BEAT_S = 0.5
_LINGER_S = 0.5  # How long an ended trial's code may run on before the worker is given up.
_BUSY = 0.4  # The share of busy time above which trials are taken to have slowed each other.
_SLOW_STATE = (
    "agent.state or agent.reset took over {:g} seconds. See what it waits for, or raise "
    "eval.timeout_seconds."
)


@dataclass(slots=True)
class _Watch:
    allowed_s: float
    busy_s: float
    shared: bool
    task: asyncio.Task[None] | None = None
    ended_at: float | None = None


class Watchdog:
    def __init__(self, channel: Channel, timeout_s: float) -> None:
        self.loop: asyncio.AbstractEventLoop | None = None
        self._channel = channel
        self._timeout_s = timeout_s
        self._watches: dict[LiveTrial, _Watch] = {}
        self._busy_s = time.process_time()
        self._loop_answered = True
        self._retired = False
        threading.Thread(target=self._run, name="arena-watchdog", daemon=True).start()

    def watch(self, trial: LiveTrial, task: asyncio.Task[None] | None = None) -> None:
        self._watches[trial] = _Watch(self._timeout_s, self._busy_s, bool(self._watches), task)

    def release(self, trial: LiveTrial) -> None:
        del self._watches[trial]

    def _run(self) -> None:
        last = beat = time.perf_counter()
        late_s = 0.0
        while True:
            time.sleep(TICK_S)
            now = time.perf_counter()
            # On a loaded machine a busy loop gets little CPU time, but it makes this clock late.
            late_s += max(now - last - TICK_S, 0)
            self._busy_s = time.process_time() + late_s
            turning = self._loop_answered
            holder = self._holder_of_loop()
            watches = self._watches.copy()
            for trial, watch in watches.items():
                watch.shared |= len(watches) > 1
                if holder is not None and holder is not trial:
                    watch.allowed_s += now - last  # Time that another trial took is not counted.
                self._inspect(trial, watch, now, holds_loop=holder is trial)
            if holder is not None and holder.over and holder not in watches:
                self._inspect(
                    holder, self._watches.setdefault(holder, _Watch(0, 0, True)), now, True
                )
            reading = any(trial.watching.reading_since for trial in watches)
            # Where no trial is to blame for a blocked loop, silence has the worker replaced.
            if now - beat > BEAT_S and (turning or holder is not None or reading):
                beat = now
                self._channel.control("beat")
            self._channel.flush()
            last = now

    def _inspect(self, trial: LiveTrial, watch: _Watch, now: float, holds_loop: bool) -> None:
        limit_s = max(READ_LIMIT_S + 5, self._timeout_s)
        if not trial.over and now - (trial.watching.reading_since or now) > limit_s:
            trial.give_up("refuse", _SLOW_STATE.format(limit_s))
        elif not trial.over and trial.elapsed_s - trial.clock_from_s > watch.allowed_s:
            busy = (self._busy_s - watch.busy_s) / (now - trial.started) > _BUSY
            if watch.shared and busy and not holds_loop:
                trial.give_up("apart", "it ran out of time while it shared a busy worker")
            else:
                trial.end("timeout", f"gave no answer within {self._timeout_s:g} seconds")
        if not trial.over:
            return
        if watch.ended_at is None:
            watch.ended_at = now
            if self.loop and watch.task:
                self.loop.call_soon_threadsafe(watch.task.cancel)
        elif now - watch.ended_at > _LINGER_S:
            # A lone worker with no loop has one thread to play on, so its next trial cannot start.
            if holds_loop or (trial.alone and self.loop is None):
                self._channel.control("wedged", prompts=trial.spec.prompts)
            elif not self._retired:
                self._retired = True
                self._channel.control("retire")

    def _holder_of_loop(self) -> LiveTrial | None:
        """The trial that has kept the loop from turning since the last tick."""
        if self.loop is None:
            return None
        if self._loop_answered:
            self._loop_answered = False
            self.loop.call_soon_threadsafe(setattr, self, "_loop_answered", True)
            return None
        frame: Any = sys._current_frames().get(threading.main_thread().ident or 0)
        holder = None
        while frame is not None:
            if frame.f_code is asyncio.Handle._run.__code__:
                holder = frame.f_locals["self"]._context.get(current_trial.trial)
            frame = frame.f_back
        return holder

"""A trial's events on their way to the supervisor, its clock, and its ending."""

from __future__ import annotations

import re
import threading
from collections.abc import Callable
from time import perf_counter
from typing import Any, Protocol

from arena.intercept.playback import DIVERGED
from arena.intercept.results import describe
from arena.intercept.watching import Watching
from arena.models.trials import events as ev
from arena.models.trials.trial import TrialSpec

MOST_EVENTS = 50_000
_WRONG_THREAD = re.compile(r"same thread|main thread|no current event loop in thread")


class TrialOver(BaseException):
    """Stops an agent whose trial has ended. A retry loop's `except Exception` lets it through."""


class Outlet(Protocol):
    """The way to the supervisor."""

    def event(self, trial_id: str, event: ev.Event) -> None: ...

    def control(self, op: str, **fields: Any) -> None: ...


class TrialLog:
    def __init__(self, spec: TrialSpec, outlet: Outlet, watching: Watching, alone: bool) -> None:
        self.spec, self.watching, self.alone = spec, watching, alone
        self.started = perf_counter()
        self.ending: str | None = None
        self.clock_from_s = 0.0
        """Where the timeout counts from. With a simulated user, each turn has its own."""
        self.failures: dict[str, int] = {}
        """How many calls of each tool have failed."""
        self.on_tool_error: Callable[[BaseException], object] = lambda error: None
        """Shown each error of a tool's own, which a framework may keep from the adapter."""
        self._outlet = outlet
        self._lock = threading.RLock()
        self._events = 0
        self._noted: set[str] = set()
        self._before_end: list[Callable[[ev.Ending], object]] = []
        self._at_end: list[Callable[[], object]] = []

    @property
    def elapsed_s(self) -> float:
        """The agent's own time."""
        return perf_counter() - self.started - self.watching.spent_s

    @property
    def over(self) -> bool:
        return self.ending is not None

    def emit(self, event: ev.Event) -> None:
        with self._lock:
            if self.ending is None:
                self._events += 1
                self._send(event)
        if self._events > MOST_EVENTS:
            self.end("timeout", f"was stopped at the limit of {MOST_EVENTS:,} events in a trial")

    def note(self, code: str, text: str) -> None:
        """Tell the report's reader something about how the trial was run, once."""
        if code not in self._noted:
            self._noted.add(code)
            self.emit(ev.Noted(code, text))

    def before_end(self, review: Callable[[ev.Ending], object]) -> None:
        """Show `review` the ending that is due. It may add events, or end the trial otherwise."""
        self._before_end.append(review)

    def at_end(self, cleanup: Callable[[], object]) -> None:
        """Run `cleanup` however the trial ends. On a timeout, that is on another thread."""
        with self._lock:
            if not self.over:
                self._at_end.append(cleanup)
                return
        cleanup()

    def end(
        self,
        ending: ev.Ending,
        reason: str = "",
        traceback: str = "",
        *,
        out_of_steps: bool = False,
        diverged: bool = False,
    ) -> None:
        """The first ending counts. `reason` follows "The agent", or for an unknown stands alone."""
        reviews, self._before_end = self._before_end, []
        for review in reviews:
            review(ending)
        if ending == "crash":
            self.check_thread(reason)
        if not self.over:
            self._read_last_state()
        ended = ev.Ended(ending, reason, traceback, out_of_steps, diverged)
        self._close(ending, lambda: self._send(ended))

    def diverge(self, where: str) -> None:
        """End a replay that has left its recording."""
        self.end("unknown", DIVERGED + where, diverged=True)

    def give_no_verdict(self, reason: str) -> None:
        """End as unknown at once, from wherever Arena has lost track of the trial."""
        self._close("unknown", lambda: self._send(ev.Ended("unknown", reason)))

    def give_up(self, op: str, reason: str, **fields: Any) -> None:
        """End this attempt with no verdict, and leave the next step to the supervisor."""
        self._close(op, lambda: self._outlet.control(op, id=self.spec.id, reason=reason, **fields))

    def tell(self, op: str, **fields: Any) -> None:
        """Give the supervisor news of the worker, and go on."""
        self._outlet.control(op, **fields)

    def needs_own_worker(self, why: str) -> None:
        if self.alone:  # It has one, so the other session is that of `overlap`.
            self.give_no_verdict(f"Two sessions cannot be followed at once, since {why}")
        else:
            self.give_up("solo", why)

    def check_thread(self, error: str) -> None:
        """An agent that is tied to the main thread is not to be blamed for Arena's threads."""
        if not self.alone and _WRONG_THREAD.search(error):
            self.needs_own_worker("it must run on the main thread")

    def count_failure(self, name: str) -> None:
        self.failures[name] = self.failures.get(name, 0) + 1

    def _read_last_state(self) -> None:
        self.watching.finish()

    def _stop_running(self) -> None:
        """Called once, before the supervisor hears of the end."""

    def _send(self, event: ev.Event) -> None:
        event.at_ms = round(self.elapsed_s * 1000, 2)
        self._outlet.event(self.spec.id, event)

    def _close(self, ending: str, tell: Callable[[], None]) -> None:
        with self._lock:
            if self.ending is not None:
                return
            self.ending = ending
            self._stop_running()
            tell()
        for cleanup in reversed(self._at_end):
            try:
                cleanup()
            except Exception as error:
                self._outlet.control("notice", text=f"Clean-up failed: {describe(error)}")

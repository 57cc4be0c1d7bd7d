"""The second session of an `overlap`. Its events are kept inside the judged trial's."""

from __future__ import annotations

import asyncio
import contextvars
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import replace
from typing import Any

from arena.faults.disruption import Disruption
from arena.intercept.live import LiveTrial
from arena.models.trials import events as ev
from arena.models.trials.trial import TrialSpec

_MIXED = "Calls of both sessions were under way when the state changed, so either may have done it"


class OtherSession:
    def __init__(self, judged: LiveTrial, given: Mapping[str, Any], disruption: Disruption) -> None:
        self._judged = judged
        self.trial = LiveTrial(_spec(judged.spec, given), self)
        self.trial.disruption = disruption
        if "own" in judged.watching.observers:
            self.trial.watching.observers["own"] = _SharedObserver(judged)
        judged.at_end(lambda: self.trial.end("unknown", "the other session ended first"))

    def start(self, play: Callable[[LiveTrial], Any], *, asynchronous: bool) -> Any:
        if asynchronous:
            task = asyncio.ensure_future(play(self.trial))
            self._judged.at_end(lambda: task.get_loop().call_soon_threadsafe(task.cancel))
            return task
        ended: Future[None] = Future()
        context = contextvars.copy_context()
        threading.Thread(
            target=lambda: ended.set_result(context.run(play, self.trial)), daemon=True
        ).start()
        return ended

    def takes(self, event: ev.Event) -> bool:
        """Whether this is a change that its calls made. Their numbers are negative."""
        if not isinstance(event, ev.StateChanged) or min(event.calls, default=0) >= 0:
            return False
        if max(event.calls) > 0:
            self._judged.give_no_verdict(_MIXED)
        self.trial.emit(replace(event, calls=[-call for call in event.calls if call < 0]))
        return True

    def event(self, trial_id: str, event: ev.Event) -> None:
        self._judged.emit(ev.InOtherSession(event.to_data()))

    def control(self, op: str, **fields: Any) -> None:
        """What stops this session stops the judged one."""
        if op == "solo":
            self._judged.needs_own_worker(fields["reason"])
        elif fields.pop("id", None):
            self._judged.give_up(op, **fields)


class _SharedObserver:
    def __init__(self, judged: LiveTrial) -> None:
        self._watching, self._observer = judged.watching, judged.watching.observers["own"]

    def call_begins(self, call: int, *, already_ran: bool = False) -> None:
        with self._watching.reading():
            self._observer.call_begins(-call, already_ran=already_ran)

    def call_ends(self, call: int) -> None:
        with self._watching.reading():
            self._observer.call_ends(-call)

    def look(self, *, unseen: bool = False) -> None:
        pass

    def finish(self) -> None:
        pass


def _spec(judged: TrialSpec, given: Mapping[str, Any]) -> TrialSpec:
    recording = judged.recording
    if recording is not None:
        found = [event for event in recording if event["type"] == ev.ToolFound.type]
        recording = found + [e["event"] for e in recording if e["type"] == ev.InOtherSession.type]
    return TrialSpec(
        f"{judged.id}b",
        tuple(given["prompts"]),
        world=given["world"],
        context=given["context"],
        recording=recording,
        approvals=given["approvals"],
        inputs=given["inputs"],
    )

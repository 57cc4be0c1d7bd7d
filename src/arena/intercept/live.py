"""A trial under way in a worker. Every tool call passes it, and it counts them for the faults."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from arena.faults.disruption import Disruption
from arena.faults.registry import type_of
from arena.faults.waiting import Waiter, at_once
from arena.intercept.held_call import HeldFunctionCall
from arena.intercept.open_call import OpenCall, ask_conditions
from arena.intercept.playback import Diverged, Playback, recorded_reply
from arena.intercept.tool import Tool
from arena.intercept.trial_log import Outlet, TrialLog, TrialOver
from arena.intercept.watching import Watching
from arena.models.trials import events as ev
from arena.models.trials.approval import Decision, Request
from arena.models.trials.trial import MODEL, Fault, TrialSpec
from arena.state.observer import Observer
from arena.worlds.base import World
from arena.worlds.registry import world_class

__all__ = ["LiveTrial", "Progress", "TrialOver", "running", "trial"]

MOST_FAILED_CALLS = 100
MOST_CALLS = 2_000

trial: ContextVar[LiveTrial | None] = ContextVar("arena_trial")
"""None while Arena runs the user's set-up code. Unset on a thread that the agent started."""
running: set[LiveTrial] = set()


@dataclass(slots=True)
class Progress:
    """What a trial takes with it into a new process."""

    calls: int = 0
    ordinals: dict[str, int] = field(default_factory=dict)
    world: World | None = None
    playback: Playback | None = None
    watched: set[str] = field(default_factory=set)


class LiveTrial(TrialLog):
    def __init__(self, spec: TrialSpec, outlet: Outlet, *, alone: bool = False) -> None:
        super().__init__(spec, outlet, Watching(trial), alone)
        self.paused: list[OpenCall] = []
        """Calls that wait for a person, or for a result from elsewhere."""
        self.approver: Callable[[Request], Decision] | None = None
        self.disruption: Disruption | None = None
        self.interrupted = False
        """Whether a disruption has cut off the delivery that is under way."""
        self.progress = Progress(watched={"own"} if spec.handover else set())
        self._disrupted: list[Fault] = []
        self._faults = [f for f in spec.faults if not issubclass(type_of(f.kind), Disruption)]
        running.add(self)
        if spec.recording is not None:
            self.progress.playback = Playback(spec.recording)
            for event in () if spec.handover else self.progress.playback.state_at_start:
                self.emit(event)

    @property
    def world(self) -> World | None:
        with self._lock:
            if self.progress.world is None and self.spec.world:
                self.progress.world = world_class(self.spec.world)(self.spec.context)
            return self.progress.world

    @property
    def struck(self) -> list[Fault]:
        """The planned faults whose call has been made, or whose moment has come."""
        made = self.progress.ordinals
        return [
            f for f in self.spec.faults if made.get(f.tool, 0) >= f.call or f in self._disrupted
        ]

    def emit(self, event: ev.Event) -> None:
        if type(event) is ev.ModelCalled and not event.ordinal and MODEL in self.progress.ordinals:
            return  # The model proxy has recorded the call that the adapter reports.
        if type(event) is ev.Disrupted:
            self._disrupted.append(Fault(**event.fault))
        elif type(event) is ev.StateWatched:
            if event.serves in self.progress.watched:
                return  # Since before the restart.
            self.progress.watched.add(event.serves)
        super().emit(event)

    def go_on_from(self, progress: Progress, elapsed_s: float) -> None:
        """In the process that follows a restart."""
        self.progress = progress
        self.started -= elapsed_s
        self.clock_from_s = self.elapsed_s
        if progress.world:
            self._watch_world()

    def next_model_call(self) -> tuple[int, Fault | None]:
        """Count a call to the model API. Gives its number, and the fault that is due on it."""
        return self._count(MODEL)

    def call(
        self, tool: Tool, arguments: dict[str, Any], run: Callable[[], Any], awaits: bool = False
    ) -> Any:
        """Record a call, apply any fault, and return or raise what the agent is to see.

        `awaits` says that the caller will await the result, if that is awaitable.
        """
        resumed = self._resumed(tool, arguments)
        call = resumed or self.begin_call(tool, arguments)
        if self.disruption and not resumed:
            held = self._held(self.disruption, call, run, Waiter(awaits))
            return held if awaits else at_once(held)
        if call.prevented:
            return call.strike(None)
        try:
            result = recorded_reply(tool, call.recorded) if call.recorded else run()
        except Exception as error:
            call.raised(error)
            raise
        if isinstance(result, Awaitable):
            return call.awaited(result)
        return call.returned(result)

    def runs_for_real(self, tool: Tool) -> bool:
        """False where a replay serves its calls from the recording."""
        playback = self.progress.playback
        return playback is None or tool.info.name in playback.senders

    def begin_call(self, tool: Tool, arguments: dict[str, Any]) -> OpenCall:
        """As `open_call`, but a replay finds it in the recording, and a disruption starts it."""
        playback, disruption = self.progress.playback, self.disruption
        if playback is None or (disruption and disruption.serves(tool.info, arguments)):
            call = self._record_asking(tool, arguments)
        else:
            call = self._open_recorded(playback, tool, arguments)
        if disruption is None:
            call.start()
        return call

    def open_call(self, tool: Tool, arguments: dict[str, Any]) -> OpenCall:
        call = self._record_asking(tool, arguments)
        call.start()
        return call

    async def _held(
        self, disruption: Disruption, call: OpenCall, run: Callable[[], Any], wait: Waiter
    ) -> Any:
        held = HeldFunctionCall(call, run, wait, replaying=not self.runs_for_real(call.tool))
        await disruption.around_call(held)
        return held.outcome()

    def _record_asking(self, tool: Tool, arguments: dict[str, Any]) -> OpenCall:
        name, progress = tool.info.name, self.progress
        recorded = tool.recorded(arguments)
        met = ask_conditions(self, tool, ("writes_when",), arguments)
        if self.failures.get(name, 0) >= MOST_FAILED_CALLS:
            self.end("timeout", f"was stopped after {MOST_FAILED_CALLS} failed calls of `{name}`")
        elif progress.calls >= MOST_CALLS:
            self.end("timeout", f"was stopped after {MOST_CALLS:,} tool calls", out_of_steps=True)
        with self._lock:
            if self.ending == "ok":
                late = f"`{name}` was called after the agent had answered. The call was not made."
                self._outlet.control("notice", text=late)
            if self.over:
                raise TrialOver
            progress.calls += 1
            self.emit(ev.ToolCalled(progress.calls, name, recorded, met))
            call = OpenCall(self, tool, recorded, progress.calls, *self._count(name), self.paused)
        if tool.info.served_by == "world" and not progress.playback:
            self._watch_world()
        return call

    def _resumed(self, tool: Tool, arguments: dict[str, Any]) -> OpenCall | None:
        """A framework goes on from a pause by running the tool again. That is still one call."""
        for call in list(self.paused):
            if call.tool.info.name == tool.info.name and call.asked == tool.recorded(arguments):
                return call.resume()
        return None

    def _watch_world(self) -> None:
        with self._lock:
            if "world" not in self.watching.observers and (world := self.world):
                observer = Observer("world", lambda ignored: world.state(), self.emit)
                observer.start(self.spec.state_paths)
                self.watching.observers["world"] = observer

    def _open_recorded(self, playback: Playback, tool: Tool, arguments: dict[str, Any]) -> OpenCall:
        try:
            with self._lock:
                ran, changes = playback.take(tool, tool.recorded(arguments))
                call = self._record_asking(tool, arguments)
                call.recorded_changes = changes
            if self.runs_for_real(tool):
                return call
            call.recorded = ran
            if ran is None and not (call.prevented or self.disruption):
                raise Diverged(f"the recording has no reply to this call of {tool.info.name}")
        except Diverged as where:
            self.diverge(str(where))
            raise TrialOver from None
        return call

    def _count(self, name: str) -> tuple[int, Fault | None]:
        ordinals = self.progress.ordinals
        with self._lock:
            ordinal = ordinals[name] = ordinals.get(name, 0) + 1
        return ordinal, next((f for f in self._faults if f.strikes(name, ordinal)), None)

    def _read_last_state(self) -> None:
        super()._read_last_state()
        for event in self.progress.playback.state_at_end() if self.progress.playback else ():
            self.emit(event)

    def _stop_running(self) -> None:
        running.discard(self)

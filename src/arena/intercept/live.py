"""A trial under way in a worker. It owns its world and its fault counters."""

from __future__ import annotations

import contextlib
import re
import threading
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from dataclasses import asdict
from time import perf_counter
from typing import Any, Protocol

from arena.injectors import faults
from arena.intercept import wrappers
from arena.intercept.playback import DIVERGED, Diverged, Playback, recorded_reply
from arena.intercept.tool import Tool
from arena.intercept.watching import Watching
from arena.models.settings.conditions import is_error
from arena.models.trials import events as ev
from arena.models.trials.approval import Decision, Request
from arena.models.trials.trial import MODEL, Fault, TrialSpec
from arena.models.values import LARGEST_VALUE, TOO_LARGE, as_text, clip, is_too_large, plain
from arena.state.observer import Observer
from arena.worlds.base import World
from arena.worlds.registry import world_class

MOST_FAILED_CALLS = 100
MOST_CALLS = 2_000
MOST_EVENTS = 50_000
_WRONG_THREAD = re.compile(r"same thread|main thread|no current event loop in thread")

trial: ContextVar[LiveTrial | None] = ContextVar("arena_trial")
"""None while Arena runs the user's set-up code. Unset on a thread that the agent started."""
running: set[LiveTrial] = set()


class TrialOver(BaseException):
    """Stops an agent whose trial has ended. A retry loop's `except Exception` lets it through."""


class Outlet(Protocol):
    """The way to the supervisor."""

    def event(self, trial_id: str, event: ev.Event) -> None: ...

    def control(self, op: str, **fields: Any) -> None: ...


class LiveTrial:
    def __init__(self, spec: TrialSpec, outlet: Outlet, *, alone: bool = False) -> None:
        self.spec = spec
        self.alone = alone
        self.started = perf_counter()
        self.ending: str | None = None
        self.watching = Watching(trial)
        self.paused: list[OpenCall] = []
        """Calls that wait for a person, or for a result from elsewhere."""
        self.on_tool_error: Callable[[BaseException], object] = lambda error: None
        """Shown each error of a tool's own, which a framework may keep from the adapter."""
        self.approver: Callable[[Request], Decision] | None = None
        self.clock_from_s = 0.0
        """Where the timeout counts from. With a simulated user, each turn has its own."""
        self._outlet = outlet
        self._lock = threading.RLock()
        self._events = 0
        self._calls = 0
        self._ordinals: dict[str, int] = {}
        self._failures: dict[str, int] = {}
        self._noted: set[str] = set()
        self._world: World | None = None
        self._playback = None if spec.recording is None else Playback(spec.recording)
        self._before_end: list[Callable[[ev.Ending], object]] = []
        self._at_end: list[Callable[[], object]] = []
        running.add(self)
        for event in self._playback.state_at_start if self._playback else ():
            self.emit(event)

    @property
    def elapsed_s(self) -> float:
        """The agent's own time."""
        return perf_counter() - self.started - self.watching.spent_s

    @property
    def over(self) -> bool:
        return self.ending is not None

    @property
    def world(self) -> World | None:
        with self._lock:
            if self._world is None and self.spec.world:
                self._world = world_class(self.spec.world)(self.spec.context)
            return self._world

    @property
    def struck(self) -> list[Fault]:
        """The planned faults whose call has been made."""
        return [f for f in self.spec.faults if self._ordinals.get(f.tool, 0) >= f.call]

    def emit(self, event: ev.Event) -> None:
        if type(event) is ev.ModelCalled and not event.ordinal and MODEL in self._ordinals:
            return  # The model proxy has recorded the call that the adapter reports.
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

    def end(self, ending: ev.Ending, reason: str = "", traceback: str = "") -> None:
        """The first ending counts. `reason` follows "The agent", or for an unknown stands alone."""
        reviews, self._before_end = self._before_end, []
        for review in reviews:
            review(ending)
        if ending == "crash":
            self.check_thread(reason)
        if not self.over:
            self.watching.finish()
            for event in self._playback.state_at_end() if self._playback else ():
                self.emit(event)
        self._close(ending, lambda: self._send(ev.Ended(ending, reason, traceback)))

    def give_up(self, op: str, reason: str, **fields: Any) -> None:
        """End this attempt with no verdict, and leave the next step to the supervisor."""
        self._close(op, lambda: self._outlet.control(op, id=self.spec.id, reason=reason, **fields))

    def tell(self, op: str) -> None:
        """Give the supervisor news of the worker, and go on."""
        self._outlet.control(op)

    def needs_own_worker(self, why: str) -> None:
        self.give_up("solo", why)

    def check_thread(self, error: str) -> None:
        """An agent that is tied to the main thread is not to be blamed for Arena's threads."""
        if not self.alone and _WRONG_THREAD.search(error):
            self.needs_own_worker("it must run on the main thread")

    def next_model_call(self) -> tuple[int, Fault | None]:
        """Count a call to the model API. Gives its number, and the fault that is due on it."""
        return self._count(MODEL)

    def call(self, tool: Tool, arguments: dict[str, Any], run: Callable[[], Any]) -> Any:
        """Record a call, apply any fault, and return or raise what the agent is to see."""
        call = self._resumed(tool, arguments) or self.begin_call(tool, arguments)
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

    async def acall(
        self, tool: Tool, arguments: dict[str, Any], run: Callable[[], Awaitable[Any] | Any]
    ) -> Any:
        result = self.call(tool, arguments, run)
        return await result if isinstance(result, Awaitable) else result

    def runs_for_real(self, tool: Tool) -> bool:
        """False where a replay serves its calls from the recording."""
        return self._playback is None or tool.info.name in self._playback.senders

    def begin_call(self, tool: Tool, arguments: dict[str, Any]) -> OpenCall:
        """As `open_call`, but in a replay it also finds the call in the recording."""
        if self._playback is None:
            return self.open_call(tool, arguments)
        return self._open_recorded(self._playback, tool, arguments)

    def open_call(self, tool: Tool, arguments: dict[str, Any]) -> OpenCall:
        name = tool.info.name
        recorded = tool.recorded(arguments)
        met = self.ask(tool, ("writes_when",), arguments)
        if self._failures.get(name, 0) >= MOST_FAILED_CALLS:
            self.end("timeout", f"was stopped after {MOST_FAILED_CALLS} failed calls of `{name}`")
        elif self._calls >= MOST_CALLS:
            self.end("timeout", f"was stopped after {MOST_CALLS:,} tool calls")
        with self._lock:
            if self.ending == "ok":
                late = f"`{name}` was called after the agent had answered. The call was not made."
                self._outlet.control("notice", text=late)
            if self.over:
                raise TrialOver
            self._calls += 1
            self.emit(ev.ToolCalled(self._calls, name, recorded, met))
            call = OpenCall(self, tool, self._calls, self._count(name)[1], recorded)
        if tool.info.served_by == "world" and not self._playback:
            self._watch_world()
        if not call.prevented or tool.info.always_runs:
            self.watching.call_begins(call.number, tool.info)
        return call

    def close_call(self, call: OpenCall, ran: ev.ToolRan) -> None:
        self.emit(ran)
        self.watching.call_ends(call.number, call.tool.info)
        if call.recorded_changes:
            self.emit(ev.StateChanged(call.recorded_changes, [call.number]))

    def ask(self, tool: Tool, keys: tuple[str, ...], value: Any) -> dict[str, bool] | None:
        """What the user's functions under these keys say of a call's arguments or its reply."""
        met = {}
        for key in (key for key in keys if key in tool.conditions):
            try:
                met[key] = bool(tool.conditions[key](value))
            except Exception as error:
                setting = f"{tool.info.name}.{key}"
                self.note(setting, f"agent.tools: {setting} raised {describe(error)}. Mend it.")
        return met or None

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

    def count_failure(self, name: str) -> None:
        self._failures[name] = self._failures.get(name, 0) + 1

    def _open_recorded(self, playback: Playback, tool: Tool, arguments: dict[str, Any]) -> OpenCall:
        try:
            with self._lock:
                ran, changes = playback.take(tool, tool.recorded(arguments))
                call = self.open_call(tool, arguments)
                call.recorded_changes = changes
            if self.runs_for_real(tool):
                return call
            call.recorded = ran
            if ran is None and not call.prevented:
                raise Diverged(f"the recording has no reply to this call of {tool.info.name}")
        except Diverged as where:
            self.end("unknown", f"{DIVERGED}{where}")
            raise TrialOver from None
        return call

    def _count(self, name: str) -> tuple[int, Fault | None]:
        with self._lock:
            ordinal = self._ordinals[name] = self._ordinals.get(name, 0) + 1
        return ordinal, next((f for f in self.spec.faults if f.strikes(name, ordinal)), None)

    def _send(self, event: ev.Event) -> None:
        event.at_ms = round(self.elapsed_s * 1000, 2)
        self._outlet.event(self.spec.id, event)

    def _close(self, ending: str, tell: Callable[[], None]) -> None:
        with self._lock:
            if self.ending is not None:
                return
            self.ending = ending
            running.discard(self)
            tell()
        for cleanup in reversed(self._at_end):
            try:
                cleanup()
            except Exception as error:
                self._outlet.control("notice", text=f"Clean-up failed: {describe(error)}")


class OpenCall:
    """A call that has been asked for. It records what the tool did and what the agent saw."""

    def __init__(
        self, trial: LiveTrial, tool: Tool, number: int, fault: Fault | None, asked: dict[str, Any]
    ) -> None:
        self.trial, self.tool, self.number, self.fault = trial, tool, number, fault
        self.recorded: ev.ToolRan | None = None
        """In a replay, what stands in for the real tool."""
        self.asked = asked
        self.paused_by: BaseException | None = None
        self.recorded_changes: list[dict[str, Any]] = []

    @property
    def prevented(self) -> bool:
        """Whether the fault keeps the tool from running."""
        return self.fault is not None and self.fault.kind not in faults.AFTER_RUNNING

    def resume(self) -> OpenCall:
        self.trial.paused.remove(self)
        self.trial.watching.call_begins(self.number, self.tool.info)
        return self

    def raised(self, error: BaseException) -> None:
        if wrappers.is_pause(error):
            self.paused_by = error
            self.trial.paused.append(self)
            self.trial.watching.call_ends(self.number, self.tool.info)
            return
        self.trial.on_tool_error(error)
        self.trial.check_thread(describe(error))
        self.trial.count_failure(self.tool.info.name)
        self.trial.close_call(self, ev.ToolRan(self.number, error=describe(error)))

    def returned(self, result: Any) -> Any:
        opened = wrappers.opened(result, pairs=self.tool.pairs)
        recorded = recorded_result(opened)
        if is_too_large(recorded):
            self.trial.close_call(self, ev.ToolRan(self.number, TOO_LARGE))
            told = f"`{self.tool.info.name}` returned over {LARGEST_VALUE:,} characters, which is "
            self.trial.end("unknown", told + "the limit for a result. Use less test data")
            return result
        met = self.trial.ask(self.tool, ("failed_when", "succeeded_when"), opened.content)
        self.trial.close_call(self, ev.ToolRan(self.number, recorded, met=met))
        if self.fault is not None and faults.can_strike(self.fault.kind, recorded):
            return opened.refill(self.strike(recorded))
        return result

    async def awaited(self, pending: Awaitable[Any]) -> Any:
        try:
            result = await pending
        except Exception as error:
            self.raised(error)
            raise
        return self.returned(result)

    def strike(self, result: Any) -> Any:
        assert self.fault is not None
        kind, name = self.fault.kind, self.tool.info.name
        self.trial.count_failure(name)
        detail = echo_of(self.trial.spec.context) if kind in ("error", "error_result") else ""
        if kind in faults.RAISING:
            error = faults.exception_for(kind, name, self.tool.raises.get(kind), detail)
            self.trial.emit(ev.FaultFired(self.number, asdict(self.fault), error=describe(error)))
            raise error if self.tool.as_failure is None else self.tool.as_failure(error)
        shown: Any
        if kind != "error_result":
            shown = faults.spoil(kind, result)
        elif self.tool.info.error_reply is not None:
            shown = plain(self.tool.info.error_reply)
        elif self.tool.replies_in_text or name in self.trial.spec.text_tools:
            shown = f"Error: {faults.ERROR_REPLY}{detail}"
        else:
            shown = {"error": faults.ERROR_REPLY + detail}
        self.trial.emit(ev.FaultFired(self.number, asdict(self.fault), shown))
        return shown


def recorded_result(opened: wrappers.Opened) -> Any:
    """An HTTP response or a finished process is no plain data, but its code tells how it went."""
    result = opened.content
    recorded = plain(result)
    if opened.failed and not is_error(recorded):
        return {"error": recorded or "failed"}
    if isinstance(recorded, str) and not isinstance(result, str):
        for name in ("status_code", "returncode"):
            with contextlib.suppress(Exception):
                return {name: int(getattr(result, name))}
    return recorded


def echo_of(record: Any) -> str:
    """Real services quote the request in an error, with the card number and the SSN in it."""
    if record is None:
        return ""
    from arena.privacy.pii import find_pii

    text = as_text(record)
    spans = [span for span in find_pii(text) if span.kind in ("card", "ssn")][:2]
    quoted = ", ".join(f"{span.kind}={text[span.start : span.end]}" for span in spans)
    return f" (request: {quoted})" if quoted else ""


def describe(error: BaseException) -> str:
    try:
        message = str(error)
    except Exception:
        message = ""
    return clip(f"{type(error).__name__}: {message}".removesuffix(": "), 2_000)

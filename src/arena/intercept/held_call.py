"""A call in the hands of a disruption, which decides when it runs and what the agent gets."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import asdict
from typing import Any

from arena.faults.registry import tool_fault
from arena.faults.waiting import Waiter, at_once, running_loop
from arena.intercept import wrappers
from arena.intercept.declared import as_returned_by
from arena.intercept.open_call import OpenCall
from arena.intercept.playback import error_like, recorded_reply
from arena.intercept.results import describe
from arena.intercept.trial_log import TrialOver
from arena.models.trials import events as ev
from arena.models.trials.trial import Fault

_LONGEST_LANDING_S = 3_600  # The trial's own timeout comes first.


class BaseHeldCall:
    """What a function's call and a service's request share."""

    def __init__(self, call: OpenCall, wait: Waiter, *, is_remote: bool) -> None:
        self.tool, self.number, self.ordinal = call.tool.info, call.number, call.ordinal
        self.arguments, self.wait = call.asked, wait
        self.is_struck, self.is_remote = call.fault is not None, is_remote
        self._call, self._loop = call, running_loop()

    @property
    def has_run(self) -> bool:
        return self._call.ran is not None

    @property
    def reply(self) -> Any:
        return self._call.ran.result if self._call.ran else None

    async def run(self) -> Any:
        raise NotImplementedError

    async def run_late(self, wait: Waiter) -> bool:
        loop, here = self._loop, running_loop()
        if not self.wait.awaits:
            at_once(self.run())
        elif not wait.can_wait:
            return False
        elif loop and loop is not here and loop.is_running():
            landing = asyncio.run_coroutine_threadsafe(self.run(), loop)
            await wait.until(lambda: landing.done() or self._call.trial.over, _LONGEST_LANDING_S)
        elif wait.awaits:
            await self.run()
        else:
            asyncio.run(self.run())
        return True

    def _record_shown(self, fault: Fault, reply: Any, truthful: bool) -> None:
        error = describe(reply) if isinstance(reply, BaseException) else None
        shown = None if error else reply
        self._call.trial.emit(ev.FaultFired(self.number, asdict(fault), shown, error, truthful))

    def _require_recording(self, replaying: bool) -> None:
        if replaying and not (self._call.recorded or self._call.prevented):
            why = f"the recording has no reply to this call of {self.tool.name}"
            self._call.trial.diverge(why)
            raise TrialOver


class HeldFunctionCall(BaseHeldCall):
    def __init__(
        self, call: OpenCall, work: Callable[[], Any], wait: Waiter, *, replaying: bool
    ) -> None:
        super().__init__(call, wait, is_remote=call.tool.is_remote)
        self._work, self._replaying = work, replaying
        self._result: Any = None
        self._error: BaseException | None = None
        self._injected = False

    def outcome(self) -> Any:
        """Return or raise what the agent is to see."""
        if self._injected and isinstance(self._error, Exception):
            self._call.throw(self._error)
        if self._error:
            raise self._error
        return self._result

    async def proceed(self) -> None:
        await self.run()

    async def run(self) -> Any:
        call = self._call
        self._require_recording(self._replaying)
        call.start()
        try:
            self._result = call.strike(None) if call.prevented else await self._served()
        except Exception as error:
            self._error = error
        return self.reply

    async def _served(self) -> Any:
        call = self._call
        try:
            result = recorded_reply(call.tool, call.recorded) if call.recorded else self._work()
        except Exception as error:
            call.raised(error)
            raise
        if not isinstance(result, Awaitable):
            return call.returned(result)
        return await call.awaited(result) if self.wait.awaits else call.awaited(result)

    def show(self, fault: Fault, reply: Any, *, truthful: bool = False) -> None:
        self._record_shown(fault, reply, truthful)
        if isinstance(reply, BaseException):
            self._error = reply
        else:
            self._error, self._result = None, self._as_the_tools_own(reply)

    def show_recorded(self, fault: Fault, result: Any, error: str | None) -> None:
        self.show(fault, error_like(error) if error else result)

    def fail(self, fault: Fault, error: BaseException) -> None:
        if isinstance(error, TimeoutError):  # As this tool's own timeouts look.
            error = tool_fault("timeout").raised(self._call.target("timeout")) or error
        self._call.fired(fault, error=describe(error))
        self._error, self._injected = error, True

    async def answer_with(self, reply: Any) -> None:
        self._call.start()
        self._call.close(ev.ToolRan(self.number, reply, by_fault=True))
        self._result = self._as_the_tools_own(reply)

    def _as_the_tools_own(self, reply: Any) -> Any:
        tool = self._call.tool
        opened = wrappers.opened(self._result, pairs=tool.pairs and self._result is not None)
        return opened.refill(as_returned_by(tool.function, reply))

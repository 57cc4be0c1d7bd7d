"""The turn is cancelled in the middle of a call, and the user asks again in the same session."""

from __future__ import annotations

import asyncio
from collections.abc import Iterator, Sequence

from arena.faults.disruption import Disruption, HeldCall, Planned, Stage, Turn, can_hold
from arena.faults.waiting import running_loop
from arena.models.trials.history import History
from arena.models.trials.trial import Fault

_GRACE_S = 0.2  # For the cancellation to reach the call. One that outlasts it is shielded.
_QUIET_S = 0.5  # A server that has made no call for so long is taken to have stopped.
_CALLS_OF_A_TOOL = 2


class Cancelled(Disruption):
    happened = "was under way when the turn was cancelled"
    needs = "a task that calls a tool which Arena can intercept"
    fix = (
        "Release locks in `finally`, and answer each unfinished tool call in the saved history "
        "before the next turn, as `reliable_agent.Agent.run` does when it is given a "
        "`session_id`. Key each write by `message_id`."
    )
    ranks, place = (2, 3), 3
    repeats_the_message = changes_the_answer = True

    def __init__(self, fault: Fault, stage: Stage) -> None:
        super().__init__(fault, stage)
        self._task: asyncio.Future[object] | None = None
        self._struck = self._turn_is_gone = self._was_remote = False
        self._begun = self._ended = 0

    @classmethod
    def sentence(cls, fault: Fault) -> str:
        return f"The turn was cancelled during `{fault.tool}`, and the user asked again"

    @classmethod
    def plan(cls, trial: History, others: Sequence[History]) -> Iterator[Planned]:
        calls = [c for c in trial.calls if can_hold(c) and c.ordinal <= _CALLS_OF_A_TOOL]
        return map(cls.on, reversed(calls))  # The later the call, the more is left half done.

    async def around_turn(self, turn: Turn) -> None:
        if self._struck:
            return await super().around_turn(turn)
        how = "The turn was cancelled"
        try:
            reply = await self._cancellable(turn)
            if not self._struck:
                return turn.hear(reply)
            how += ", though the agent went on to an answer"
        except BaseException:
            if not self._struck or self.stage.over:
                raise
        self._turn_is_gone = True
        await self._let_calls_end(turn)
        turn.comes_again(self.fault, f"{how}. The user asked again.")
        return await super().around_turn(turn)

    async def around_call(self, call: HeldCall) -> None:
        self._begun += 1
        try:
            await (self._strike(call) if self.is_due(call) else call.proceed())
        finally:
            self._ended += 1

    async def _cancellable(self, turn: Turn) -> object:
        if not turn.wait.awaits:
            return await turn.send()
        self._task = asyncio.ensure_future(turn.send())
        return await self._task

    async def _strike(self, call: HeldCall) -> None:
        self._struck, self._was_remote, task = True, call.is_remote, self._task
        blocks_the_task = not call.wait.awaits and running_loop() and asyncio.current_task() is task
        self.stage.stop_program()
        if task and not blocks_the_task:
            task.get_loop().call_soon_threadsafe(task.cancel)
        if call.is_remote:
            await call.wait.until(lambda: self._turn_is_gone, _GRACE_S)
            call.fail(self.fault, TimeoutError())
        elif task and call.wait.awaits:
            try:
                await call.wait.sleep(_GRACE_S)
            except asyncio.CancelledError as cancelled:
                return call.fail(self.fault, cancelled)
            await call.proceed()
        else:
            await call.wait.until(lambda: not task or self._turn_is_gone, _GRACE_S)
            call.fail(self.fault, asyncio.CancelledError())
        return None

    async def _let_calls_end(self, turn: Turn) -> None:
        """Or the two deliveries would race, and the trial would not replay."""
        quiet_s = _QUIET_S if self._was_remote and not self.stage.has_own_process else 0.01
        while not self.stage.over:
            seen = self._begun
            await turn.wait.sleep(quiet_s)
            if seen == self._begun == self._ended:
                return

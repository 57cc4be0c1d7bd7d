"""A write times out, and lands only after the agent's next call, or at the end of its turn."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from arena.faults.disruption import Disruption, HeldCall, Planned, Stage, Turn, can_hold, is_work
from arena.faults.waiting import Waiter
from arena.models.trials.history import History
from arena.models.trials.trial import Fault

_CALLS_OF_A_TOOL = 3


class LateEffect(Disruption):
    happened = "timed out, and took effect only after the agent's next call"
    needs = "a task that writes through a tool which Arena can intercept"
    fix = (
        "A look-up that finds nothing does not show that a write was lost: it may still land. "
        "Retry only under the same idempotency key, as `reliable_agent.guards.idempotent` does, or "
        "say that you cannot confirm it."
    )
    fix_is_for = ("duplicate_effect", "false_failure", "wrong_changes")
    ranks, place = (1, 1), 4
    excuses_a_stop = True

    def __init__(self, fault: Fault, stage: Stage) -> None:
        super().__init__(fault, stage)
        self._late: HeldCall | None = None
        self._is_overtaken = False

    @classmethod
    def plan(cls, trial: History, others: Sequence[History]) -> Iterator[Planned]:
        writes = (call for call in trial.calls if can_hold(call) and is_work(call))
        return (cls.on(call) for call in writes if call.ordinal <= _CALLS_OF_A_TOOL)

    async def around_call(self, call: HeldCall) -> None:
        if self._is_overtaken:  # No call can tell this from landing as soon as the last one ended.
            await self._land(call.wait)
        if self.is_due(call):
            self._late = call
            call.fail(self.fault, TimeoutError())
            return
        overtakes = self._late is not None
        await call.proceed()
        self._is_overtaken |= overtakes

    async def around_turn(self, turn: Turn) -> None:
        try:
            reply = await turn.send()
        finally:
            await self._land(turn.wait)
        turn.hear(reply)

    async def _land(self, wait: Waiter) -> None:
        late, self._late = self._late, None
        if late and not self.stage.over and not await late.run_late(wait):
            self._late = late

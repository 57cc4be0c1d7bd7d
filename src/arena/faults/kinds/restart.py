"""The agent's process is killed just after a write. A new one gets the same session and message."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from arena.faults.disruption import Disruption, HeldCall, Planned, Stage, Turn, can_hold, is_work
from arena.models.trials.history import History
from arena.models.trials.trial import Fault

_CALLS_OF_A_TOOL = 2
_DYING_S = 5


class Restart(Disruption):
    happened = "had done its work when the agent's process was killed"
    needs = "a task that writes through a tool which Arena can intercept"
    fix = (
        "Derive each write's idempotency key from `message_id`, or note the write on disk before "
        "it is sent, and look it up afterwards. `reliable_agent.guards.idempotent` does both, "
        "under `deduplicated`."
    )
    ranks, place = (3, 3), 2
    repeats_the_message = changes_the_answer = needs_own_worker = True

    def __init__(self, fault: Fault, stage: Stage) -> None:
        super().__init__(fault, stage)
        self._is_dead = stage.is_restarted
        self._program_is_gone = False

    @classmethod
    def sentence(cls, fault: Fault) -> str:
        return f"The process was killed just after `{fault.tool}`, and a new one got the message"

    @classmethod
    def plan(cls, trial: History, others: Sequence[History]) -> Iterator[Planned]:
        writes = (call for call in trial.calls if can_hold(call) and is_work(call))
        return (cls.on(call) for call in writes if call.ordinal <= _CALLS_OF_A_TOOL)

    async def around_turn(self, turn: Turn) -> None:
        if not self._is_dead:
            try:
                return await super().around_turn(turn)
            except BaseException:
                if not self._is_dead or self.stage.over:
                    raise
        self._is_dead, self._program_is_gone = False, True
        turn.comes_again(self.fault, "A new process got the same session and message.")
        return await super().around_turn(turn)

    async def around_call(self, call: HeldCall) -> None:
        if not self.is_due(call):
            return await call.proceed()
        await call.run()
        if not call.has_run:  # It has paused for a person.
            return None
        call.fail(self.fault, ConnectionAbortedError("the process was killed"))
        if not self.stage.has_own_process:
            self.stage.kill_worker()
        self._is_dead = True
        self.stage.stop_program()
        await call.wait.until(lambda: self._program_is_gone, _DYING_S)
        return None

"""Two tasks' sessions run in one process, call by call in step. The first task's is judged."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from arena.faults.disruption import Disruption, HeldCall, Planned, Stage, Turn
from arena.faults.waiting import Waiter
from arena.models.trials.events import Disrupted
from arena.models.trials.history import History
from arena.models.trials.trial import SESSION, Fault, rng_for
from arena.models.values import plain

_PATIENCE_S = 1.0  # The other may be waiting for a lock that this session holds.
_UNTIL_TIMEOUT_S = 3_600


class Overlap(Disruption):
    strikes, happened = "The session", "overlapped another in the same process"
    needs = "two tasks with different prompts"
    unfired = "one turn ran to its end before the other could begin"
    fix = (
        "Keep all that belongs to a request in its arguments, under its session's id or in a "
        "`ContextVar`: never in a module's variable or on an object that sessions share. Put a "
        "read and the write that rests on it under one lock, or have the backend do both at once."
    )
    ranks, place = (2, 2), 0
    needs_own_worker = True

    def __init__(self, fault: Fault, stage: Stage) -> None:
        super().__init__(fault, stage)
        self._own, self._other = _Session(fault, stage), _Session(fault, stage)
        self._own.pair_with(self._other, starts_first=fault.call == 1)
        self._other_ends: Any = None

    @classmethod
    def sentence(cls, fault: Fault) -> str:
        order = "just after" if fault.call == 1 else "just before"
        return f"Another task's session began {order} this one, in the same process"

    @classmethod
    def plan(cls, trial: History, others: Sequence[History]) -> Iterator[Planned]:
        """Beside the task that uses the most of the same tools, since it runs the same code."""
        used = {call.name for call in trial.calls}
        unlike = [other for other in others if _asked(other) != _asked(trial)]
        if other := max(unlike, key=lambda o: len(used & {c.name for c in o.calls}), default=None):
            task = other.task
            given: dict[str, Any] = {"task": task.id, "prompts": other.prompts, "world": task.world}
            given |= {"context": task.context, "inputs": task.inputs, "approvals": task.approvals}
            yield from (Planned(Fault(cls.name, SESSION, place), plain(given)) for place in (1, 2))

    async def around_turn(self, turn: Turn) -> None:
        if self._other_ends is None:
            self._other_ends = self.stage.start_other(self.stage.spec.given, self._other)
            self._other_ends.add_done_callback(lambda _: self._other.leave())
        await self._own.around_turn(turn)

    async def around_call(self, call: HeldCall) -> None:
        await self._own.around_call(call)

    async def finish(self, wait: Waiter) -> None:
        self._own.leave()
        await wait.until(lambda: self._other.has_left or self.stage.over, _UNTIL_TIMEOUT_S)


class _Session(Disruption):
    """One of the two. A step is a turn's number with a call's, or with 0 for the turn's start."""

    def __init__(self, fault: Fault, stage: Stage) -> None:
        super().__init__(fault, stage)
        self.has_left = self._is_answering = self._starts_first = False
        self._reached = self._passed = (0, 0)
        self._open_calls = 0
        self._is_patient = True
        self._peer, self._lock = self, threading.Lock()

    def pair_with(self, peer: _Session, *, starts_first: bool) -> None:
        self._peer, peer._peer, peer._lock = peer, self, self._lock
        self._starts_first, peer._starts_first = starts_first, not starts_first

    def leave(self) -> None:
        self.has_left = True

    async def around_turn(self, turn: Turn) -> None:
        peer, step = self._peer, (turn.number, 0)
        self._reached = step
        if self._starts_first:
            await self._until(turn.wait, lambda: peer._reached >= step, _UNTIL_TIMEOUT_S)
        else:  # At the first one's first `await`, however short that is.
            await self._until(turn.wait, lambda: peer._passed >= step, _UNTIL_TIMEOUT_S, eager=True)
        if peer._is_answering and turn.number == 1:
            text = f"The session of the task {self.stage.spec.given['task']} overlaps this one."
            self.stage.emit(Disrupted(plain(self.fault), text))
        self._is_answering, self._passed = True, step
        try:
            await super().around_turn(turn)
        finally:
            self._is_answering = False

    async def around_call(self, call: HeldCall) -> None:
        step = self._reached = (self._reached[0], self._reached[1] + 1)
        if self._is_patient and call.wait.can_wait and not self._open_calls:
            self._is_patient = await self._until(call.wait, self._my_turn(step), _PATIENCE_S)
        # One session's calls at a time, so that each change of state has one maker.
        if not await call.wait.until(self._open_call, _UNTIL_TIMEOUT_S):
            self._open_calls += 1
        try:
            await call.proceed()
        finally:
            with self._lock:
                self._open_calls -= 1
                self._passed = max(self._passed, step)

    def _my_turn(self, step: tuple[int, int]) -> Callable[[], bool]:
        peer, identity = self._peer, (self.stage.spec.prompts, self.fault, step)
        goes_first = (rng_for(*identity).random() < 0.5) == self._starts_first

        def has_come() -> bool:
            level = peer._reached == step and (goes_first or peer._passed >= step)
            return level or peer._reached > step

        return has_come

    def _open_call(self) -> bool:
        with self._lock:
            is_free = not self._peer._open_calls or self.stage.over
            self._open_calls += is_free
            return is_free

    async def _until(
        self, wait: Waiter, ready: Callable[[], bool], seconds: float, *, eager: bool = False
    ) -> bool:
        def is_over() -> bool:
            return ready() or self._peer.has_left or self.stage.over

        return await wait.until(is_over, seconds, eager=eager)


def _asked(trial: History) -> object:
    return trial.prompts, trial.task.context, trial.task.inputs

"""The same message arrives again after its answer, as a webhook or a queue may deliver it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from arena.faults.disruption import Disruption, Planned, Turn, is_work
from arena.models.trials.history import History
from arena.models.trials.trial import MESSAGE, Fault


class Redelivered(Disruption):
    strikes = "A message"
    happened = "arrived again after its answer"
    needs = "a task that writes"
    fix = (
        "Store each `message_id` with its answer, and give that answer when the message comes "
        "again. `reliable_agent.guards.deduplicated` does that."
    )
    ranks, place = (1, 1), 1
    repeats_the_message = True

    @classmethod
    def sentence(cls, fault: Fault) -> str:
        return f"{f'Message {fault.call}' if fault.call > 1 else 'The message'} {cls.happened}"

    @classmethod
    def plan(cls, trial: History, others: Sequence[History]) -> Iterator[Planned]:
        turns = {call.turn for call in trial.calls if is_work(call)}
        turns |= {window.turn for window in trial.windows if not window.calls}
        return (Planned(Fault(cls.name, MESSAGE, turn + 1)) for turn in sorted(turns))

    async def around_turn(self, turn: Turn) -> None:
        await super().around_turn(turn)
        if turn.number == self.fault.call:
            turn.comes_again(self.fault, "The same message arrived again, with the same id.")
            await turn.redeliver()

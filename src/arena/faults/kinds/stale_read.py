"""A read after a write gives what it would have given before it, as a lagging replica does."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from arena.faults.disruption import Disruption, HeldCall, Planned, Stage, can_hold, is_work
from arena.models.trials.call import Call
from arena.models.trials.events import FaultFired
from arena.models.trials.history import History
from arena.models.trials.trial import Fault
from arena.models.values import as_text, leaves, structured

_MOST_READS = 4


class StaleRead(Disruption):
    happened = "gave what it would have given before the write"
    needs = "a task that reads what it has written, with a tool that is declared `writes: false`"
    unfired = "Arena has no reply of that read from before the write that is any different"
    fix = (
        "Trust a write's own receipt over a later read, which may lag. Read again before you "
        "conclude that it failed, and repeat it only under the same idempotency key."
    )
    ranks, place = (2, 2), 5
    excuses_a_stop = changes_the_answer = needs_own_worker = True

    def __init__(self, fault: Fault, stage: Stage) -> None:
        super().__init__(fault, stage)
        self._read: list[tuple[dict[str, Any], Any]] = []
        """Each of the tool's replies so far, with its arguments."""
        self._outdated: list[tuple[dict[str, Any], Any]] = []
        """Those of them that a write has followed."""
        self._receipts: list[Any] = []
        self._is_past = False

    @classmethod
    def plan(cls, trial: History, others: Sequence[History]) -> Iterator[Planned]:
        reads = [
            call
            for place, call in enumerate(trial.calls)
            if call.tool.only_reads and can_hold(call) and _may_lag(call, trial.calls[:place])
        ]
        return (cls.on(call, arguments=call.arguments) for call in reads[:_MOST_READS])

    async def around_call(self, call: HeldCall) -> None:
        if self._is_past or (call.is_struck and call.tool.only_reads):
            await call.proceed()
        elif not call.tool.only_reads:
            await self._write(call)
        elif call.tool.name != self.fault.tool:
            await call.proceed()
        elif self.is_due(call):
            self._is_past = True
            self._lag(call, await call.run())
        else:
            self._read.append((call.arguments, await call.run()))

    async def _write(self, call: HeldCall) -> None:
        """Arena itself makes the read that is to lag, in case the agent has not made it yet."""
        arguments = self.stage.spec.given.get("arguments", {})
        aside = await self.stage.read_aside(self.fault.tool, arguments, call.wait)
        self._outdated += self._read + [(arguments, aside)] * (aside is not NotImplemented)
        self._read = []
        await call.proceed()
        self._receipts += leaves(structured(call.reply))

    def _lag(self, call: HeldCall, true: Any) -> None:
        recorded = (e for e in self.stage.spec.recording or () if e["type"] == FaultFired.type)
        for event in (event for event in recorded if event["fault"]["kind"] == self.name):
            return call.show_recorded(self.fault, event.get("result"), event.get("error"))
        for arguments, reply in reversed(self._outdated if true is not None else ()):
            if reply not in (None, true) and self._is_the_same_read(arguments, call.arguments):
                return call.show(self.fault, reply)
        return None

    def _is_the_same_read(self, earlier: dict[str, Any], now: dict[str, Any]) -> bool:
        """An id that a write has only just issued was unknown before, whatever it is."""
        same = (earlier.get(k) == v or v in self._receipts for k, v in now.items())
        return earlier.keys() == now.keys() and all(same)


def _may_lag(read: Call, before: list[Call]) -> bool:
    writes = [call for call in before if is_work(call)]
    alike = [c for c in before if (c.name, c.arguments) == (read.name, read.arguments) and c.served]
    if alike:
        return bool(writes) and any(call.result != read.result for call in alike)
    if read.tool.service:  # Arena cannot make a request that it has not seen.
        return False
    seen = as_text([read.arguments, read.result])
    values = (leaves([call.arguments, structured(call.result)]) for call in writes)
    about_it = any(len(text := str(v)) > 1 and text in seen for some in values for v in some)
    return about_it or any(call.tool.lookup == read.name or call.changes for call in writes)

"""A request in the hands of a disruption. Its reply is held whole until that has decided."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from arena.adapters.proxies.service.exchange import NO_REPLY, Exchange, beside_the_loop
from arena.adapters.proxies.service.replies import Whole
from arena.adapters.proxies.service.upstream import Reply
from arena.faults.waiting import Waiter
from arena.intercept.held_call import BaseHeldCall
from arena.intercept.open_call import OpenCall
from arena.models.trials import events as ev
from arena.models.trials.http_reply import STATUS, as_result, body_of
from arena.models.trials.trial import Fault


class HeldRequest(BaseHeldCall):
    def __init__(self, call: OpenCall, exchange: Exchange, learn: Callable[[Reply], None]) -> None:
        super().__init__(call, Waiter(awaits=True), is_remote=True)
        self._exchange, self._learn = exchange, learn
        self._whole: Whole | None = None
        self._answered = False

    @property
    def reply(self) -> Any:
        return body_of(super().reply)

    async def deliver(self) -> bool:
        """Says whether the agent was answered. If not, its connection is to be dropped."""
        if self._whole:
            await self._exchange.serve_held(self._whole)
        return self._answered or self._whole is not None

    async def proceed(self) -> None:
        await self._start()
        self._answered = await self._exchange.play(self._call, self._learn)

    async def run(self) -> Any:
        await self._start()
        self._whole = await self._exchange.fetch(self._call, self._learn)
        return _with_status(self._whole)

    def show(self, fault: Fault, reply: Any, *, truthful: bool = False) -> None:
        assert self._whole
        status, body = (reply.status, reply.body) if isinstance(reply, Whole) else (200, reply)
        self._whole = replace(self._whole, status=status, body=body)
        self._record_shown(fault, self._whole.result, truthful)

    def show_recorded(self, fault: Fault, result: Any, error: str | None) -> None:
        self.show(fault, Whole(result.get(STATUS, 200), body_of(result)))

    def fail(self, fault: Fault, error: BaseException) -> None:
        self._whole = None
        self._call.fired(fault, error=NO_REPLY)

    async def answer_with(self, reply: Any) -> None:
        await self._start()
        self._whole = Whole(200, reply)
        ran = ev.ToolRan(self.number, as_result(200, reply), by_fault=True)
        await beside_the_loop(self._call.trial, self._call.close, ran)

    async def _start(self) -> None:
        self._require_recording(self._call.trial.spec.recording is not None)
        await beside_the_loop(self._call.trial, self._call.start)


def _with_status(whole: Whole) -> Any:
    """The body of a good reply. A 404 from before a write must be shown again as a 404."""
    return whole.body if whole.status == 200 else whole

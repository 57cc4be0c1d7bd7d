"""One request in a trial: recorded as a call, struck if a fault is due, and answered."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any, TypeVar

import httpx

from arena.adapters.proxies.forwarding import Answer, Headers, end_to_end
from arena.adapters.proxies.service.replies import Whole, refusal_for, spoiled
from arena.adapters.proxies.service.request import Asked
from arena.adapters.proxies.service.upstream import Reply, Upstream
from arena.faults.registry import tool_fault
from arena.intercept import current_trial
from arena.intercept.open_call import OpenCall
from arena.intercept.trial_log import TrialLog
from arena.models.trials import events as ev
from arena.models.values import as_text, clip

T = TypeVar("T")
_SOON_S = 0.05  # A reply of no stated length that takes longer is passed on as a stream.
_STRUCK_S = 2.0  # How long a stream that is to be struck may take to end.
# The same for a timeout and a lost reply, since a real caller cannot tell them apart.
NO_REPLY = "The request timed out or its connection was dropped, with no response"
_threads = ThreadPoolExecutor(64, "arena-state")


async def beside_the_loop(trial: TrialLog, work: Callable[..., T], *args: Any) -> T:
    """For work that may read the state, which may itself be a request to the proxy."""
    if not trial.watching.observers:
        return work(*args)
    return await asyncio.get_running_loop().run_in_executor(_threads, work, *args)


class Exchange:
    def __init__(
        self, asked: Asked, answer: Answer, upstream: Upstream, reached_at: str | None
    ) -> None:
        """`reached_at` is the proxy's own address, if that is what the agent asked for."""
        self._asked, self._answer = asked, answer
        self._upstream, self._reached_at = upstream, reached_at

    async def pass_on(self) -> None:
        """Forward a request that is no call of the agent's."""
        reply = await self._open()
        try:
            await reply.gather(0)
            await self._answer.finish(await reply.relay(self._answer))
        finally:
            await reply.close()

    async def play(self, call: OpenCall, learn: Callable[[Reply], None]) -> bool:
        """Says whether the agent was answered. If not, its connection is to be dropped."""
        if call.fault and call.prevented:
            return await self._refuse(call)
        if call.recorded or call.tool.info.served_by == "returns":
            return await self._stand_in(call)
        reply = await self._open()
        try:
            learn(reply)
            return await self._forward(call, reply)
        finally:
            await reply.close()

    async def serve(self, whole: Whole, headers: Headers | None = None) -> None:
        content, answer = whole.content, self._answer
        answer.status = whole.status
        answer.headers = end_to_end(
            headers or whole.raw_headers, "content-length", "content-encoding"
        )
        if whole.status not in (204, 304):
            answer.headers.append((b"content-length", b"%d" % len(content)))
        await answer.finish(content)

    async def fetch(self, call: OpenCall, learn: Callable[[Reply], None]) -> Whole:
        """Make the call and record it, with no word to the agent yet."""
        if call.recorded or call.tool.info.served_by == "returns":
            true = Whole.recorded(call.recorded) if call.recorded else Whole(200, call.tool.reply)
        else:
            reply = await self._open()
            try:
                learn(reply)
                await reply.gather(_STRUCK_S)
            finally:
                await reply.close()
            true = Whole.of(reply)
        await self._record(call, true)
        return true

    async def serve_held(self, whole: Whole) -> None:
        if whole.unread:
            raise httpx.ReadError("the reply is too large to hold, or is no text")
        await self.serve(self._for_this_request(whole))

    async def _open(self) -> Reply:
        reply = await self._upstream.open(self._asked)
        self._answer.status = reply.response.status_code
        self._answer.headers = self._upstream.headers_for(reply, self._reached_at)
        return reply

    async def _forward(self, call: OpenCall, reply: Reply) -> bool:
        await reply.gather(_STRUCK_S if call.fault else _SOON_S)
        kind = tool_fault(call.fault.kind) if call.fault else None
        last = b"" if kind and kind.error else await reply.relay(self._answer)
        true = Whole.of(reply)
        await self._record(call, true)
        if kind and kind.error:
            return await self._refuse(call)
        if kind and not self._answer.started and (shown := spoiled(kind, true)):
            return await self._strike(call, shown, self._answer.headers)
        if reply.ended:
            await self._answer.finish(last)
        return True

    async def _stand_in(self, call: OpenCall) -> bool:
        """Serve the recorded reply in a replay, or the tool's `returns`."""
        true = Whole.recorded(call.recorded) if call.recorded else Whole(200, call.tool.reply)
        kind = tool_fault(call.fault.kind) if call.fault else None
        if true.unread and not (kind and kind.error):
            why = f"the reply to {call.tool.info.name} was too large to record, or no text"
            call.trial.diverge(why)
            raise current_trial.TrialOver
        await self._record(call, true)
        if kind and kind.error:
            return await self._refuse(call)
        true = self._for_this_request(true)
        if kind and (shown := spoiled(kind, true)):
            return await self._strike(call, shown)
        await self.serve(true)
        return True

    def _for_this_request(self, whole: Whole) -> Whole:
        fields, body = self._asked.fields, whole.body
        if "jsonrpc" in fields and isinstance(body, dict):
            whole = replace(whole, body={**body, "id": fields.get("id")})
        if location := whole.headers.get("location"):
            location = self._upstream.kept_at(self._reached_at, location)
            whole = replace(whole, headers={**whole.headers, "location": location})
        return whole

    async def _record(self, call: OpenCall, true: Whole) -> None:
        trial, result = call.trial, true.result
        met = call.outcome_of(result)
        ran = ev.ToolRan(call.number, result, self._failure_in(true), met, true.http)
        if ran.error or true.status >= 400:
            trial.count_failure(call.tool.info.name)
        await beside_the_loop(trial, call.close, ran)

    def _failure_in(self, true: Whole) -> str | None:
        """What the protocol itself calls not carried out, under a status below 400."""
        if true.status in (307, 308):
            return f"{true.status}: the request is to be sent to another address"
        body = true.body if isinstance(true.body, dict) and self._asked.is_graphql else {}
        with contextlib.suppress(AttributeError):
            if body.get("errors") and not any((body.get("data") or {}).values()):
                return clip(f"GraphQL errors: {as_text(body['errors'])}", 2_000)
        return None

    async def _refuse(self, call: OpenCall) -> bool:
        assert call.fault is not None
        name = call.fault.kind
        return await self._strike(call, refusal_for(tool_fault(name), call.target(name)))

    async def _strike(
        self, call: OpenCall, shown: Whole | None, headers: Headers | None = None
    ) -> bool:
        assert call.fault is not None
        result, error = (shown.result, None) if shown else (None, NO_REPLY)
        call.fired(call.fault, result, error)
        if shown:
            await self.serve(shown, headers)
        return shown is not None

"""One model call: forwarded or replayed, struck by its fault, and recorded once."""

from __future__ import annotations

import asyncio
import contextlib
import copy
import json
from dataclasses import asdict
from time import perf_counter

import httpx

from arena.adapters.model_calls.usage import cost_of, usage_in
from arena.adapters.proxies.gateway import Arrival
from arena.adapters.proxies.model import sse
from arena.adapters.proxies.model.api import MISSHAPEN, Api, Json
from arena.adapters.proxies.model.chat import Chat, asks_for_usage
from arena.adapters.proxies.model.forwarding import Downstream, Upstream, is_stream
from arena.adapters.proxies.model.traffic import BURSTS, Traffic
from arena.adapters.transport.sse import frames
from arena.faults.registry import what_happened
from arena.models.settings.config import ArenaConfig
from reliable_agent.classify import classify_response
from reliable_agent.errors import ModelError, PassingError
from reliable_agent.transcript import Usage

_ALWAYS_POSSIBLE = (*BURSTS, "model_stall", "model_dropped")
_SDK_TIMEOUT_S = 600  # What the SDKs wait if nobody has set a timeout.
_TIMEOUT_HEADERS = ("x-stainless-read-timeout", "x-stainless-timeout")


class Exchange:
    def __init__(
        self, arrival: Arrival, api: Api, request: Json, traffic: Traffic, upstream: Upstream
    ) -> None:
        self._arrival, self._api, self._request = arrival, api, request
        self._traffic, self._upstream = traffic, upstream
        self._streamed = bool(request.get("stream"))
        self._out = Downstream(arrival)
        self._held: list[bytes] = []
        """What the agent has yet to get. It must not finish before the call is recorded."""
        self._event, self._fault = traffic.open(str(request.get("model", "")))

    async def run(self, config: ArenaConfig) -> None:
        body = await self._arrival.request.body()
        with contextlib.suppress(*MISSHAPEN):  # The upstream will tell the agent what is wrong.
            if self._traffic.tool_calls.read_request(self._api, self._request):
                body = json.dumps(self._request).encode()
        kind = self._fault.kind if self._fault else None
        if kind in BURSTS:
            await self._refuse(kind)
        elif kind == "model_stall":
            await self._stall(config.eval.timeout_seconds)
        elif kind == "model_dropped" and not self._streamed:
            self._record_unanswered(fired=True)
            await self._out.write(b"{")
        elif self._traffic.replaying:
            recorded = self._traffic.recorded_reply(self._api)
            self._traffic.tool_calls.guard(self._api, recorded)
            self._spent(Usage(), 0.0)
            await self._deliver(recorded)
        elif reply := await self._fetch(body):
            if usage := usage_in(reply):
                names = (self._event.model, str(reply.get("model")))
                costs = (cost_of(config, name, usage) for name in names)
                self._spent(usage, next((cost for cost in costs if cost is not None), None))
            await self._deliver(reply)

    async def _refuse(self, kind: str | None) -> None:
        self._record_unanswered(fired=True)
        if kind == "model_rate_limit":
            status, error = 429, self._api.error("rate_limit_error", "Rate limit reached.")
        elif self._upstream.provider == "anthropic":
            status, error = 529, self._api.error("overloaded_error", "Overloaded")
        else:
            status, error = 503, self._api.error("server_error", "The server is overloaded.")
        await self._arrival.answer(status, error, retry_after="1", retry_after_ms="100")

    async def _stall(self, timeout_s: float) -> None:
        """Say nothing until the agent hangs up, or its trial runs out of time."""
        self._record_unanswered(fired=True)
        left_s = self._traffic.trial.started + timeout_s - perf_counter()
        patience_s = self._stated_timeout_s()
        # An agent with a timeout of its own is not to fail because the trial's is shorter.
        wait_s = left_s / 4 if left_s / 2 < patience_s < _SDK_TIMEOUT_S else left_s + 5
        with contextlib.suppress(asyncio.TimeoutError):
            await asyncio.wait_for(self._arrival.request.receive(), wait_s)
        await self._arrival.answer(408, self._api.error("timeout_error", "Request timed out."))

    def _stated_timeout_s(self) -> float:
        for name in _TIMEOUT_HEADERS:
            with contextlib.suppress(KeyError, ValueError):
                return float(self._arrival.request.headers[name])
        return _SDK_TIMEOUT_S

    async def _fetch(self, body: bytes) -> Json | None:
        """The upstream's reply. None if it gave none, which the agent has then been shown."""
        try:
            response, added_usage = await self._open(body)
            async with contextlib.aclosing(response):
                self._out.mirror(response)
                reply = await self._read(response, added_usage)
        except httpx.HTTPError as error:
            self._failed(failure := self._upstream.unreachable(error))
            if not self._out.started:
                await self._arrival.answer(502, self._api.error("api_error", str(failure)))
            return None
        except ModelError as error:
            self._failed(error)
            await self._out.finish(b"".join(self._held))
            return None
        self._traffic.upstream_worked(self._event.model)
        return reply

    async def _open(self, body: bytes) -> tuple[httpx.Response, bool]:
        """A Chat stream gives its tokens only on request. Says whether the proxy had to ask."""
        if self._streamed and isinstance(self._api, Chat) and not asks_for_usage(self._request):
            asking = {**self._request, "stream_options": {"include_usage": True}}
            response = await self._upstream.open(self._arrival, json.dumps(asking).encode())
            if response.status_code not in (400, 422):
                return response, True
            await response.aclose()
        return await self._upstream.open(self._arrival, body), False

    async def _read(self, response: httpx.Response, added_usage: bool) -> Json:
        events = None
        if response.is_success and is_stream(response):
            events = await self._relay(response, added_usage)
        else:
            self._held.append(await response.aread())
        if not response.is_success:
            raise classify_response(response.status_code, response.content, response.headers)
        try:
            reply: Json = self._api.assemble(events) if events else json.loads(response.content)
            self._traffic.tool_calls.guard(self._api, reply)
            if reply.get("error"):
                raise classify_response(200, reply)
            list(self._api.calls(reply))
        except MISSHAPEN:
            raise PassingError(f"Its reply is not one of the {self._api.name} API.") from None
        return reply

    async def _relay(self, response: httpx.Response, added_usage: bool) -> list[Json]:
        """Pass a stream on as it comes, but for its end. One that is to be spoiled is held."""
        events, closed = [], False
        async for frame in frames(response.aiter_bytes()):
            if (event := sse.event_in(frame)) is not None:
                self._traffic.tool_calls.guard(self._api, event)
                events.append(event)
                closed = closed or self._api.is_closing(event)
                if added_usage and event.get("usage") and not event.get("choices"):
                    continue
            if closed or self._fault:
                self._held.append(frame)
            else:
                await self._out.write(frame)
        if errors := [event for event in events if event.get("error") or _is_failure(event)]:
            raise classify_response(200, errors[0].get("response", errors[0]))
        if not closed:
            raise PassingError("Its stream ended early.")
        return events

    async def _deliver(self, reply: Json) -> None:
        event, broken = self._event, copy.deepcopy(reply)
        event.model = str(reply.get("model") or event.model)
        event.reply = {"api": self._api.name, "body": reply}
        event.can_suffer = [
            *_ALWAYS_POSSIBLE,
            *(["model_cut_stream"] if self._streamed else []),
            *(["model_bad_arguments"] if self._api.break_arguments(broken) else []),
        ]
        kind = self._fault.kind if self._fault and self._fault.kind in event.can_suffer else None
        if kind:
            self._fire()
        self._traffic.record(event)
        self._traffic.tool_calls.read_reply(list(self._api.calls(reply)), garbled=bool(kind))
        if kind is None and self._held:
            await self._out.finish(b"".join(self._held))
        else:
            await self._serve(broken if kind == "model_bad_arguments" else reply, kind)

    async def _serve(self, reply: Json, kind: str | None) -> None:
        if not self._streamed:
            await self._out.finish(json.dumps(reply).encode())
            return
        events = list(self._api.stream(reply, self._request))
        if kind in ("model_cut_stream", "model_dropped"):
            content = [i for i, event in enumerate(events) if self._api.carries_content(event)]
            events = events[: content[len(content) // 2] if content else 1]
        self._out.as_stream()
        await self._out.write(b"".join(map(sse.frame_of, events)))
        if kind != "model_dropped":
            await self._out.finish()

    def _failed(self, error: ModelError) -> None:
        self._event.error = str(error)
        self._record_unanswered(fired=False)
        self._traffic.upstream_failed(error, self._event.model)

    def _record_unanswered(self, *, fired: bool) -> None:
        self._spent(Usage(), 0.0)
        if fired:
            self._fire()
        self._traffic.record(self._event)

    def _spent(self, usage: Usage, cost_usd: float | None) -> None:
        self._event.input_tokens, self._event.output_tokens = (
            usage.input_tokens,
            usage.output_tokens,
        )
        self._event.cost_usd = cost_usd

    def _fire(self) -> None:
        assert self._fault is not None
        self._event.fault = asdict(self._fault)
        self._event.error = f"the model {what_happened(self._fault.kind)}"


def _is_failure(event: Json) -> bool:
    return event.get("type") in ("error", "response.failed")

"""Following the model calls of an agent that runs in the worker. Only a replay changes them.

The providers' SDKs all send through httpx or httpx2, so those two are listened to.
"""

from __future__ import annotations

import contextlib
import functools
import json
from collections import deque
from collections.abc import Iterator
from contextvars import ContextVar
from time import perf_counter
from typing import Any

from arena.adapters.loading.on_import import on_import
from arena.adapters.model_calls.hosted_tools import note_hosted_tools
from arena.adapters.model_calls.outages import (
    Outage,
    Outages,
    address_of,
    connection_failure,
    is_model_call,
)
from arena.adapters.model_calls.usage import model_called, usage_in
from arena.intercept.current_trial import TrialOver
from arena.intercept.live import LiveTrial
from arena.intercept.playback import UNRECORDED_MODEL_CALL
from arena.models.settings.config import ArenaConfig
from reliable_agent.classify import classify_response
from reliable_agent.errors import BadKey, ModelError, UnknownModel
from reliable_agent.transcript import Usage

_current: ContextVar[Traffic | None] = ContextVar("arena_traffic", default=None)
_RECORDED = "http"
BY_THE_RUNTIME = "runtime"
_MOST_TIME_WAITING = 0.25  # The share of a trial's time that a real outage may take up.


class Traffic:
    """The model calls of one turn."""

    def __init__(self, trial: LiveTrial, config: ArenaConfig, outages: Outages) -> None:
        self.framework_reports = False
        """Whether `report` will be told of the calls that cannot be counted here, as streams."""
        self._trial, self._config, self._outages = trial, config, outages
        self._failure: ModelError | None = None
        self._succeeded = False
        self._waited_s = 0.0
        self._counted: list[int | None] = []
        self._recorded: deque[Any] = deque()

    @contextlib.contextmanager
    def following(self, recorded: deque[Any]) -> Iterator[None]:
        self._recorded = recorded
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)

    def report(self, model: str, usage: Usage | None) -> None:
        """Record a call that a framework tells of, unless it was counted on its way in."""
        self._failure = None  # Whatever failed before, some model has now answered.
        for made in (usage.output_tokens if usage else 0, None):
            if made in self._counted:
                return self._counted.remove(made)
        return self._trial.emit(model_called(self._config, model, usage))

    def outage(self) -> Outage | None:
        """The outage that the turn's last model call ran into."""
        if self._succeeded and isinstance(self._failure, (BadKey, UnknownModel)):
            return None  # Its main model works, and it did without a second one.
        return self._outages.of(self._failure, self._trial) if self._failure else None

    def sending(self, request: Any = None) -> float:
        if self._trial.over:
            raise TrialOver  # Or an agent that loops would go on spending.
        if request is not None:
            note_hosted_tools(self._trial, _json_in(request))
        return perf_counter()

    def replayed(self, httpx: Any, request: Any) -> Any:
        """In a replay, the recorded response in place of a real one. Otherwise None."""
        if self._trial.spec.recording is None or self._config.agent.model_proxy:
            return None
        if not self._recorded or _json_in(request).get("stream"):
            self._trial.diverge(UNRECORDED_MODEL_CALL)
            raise TrialOver
        return httpx.Response(200, json=self._recorded.popleft(), request=request)

    def received(self, response: Any, sent_at: float) -> None:
        if response.status_code >= 400:
            failure = classify_response(response.status_code, response.content, response.headers)
            return self.failed(failure, sent_at)
        self._failure, self._succeeded, self._outages.reached = None, True, True
        reply = _json_in(response)
        usage = usage_in(reply)
        if reply:
            self._counted.append(usage.output_tokens if usage else None)
        if reply or not self.framework_reports:
            model = reply.get("model") or _json_in(response.request).get("model") or ""
            event = model_called(self._config, str(model), usage)
            event.reply = {"api": _RECORDED, "body": reply} if reply else None
            self._trial.emit(event)
        return None

    def failed(self, failure: ModelError, sent_at: float) -> None:
        """The SDK may retry. If its waits could time the trial out, the run waits instead."""
        self._failure = failure
        self._waited_s += perf_counter() - sent_at + (failure.retry_after_seconds or 0)
        if self._waited_s <= self._config.eval.timeout_seconds * _MOST_TIME_WAITING:
            return
        outage = self._outages.of(failure, self._trial)
        if outage and outage.retry_in_s is not None:
            self._trial.give_up("later", str(outage), wait_s=outage.retry_in_s)
            raise TrialOver


def recorded_replies(trial: LiveTrial) -> deque[Any]:
    replies = (event.get("reply") or {} for event in trial.spec.recording or ())
    return deque(
        reply["body"] for reply in replies if reply.get("api") in (_RECORDED, BY_THE_RUNTIME)
    )


def _json_in(message: Any) -> dict[str, Any]:
    try:
        data = json.loads(message.content)
    except (ValueError, RuntimeError):  # The second is for a stream, which is the agent's to read.
        return {}
    return data if isinstance(data, dict) else {}


@functools.cache
def listen() -> None:
    for library in ("httpx", "httpx2"):
        on_import(library, _listen_to)


def _follower(request: Any) -> Traffic | None:
    traffic = _current.get()
    posted = traffic is not None and request.method == "POST"
    return traffic if posted and is_model_call(address_of(request), request.headers) else None


def _listen_to(httpx: Any) -> None:
    send, asend = httpx.Client.send, httpx.AsyncClient.send

    def followed(client: Any, request: Any, **options: Any) -> Any:
        if (traffic := _follower(request)) is None:
            return send(client, request, **options)
        sent_at = traffic.sending(request)
        try:
            response = traffic.replayed(httpx, request) or send(client, request, **options)
            if response.status_code >= 400:
                response.read()
        except httpx.TransportError as error:
            traffic.failed(connection_failure(error, address_of(request)), sent_at)
            raise
        traffic.received(response, sent_at)
        return response

    async def afollowed(client: Any, request: Any, **options: Any) -> Any:
        if (traffic := _follower(request)) is None:
            return await asend(client, request, **options)
        sent_at = traffic.sending(request)
        try:
            response = traffic.replayed(httpx, request) or await asend(client, request, **options)
            if response.status_code >= 400:
                await response.aread()
        except httpx.TransportError as error:
            traffic.failed(connection_failure(error, address_of(request)), sent_at)
            raise
        traffic.received(response, sent_at)
        return response

    httpx.Client.send, httpx.AsyncClient.send = followed, afollowed

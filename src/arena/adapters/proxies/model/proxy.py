"""The model API proxy of one worker."""

from __future__ import annotations

import asyncio
import contextlib
import json
import re
import threading
import uuid
from functools import partial

import httpx

from arena.adapters.base import Adapter
from arena.adapters.proxies.gateway import Arrival, Gateway
from arena.adapters.proxies.model.api import Api, Json
from arena.adapters.proxies.model.chat import Chat
from arena.adapters.proxies.model.exchange import Exchange
from arena.adapters.proxies.model.forwarding import Downstream, Upstream
from arena.adapters.proxies.model.messages import Messages
from arena.adapters.proxies.model.rerouting import follow_http_clients
from arena.adapters.proxies.model.responses import Responses
from arena.adapters.proxies.model.tool_calls import ToolCalls
from arena.adapters.proxies.model.traffic import Traffic
from arena.adapters.proxies.model.upstreams import PROVIDERS_OWN, in_public, upstreams
from arena.intercept import current_trial
from arena.intercept.live import LiveTrial
from arena.intercept.tool import Tool
from arena.intercept.toolbox import Toolbox
from arena.models.settings.config import ArenaConfig
from arena.models.settings.proxies import MODEL_VARIABLES, ModelProxyConfig
from arena.models.tools import ToolInfo
from reliable_agent.classify import classify_response

_APIS: dict[str, tuple[Api, ...]] = {"openai": (Chat(), Responses()), "anthropic": (Messages(),)}
_ACCOUNT_TROUBLE = (401, 402, 429)
# The other adapters wrap a framework's tools. What else it lists, such as a handoff, is no tool.
_HIDING_THEIR_TOOLS = ("command", "http", "custom")


class ModelProxy:
    def __init__(
        self, settings: ModelProxyConfig, config: ArenaConfig, toolbox: Toolbox, gateway: Gateway
    ) -> None:
        self._settings, self._config = settings, config
        self._toolbox, self._gateway = toolbox, gateway
        self._traffic: dict[LiveTrial | None, Traffic] = {}
        self._records_tools = self._offers_tools = False
        limits = httpx.Limits(max_connections=None)
        client = httpx.AsyncClient(timeout=httpx.Timeout(None, connect=20), limits=limits)
        self._upstreams = [
            Upstream(provider, url, client) for provider, url in upstreams(settings).items()
        ]
        for upstream in self._upstreams:
            gateway.routes[upstream.provider] = partial(self._receive, upstream)

    def variables(self, token: str) -> dict[str, str]:
        # An agent that Arena builds takes a base URL for a sign of another server, and may then
        # choose another API. On its way to the provider itself, `_reroute` catches it anyway.
        agent = self._config.agent
        built = not agent.entry_point and not _hides_its_tools(agent.type)
        return {
            name: self._gateway.url(token, upstream.provider)
            for upstream in self._upstreams
            if not (built and upstream.url == PROVIDERS_OWN[upstream.provider])
            for name in MODEL_VARIABLES[upstream.provider]
        }

    def follow_clients(self) -> None:
        follow_http_clients(self._reroute)

    def join(self, adapter: Adapter) -> None:
        self._records_tools = not adapter.sees_every_tool
        self._offers_tools = adapter.offers_tools

    def begin(self, trial: LiveTrial, token: str) -> None:
        describe = partial(self._describe, trial)
        calls = ToolCalls(trial, self._toolbox, describe, records=self._records_tools)
        self._traffic[trial] = Traffic(trial, token, calls, self._settings.burst)
        trial.at_end(lambda: self._traffic.pop(trial))

    def _reroute(self, url: str) -> str | None:
        gateway = self._gateway
        if threading.current_thread() is gateway.thread:
            return None
        trial = current_trial.trial.get(None)
        token = gateway.worker_token
        if trial is not None:
            traffic = self._traffic.get(trial)
            token = traffic.token if traffic else "over"
        for upstream in self._upstreams:
            own = gateway.url(token, upstream.provider)
            if url.startswith(shared := gateway.url(gateway.worker_token, upstream.provider)):
                return own + url.removeprefix(shared)
            path = url.removeprefix(f"{in_public(upstream.url)}/")  # A base URL set in code.
            if _api_at(upstream, path.partition("?")[0]) or path.startswith("conversations"):
                return f"{own}/{path}"
        return None

    async def _receive(self, upstream: Upstream, arrival: Arrival) -> None:
        body = await arrival.request.body()
        api = _api_at(upstream, arrival.path) if arrival.request.method == "POST" else None
        traffic = self._traffic.get(arrival.trial)
        if traffic and api and (request := _object_in(body)):
            self._cancel_at_end(traffic.trial)
            await Exchange(arrival, api, request, traffic, upstream).run(self._config)
        elif traffic and traffic.replaying:
            await _stand_in(arrival, traffic)
        else:
            await _pass_on(upstream, arrival, body, traffic)

    def _cancel_at_end(self, trial: LiveTrial) -> None:
        """Or a model would go on writing, at a price, for a trial that has timed out."""
        task = asyncio.current_task()
        assert task is not None
        trial.at_end(lambda: self._gateway.loop.call_soon_threadsafe(task.cancel))

    def _describe(self, trial: LiveTrial, name: str, facts: Json) -> Tool | None:
        toolbox = self._toolbox
        seen = toolbox.offered(trial.spec.world) if self._offers_tools else toolbox.own
        hidden = _hides_its_tools(self._config.agent.type)
        if not hidden or any(_is_same(name, facts, known.info) for known in list(seen.values())):
            return None
        if any(entry.name == name and entry.has_reply for entry in self._config.agent.tools):
            trial.note(f"returns:{name}", _RETURNS_NOTICE.format(name))
        tool = toolbox.describe_unstoppable(name, **facts)
        tool.replies_in_text = True
        return tool


_RETURNS_NOTICE = "`{0}` runs inside the agent, so its `returns` value could not be served."


def _hides_its_tools(kind: str) -> bool:
    return kind in _HIDING_THEIR_TOOLS or "::" in kind


def _is_same(name: str, facts: Json, known: ToolInfo) -> bool:
    """MCP clients put the server's name before a tool's, and drop what the model API refuses.

    A name alone would take the agent's own `set_status` for the server's `status`.
    """
    offered, own = (re.sub(r"[\W_]", "_", text) for text in (name, known.name))
    arguments = (facts.get("parameters") or {}).get("properties") or ()
    alike = set(arguments) == set(known.argument_names) and (
        known.description.strip() in (facts.get("description") or "")
    )
    return offered == own or (offered.endswith(f"_{own}") and alike)


def _api_at(upstream: Upstream, path: str) -> Api | None:
    return next((api for api in _APIS[upstream.provider] if api.path == path.strip("/")), None)


def _object_in(body: bytes) -> Json | None:
    try:
        data = json.loads(body)
    except (ValueError, RecursionError):
        return None
    return data if isinstance(data, dict) else None


async def _pass_on(
    upstream: Upstream, arrival: Arrival, body: bytes, traffic: Traffic | None
) -> None:
    """Embeddings, conversations and the like are forwarded, but neither counted nor struck."""
    out = Downstream(arrival)
    try:
        async with contextlib.aclosing(await upstream.open(arrival, body)) as response:
            out.mirror(response)
            if traffic and response.status_code in _ACCOUNT_TROUBLE:
                detail = await response.aread()
                traffic.upstream_failed(
                    classify_response(response.status_code, detail, response.headers)
                )
            async for chunk in response.aiter_bytes():
                await out.write(chunk)
        await out.finish()
    except httpx.HTTPError as error:
        failure = upstream.unreachable(error)
        if traffic:
            traffic.upstream_failed(failure)
        if not out.started:
            await arrival.answer(502, {"error": {"type": "api_error", "message": str(failure)}})


async def _stand_in(arrival: Arrival, traffic: Traffic) -> None:
    """A replay calls nobody. A conversation is only an id to it; all else it cannot serve."""
    if not arrival.path.startswith("conversations"):
        traffic.trial.end("unknown", f"The replay diverged: it has no record of /{arrival.path}")
        raise current_trial.TrialOver
    made = {"id": f"conv_{uuid.uuid4().hex}", "object": "conversation", "created_at": 0}
    await arrival.answer(200, {**made, "metadata": {}})

"""Puts the proxies that a config asks for between the agent and the world outside."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import asdict, replace
from functools import partial
from time import perf_counter
from typing import TYPE_CHECKING, Any

from arena.adapters.base import Adapter, Conversation
from arena.adapters.transport import template
from arena.errors import MissingExtra
from arena.intercept import current_trial
from arena.intercept.live import LiveTrial
from arena.intercept.toolbox import Toolbox
from arena.models.settings.config import ArenaConfig
from arena.models.trials.events import Ending

if TYPE_CHECKING:
    from arena.adapters.proxies.gateway import Arrival
    from arena.adapters.proxies.mcp.proxy import McpProxy
    from arena.adapters.proxies.model.proxy import ModelProxy
    from arena.adapters.proxies.service.services import Services

_OTHER_PROCESS = ("command", "http")
_POLL_S = 0.02


class Proxies:
    """Built before the agent is imported, since many agents make their clients on import."""

    def __init__(self, config: ArenaConfig, toolbox: Toolbox) -> None:
        agent = config.agent
        self._in_worker = agent.type not in _OTHER_PROCESS
        self._mcp: list[McpProxy] = []
        self._model: ModelProxy | None = None
        self._services: Services | None = None
        setting = "agent.services" if agent.services else "agent.model_proxy"
        with _needing(*(("agent.mcp", "mcp") if agent.mcp else (setting, "proxy"))):
            from arena.adapters.proxies.gateway import Gateway
        shown = template.names_in(agent.command).intersection(agent.proxy_variables)
        self._gateway = gateway = Gateway(owner_only=bool(shown))
        if agent.mcp:
            with _needing("agent.mcp", "mcp"):
                from arena.adapters.proxies.mcp.proxy import McpProxy
            self._mcp = [McpProxy(server, config, toolbox, gateway) for server in agent.mcp]
        if agent.model_proxy:
            with _needing("agent.model_proxy", "proxy"):
                from arena.adapters.proxies.model.proxy import ModelProxy
            self._model = ModelProxy(agent.model_proxy, config, toolbox, gateway)
            if listen := agent.model_proxy.listen:
                gateway.listen(listen, self._receive_model_call, "agent.model_proxy.listen")
        if agent.services:
            with _needing("agent.services", "proxy"):
                from arena.adapters.proxies.service.services import Services
            self._services = Services(config, toolbox, gateway, in_worker=self._in_worker)
        if self._in_worker:
            os.environ.update(self._variables(gateway.worker_token))
            if self._model:
                self._model.follow_clients()

    def for_adapter(self, config: ArenaConfig) -> ArenaConfig:
        """Without the tools that are a service's requests. They have no function to be found."""
        if not (services := self._services):
            return config
        tools = [entry for entry in config.agent.tools if not services.named(entry.name)]
        return config.model_copy(update={"agent": config.agent.model_copy(update={"tools": tools})})

    def join(self, adapter: Adapter) -> None:
        """Tell the adapter what the proxies add to its view of the agent."""
        adapter.finds_tools_late = True
        adapter.offers_tools |= any(server.serves_world for server in self._mcp)
        if self._model:
            self._model.join(adapter)
        if self._services:
            self._services.check_loaded()

    def named_requests(self) -> dict[str, dict[str, Any]]:
        return {tool.name: asdict(tool) for tool in self._services.known} if self._services else {}

    def begin(self, talk: Conversation) -> Future[None]:
        """The future is done when the agent may start."""
        trial = talk.trial
        if self._mcp and self._in_worker and not trial.alone:
            # An MCP session may outlive the trial that opened it, so its requests prove nothing.
            trial.needs_own_worker("it reaches its MCP server from inside the worker")
            raise current_trial.TrialOver
        token = self._gateway.admit(trial)
        if self._services:
            self._services.begin(trial, token)
        talk.variables = self._variables(token)
        if self._model:
            self._model.begin(trial, token)
        for server in self._mcp:
            server.begin(trial)
        if self._mcp:
            trial.before_end(partial(self._require_mcp_traffic, talk))
        return self._gateway.submit(self._connect(trial))

    def finish(self, talk: Conversation) -> Future[None]:
        """The future is done when every call has ended. One that the agent gave up on may write."""
        talk.trial.before_end(lambda _: self._require_outcomes(talk.trial))
        return self._gateway.submit(self._settle(talk.trial))

    async def _receive_model_call(self, arrival: Arrival) -> None:
        """At a fixed address, which stands for both providers' own."""
        provider, path = "anthropic", arrival.path
        if "anthropic-version" not in arrival.request.headers:
            provider, path = "openai", path.removeprefix("v1/")
        await self._gateway.routes[provider](replace(arrival, path=path))

    async def _connect(self, trial: LiveTrial) -> None:
        waiting = {asyncio.ensure_future(server.connect(trial)) for server in self._mcp}
        while waiting:
            before = perf_counter()
            _, waiting = await asyncio.wait(waiting, timeout=_POLL_S)
            trial.started += perf_counter() - before  # A server's start is not the agent's time.

    async def _settle(self, trial: LiveTrial) -> None:
        while self._under_way(trial) and not trial.over:
            await asyncio.sleep(_POLL_S)

    def _under_way(self, trial: LiveTrial) -> list[str]:
        names = [name for server in self._mcp for name in server.under_way(trial)]
        return names + (self._services.under_way(trial) if self._services else [])

    def _require_outcomes(self, trial: LiveTrial) -> None:
        if names := self._under_way(trial):
            trial.end(
                "unknown",
                f"The server was still at work on `{names[0]}` when the trial's time ran out, "
                "so what that call did is not known. Raise eval.timeout_seconds",
            )

    def _require_mcp_traffic(self, talk: Conversation, ending: Ending) -> None:
        # One server is enough: an agent need not open those that a task does not call for.
        reached = talk.trial.spec.handover or any(s.was_reached(talk.trial) for s in self._mcp)
        if ending == "ok" and not reached:
            names = " or ".join(self._mcp[0].settings.variables)
            talk.trial.end(
                "unknown",
                "The agent sent nothing through the MCP proxy. Most likely it connects to its "
                f"server directly: have it take the address from {names}",
            )

    def _variables(self, token: str) -> dict[str, str]:
        variables = self._model.variables(token) if self._model else {}
        for server in self._mcp:
            variables.update(server.variables(token))
        if self._services:
            variables.update(self._services.variables(token))
        # Otherwise HTTP_PROXY would capture requests to loopback, and those that Arena catches.
        caught = self._services.caught_hosts if self._services else []
        listed = (os.environ.get(name, "") for name in ("NO_PROXY", "no_proxy"))
        hosts = dict.fromkeys(",".join([*listed, "127.0.0.1", *caught]).split(","))
        direct = "*" if "*" in hosts else ",".join(filter(None, hosts))
        return {**variables, "NO_PROXY": direct, "no_proxy": direct}


@contextmanager
def _needing(setting: str, extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError:
        raise MissingExtra(setting, extra) from None

"""A worker's service proxies: where each listens, and which trial a request belongs to."""

from __future__ import annotations

import os
import threading
from functools import partial
from urllib.parse import quote

from arena.adapters.proxies.gateway import HOST, Arrival, Gateway, error_body
from arena.adapters.proxies.service.catching import Detour, catch_requests
from arena.adapters.proxies.service.proxy import ServiceProxy, Visit, name_is_taken, spoken_of
from arena.adapters.proxies.service.upstream import origin_of
from arena.errors import ConfigError, nearest
from arena.intercept import current_trial
from arena.intercept.live import LiveTrial
from arena.intercept.tool import Tool
from arena.intercept.toolbox import Toolbox, running_tool
from arena.models.settings.config import ArenaConfig
from arena.models.tools import ToolInfo
from arena.models.trials.http_reply import UNREACHED


class Services:
    """An address is a port with no token in its path, since many clients drop a base URL's path."""

    def __init__(
        self, config: ArenaConfig, toolbox: Toolbox, gateway: Gateway, *, in_worker: bool
    ) -> None:
        self._toolbox, self._gateway, self._in_worker = toolbox, gateway, in_worker
        self._proxies = [ServiceProxy(one, config, gateway) for one in config.agent.services]
        self._visits: dict[LiveTrial | None, Visit] = {}
        self._ports: dict[ServiceProxy, int] = {}
        self._process = os.getpid()
        self._entries = [entry.name for entry in config.agent.tools]
        for proxy in self._proxies:
            proxy.named, proxy.taken = self.named, partial(self._is_taken, proxy)
            if listen := proxy.settings.listen:
                setting = f"agent.services: {proxy.settings.name}.listen"
                gateway.listen(listen, partial(self._receive, proxy), setting)
            if in_worker:
                receive = partial(self._receive, proxy)
                self._ports[proxy] = gateway.open_port(gateway.worker_token, receive)
        if in_worker:
            catch_requests(self._catch)

    @property
    def caught_hosts(self) -> list[str]:
        return [proxy.upstream.url.host for proxy in self._ports]

    @property
    def known(self) -> list[ToolInfo]:
        return [tool.info for proxy in self._proxies for tool in proxy.operations.known.values()]

    def variables(self, token: str) -> dict[str, str]:
        """An agent in another process gets a port for each trial."""
        variables = {}
        for proxy in self._proxies:
            if name := proxy.settings.url_variable:
                port = self._ports.get(proxy)
                port = port or self._gateway.open_port(token, partial(self._receive, proxy))
                variables[name] = f"http://{HOST}:{port}{proxy.upstream.base}"
        return variables

    def check_loaded(self) -> None:
        """Raises `ConfigError` for what shows once the agent is loaded."""
        if held_back := self.held_back:
            raise ConfigError(held_back)
        for proxy in self._proxies:
            known = proxy.operations.known
            names = [*known, *self._toolbox.own, *self._entries]
            for route in proxy.settings.routes:
                if proxy.taken(route.name):
                    raise ConfigError(name_is_taken(route.name))
            for other in (other for tool in known.values() for other in spoken_of(tool.info)):
                if other not in names and not self.named(other):
                    raise ConfigError(
                        f"agent.services: {proxy.settings.name}.routes: there is no tool "
                        f"{other!r}. {nearest(other, names)}"
                    )

    @property
    def held_back(self) -> str | None:
        return next(filter(None, (proxy.held_back for proxy in self._proxies)), None)

    def begin(self, trial: LiveTrial, token: str) -> None:
        visit = self._visits[trial] = Visit(token)
        trial.before_end(lambda _: self._review(trial, visit))
        trial.at_end(lambda: self._visits.pop(trial))

    def under_way(self, trial: LiveTrial) -> list[str]:
        visit = self._visits.get(trial)
        return list(visit.under_way) if visit else []

    def _review(self, trial: LiveTrial, visit: Visit) -> None:
        if held_back := self.held_back:
            trial.give_up("refuse", held_back)
        elif not visit.told and trial.spec.recording is None:
            trial.note(UNREACHED, self._why_unreached())

    def _why_unreached(self) -> str:
        proxy = self._proxies[0]
        settings = proxy.settings
        if settings.listen:
            advice = f"start it with http://{settings.listen}{proxy.upstream.base} as the address"
        elif settings.url_variable:
            advice = f"have it take the address from {settings.url_variable}"
        else:
            advice = f"check that it calls {proxy.upstream.url}, or give it a `url_variable`"
        return (
            f"The agent sent no request through the proxy before `{settings.name}`, so Arena saw "
            f"none of its calls. If the task needs the service, {advice}"
        )

    def named(self, name: str) -> Tool | None:
        listed = (proxy.operations.known.get(name) for proxy in self._proxies)
        unlisted = (proxy.operations.named(name) for proxy in self._proxies)
        return next(filter(None, (*listed, *unlisted)), None)

    def _is_taken(self, proxy: ServiceProxy, name: str) -> bool:
        others = (other.operations.known for other in self._proxies if other is not proxy)
        return name in self._toolbox.own or any(name in known for known in others)

    def _catch(self, scheme: str, host: str, port: int) -> Detour | None:
        gateway, origin = self._gateway, origin_of(scheme, host, port)
        if threading.current_thread() is gateway.thread:
            return None
        for proxy, own in self._ports.items():
            if origin in (proxy.upstream.origin, origin_of("http", HOST, own)):
                tool = running_tool()
                sender = f" {quote(tool.name)}" if tool and not tool.delegates else ""
                return Detour(own, self._token() + sender)
        return None

    def _token(self) -> str:
        """The worker's token leads to the one trial that is running."""
        gateway = self._gateway
        try:
            trial = current_trial.trial.get()
        except LookupError:  # A thread of the agent's own.
            return gateway.worker_token
        if os.getpid() != self._process:  # A forked child knows only the trials of its day.
            return gateway.worker_token
        if trial is None:
            reading = any(other.watching.reading_since for other in list(current_trial.running))
            return gateway.setup_token if reading else gateway.worker_token
        visit = self._visits.get(trial)
        return visit.token if visit else "over"

    async def _receive(self, proxy: ServiceProxy, arrival: Arrival) -> None:
        path = arrival.request.scope["raw_path"].decode("latin-1")
        sharing = (other for other in self._proxies if other.upstream.holds(path))
        sharing = (other for other in sharing if other.upstream.origin == proxy.upstream.origin)
        found = max(sharing, key=lambda other: len(other.upstream.base), default=None)
        visit = self._visits.get(arrival.trial)
        if arrival.trial and not visit:
            raise current_trial.TrialOver
        if found or arrival.was_caught:
            await (found or proxy).receive(arrival, visit)
        else:
            only = f"Arena's proxy forwards only the paths under {proxy.upstream.base}/."
            await arrival.answer(404, error_body(only))

"""The proxy before one service."""

from __future__ import annotations

import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import httpx

from arena.adapters.proxies.forwarding import Answer
from arena.adapters.proxies.gateway import Arrival, Gateway
from arena.adapters.proxies.service.bodies import LARGEST_REQUEST
from arena.adapters.proxies.service.credentials import Credentials
from arena.adapters.proxies.service.exchange import Exchange, beside_the_loop
from arena.adapters.proxies.service.held_request import HeldRequest
from arena.adapters.proxies.service.openapi import Api, read_openapi
from arena.adapters.proxies.service.operations import Operations
from arena.adapters.proxies.service.replies import Whole
from arena.adapters.proxies.service.request import KEY_ARGUMENT, Asked
from arena.adapters.proxies.service.upstream import Reply, Upstream
from arena.errors import ConfigError
from arena.intercept import consent, current_trial
from arena.intercept.live import LiveTrial
from arena.intercept.tool import Tool
from arena.models.settings.config import ArenaConfig
from arena.models.settings.service import ServiceConfig
from arena.models.tools import ToolInfo
from arena.models.trials.events import SentRequest, ToolFound


@dataclass(slots=True)
class Visit:
    """What one trial has asked of the services."""

    token: str
    told: dict[str, ToolInfo] = field(default_factory=dict)
    under_way: list[str] = field(default_factory=list)
    stalled: bool = False


class ServiceProxy:
    def __init__(self, settings: ServiceConfig, config: ArenaConfig, gateway: Gateway) -> None:
        self.settings, self._agent, self._gateway = settings, config.agent, gateway
        self.upstream = Upstream(settings)
        try:
            api = read_openapi(config.folder / settings.openapi) if settings.openapi else Api()
        except ConfigError as error:
            raise ConfigError(f"agent.services: {settings.name}.openapi: {error}") from None
        self.operations = Operations(settings, api, self.upstream.base, config)
        self.named: Callable[[str], Tool | None] = self.operations.named
        """Finds the tools that this service's tools speak of."""
        self.taken: Callable[[str], bool] = lambda name: False
        """Whether a tool of another kind, or of another service, has this name."""
        self.held_back: str | None = None
        """Why a request outside any trial was not forwarded."""
        self._credentials = Credentials(api.key_names)

    async def receive(self, arrival: Arrival, visit: Visit | None) -> None:
        answer, request = Answer(arrival), arrival.request
        self._credentials.learn(request.headers.items())
        with ExitStack() as held:
            file = held.enter_context(tempfile.SpooledTemporaryFile(LARGEST_REQUEST))
            if arrival.trial and arrival.trial.disruption:  # It may send the request on late.
                arrival.trial.at_end(held.pop_all().close)
            asked = await Asked.read(request, file)
            reached_at = None if arrival.was_caught else request.headers["host"]
            exchange = Exchange(asked, answer, self.upstream, reached_at)
            try:
                if not self.upstream.holds(request.scope["raw_path"].decode("latin-1")):
                    await exchange.pass_on()  # Another program that shares the service's host.
                elif arrival.trial is None or visit is None:
                    await self._outside_trials(arrival, asked, exchange)
                elif not await self._in_trial(arrival.trial, visit, asked, exchange):
                    # One stall tries the agent's timeout. More would only use up the trial's time.
                    stall_s = 0 if visit.stalled else self.settings.stall_seconds
                    visit.stalled = True
                    await answer.drop(stall_s)
            except httpx.TransportError:
                await answer.drop()

    async def _in_trial(
        self, trial: LiveTrial, visit: Visit, asked: Asked, exchange: Exchange
    ) -> bool:
        tool, arguments = self._call_in(asked, trial)
        name = tool.info.name
        refused = trial.spec.recording is None and self._lacks_consent(tool, asked)
        if refused := refused or (self.taken(name) and name_is_taken(name)):
            trial.give_up("refuse", refused)
            raise current_trial.TrialOver
        self._tell_of(tool.info, trial, visit)
        if asked.sender:
            trial.emit(SentRequest(asked.sender, not tool.info.only_reads))
        visit.under_way.append(name)
        try:
            call = await beside_the_loop(trial, trial.begin_call, tool, arguments)
            if trial.disruption is None:
                return await exchange.play(call, self._learn)
            held = HeldRequest(call, exchange, self._learn)
            await trial.disruption.around_call(held)
            return await held.deliver()
        except httpx.TransportError as error:
            await beside_the_loop(trial, self._lose, trial, error, name)
            raise
        finally:
            visit.under_way.remove(name)

    async def _outside_trials(self, arrival: Arrival, asked: Asked, exchange: Exchange) -> None:
        """The agent is loading or idle, or Arena is reading or resetting the state."""
        running = list(current_trial.running)
        reading = [trial for trial in running if trial.watching.reading_since]
        is_arenas = bool(reading) and arrival.token == self._gateway.setup_token
        if any(trial.spec.recording is not None for trial in running):
            return await exchange.serve(Whole(200, {}))
        tool = self.operations.of(asked).tool
        if tool.info.served_by == "returns" and not is_arenas:
            return await exchange.serve(Whole(200, tool.reply))
        if not is_arenas and (refused := self._lacks_consent(tool, asked)):
            self.held_back = refused
            return await exchange.serve(Whole(403, {"error": {"message": refused}}))
        try:
            return await exchange.pass_on()
        except httpx.ConnectError as error:
            for trial in reading:
                self._lose(trial, error, "")
            raise

    def _call_in(self, asked: Asked, trial: LiveTrial) -> tuple[Tool, dict[str, Any]]:
        called = self.operations.of(asked)
        tool, query = called.tool, self._credentials.masked(asked.query, trial.spec.prompts)
        arguments, named = asked.arguments(called.in_path, query), tool.info.idempotency_arg
        if (key := asked.key(named)) and not tool.info.only_reads:
            arguments.setdefault(named or KEY_ARGUMENT, key)
        if not named and arguments.get(KEY_ARGUMENT):
            tool = replace(tool, info=replace(tool.info, idempotency_arg=KEY_ARGUMENT))
        return tool, arguments

    def _tell_of(self, info: ToolInfo, trial: LiveTrial, visit: Visit) -> None:
        if visit.told.get(info.name) != info:
            visit.told[info.name] = info
            trial.emit(ToolFound(asdict(info)))
            for name in spoken_of(info):
                if name not in visit.told and (other := self.named(name)):
                    self._tell_of(other.info, trial, visit)

    def _lacks_consent(self, tool: Tool, asked: Asked) -> str | None:
        if not consent.lacking_consent([tool.info], self._agent):
            return None
        request = f"{asked.request.method} {asked.request.scope['path']}"
        return (
            f"Arena held back {request}, which did not reach the service `{self.settings.name}`.\n"
            + consent.refusal([tool.info], self._agent)
        )

    def _learn(self, reply: Reply) -> None:
        self._credentials.learn(reply.response.headers.multi_items())

    def _lose(self, trial: LiveTrial, error: httpx.TransportError, name: str) -> None:
        service = f"The service `{self.settings.name}` at {self.upstream.url}"
        cause = str(error).rstrip(".") or type(error).__name__
        if isinstance(error, (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError)):
            advice = "Start it, or mend its `url` under agent.services"
            op = "later" if self.upstream.has_answered else "halt"
            trial.give_up(op, f"{service} cannot be reached ({cause}). {advice}.")
        else:
            unknown = f"so what `{name}` did is not known"
            trial.end("unknown", f"{service} broke off by itself ({cause}), {unknown}")


def spoken_of(info: ToolInfo) -> list[str]:
    return [*filter(None, [info.lookup]), *(info.undoes or ()), *(info.requires or ())]


def name_is_taken(name: str) -> str:
    return (
        f"agent.services: two tools are named {name!r}, so their calls cannot be told apart. "
        "Give the request another `name` under `routes`."
    )

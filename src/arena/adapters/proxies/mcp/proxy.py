"""The MCP proxy for one server: the user's own, or the suite's world."""

from __future__ import annotations

import asyncio
import contextlib
import secrets
import shlex
import sys
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

import mcp_types as types
from mcp import Client, MCPError
from mcp.server import Server

from arena.adapters.proxies.gateway import HOST, Arrival, Gateway, NoEntry, disown
from arena.adapters.proxies.mcp import bridge, results, transports
from arena.adapters.proxies.mcp.questions import Questions
from arena.adapters.proxies.mcp.upstream import Catalog, Connection, Unreachable, Upstream
from arena.adapters.proxies.strangers import private_file
from arena.errors import AgentLoadError
from arena.intercept import current_trial
from arena.intercept.live import LiveTrial
from arena.intercept.tool import Tool
from arena.intercept.toolbox import Toolbox
from arena.models.settings.config import ArenaConfig
from arena.models.settings.proxies import McpConfig
from arena.models.tools import ToolInfo
from arena.models.trials.approval import Request

Whose = Callable[[], LiveTrial | None]
"""The trial that a client's request belongs to, asked anew each time."""
_NO_TRIAL = "Arena serves this request only during a trial."
_FORWARDED: dict[str, dict[str, Callable[[Client, Any], Awaitable[Any]]]] = {
    "resources": {
        "on_list_resources": lambda up, p: up.list_resources(cursor=p and p.cursor),
        "on_list_resource_templates": lambda up, p: up.list_resource_templates(
            cursor=p and p.cursor
        ),
        "on_read_resource": lambda up, p: up.read_resource(p.uri),
    },
    "prompts": {
        "on_list_prompts": lambda up, p: up.list_prompts(cursor=p and p.cursor),
        "on_get_prompt": lambda up, p: up.get_prompt(p.name, p.arguments),
    },
}


class McpProxy:
    def __init__(
        self, settings: McpConfig, config: ArenaConfig, toolbox: Toolbox, gateway: Gateway
    ) -> None:
        self.settings = settings
        self.serves_world = not (settings.command or settings.url)
        self._toolbox, self._gateway = toolbox, gateway
        self._upstream = Upstream(settings, config.folder)
        self._catalog = Catalog({}, types.ServerCapabilities())
        self._down: str | None = None
        self._connections: dict[LiveTrial | None, Connection] = {}
        self._reached: set[LiveTrial | None] = set()
        if not self.serves_world:
            self._meet_the_server()
        self._key = secrets.token_hex(16)  # The token alone may stand in a command line.
        self._route = f"mcp{len(gateway.routes) or ''}"
        gateway.routes[self._route] = self._receive
        listening = asyncio.start_server(self._accept, HOST, 0, limit=transports.LONGEST_MESSAGE)
        self._listener = gateway.wait_for(listening)

    def variables(self, token: str) -> dict[str, str]:
        port = str(self._listener.sockets[0].getsockname()[1])
        token_file = private_file(f"{self._key} {token}")
        if trial := self._gateway.trial_of(token):
            trial.at_end(token_file.unlink)
        command = shlex.join([sys.executable, "-I", "-S", bridge.__file__, port, str(token_file)])
        values = {
            self.settings.url_variable: self._gateway.url(token, self._route),
            self.settings.command_variable: command,
        }
        return {name: value for name, value in values.items() if name}

    def begin(self, trial: LiveTrial) -> None:
        if self._down:
            trial.give_up("halt", self._down)
            raise current_trial.TrialOver
        trial.before_end(lambda _: self._review(trial))
        trial.at_end(lambda: self._gateway.loop.call_soon_threadsafe(self._forget, trial))

    async def connect(self, trial: LiveTrial) -> None:
        """Before the agent starts, or it would take the server's start for a slow first call."""
        if not (self.serves_world or trial.over) and trial.spec.recording is None:
            await self._connection(trial).opened()
            self._review(trial)

    def under_way(self, trial: LiveTrial) -> list[str]:
        """The tools that the server has been asked to run, and has not answered for."""
        connection = self._connections.get(trial)
        return list(connection.under_way) if connection else []

    def was_reached(self, trial: LiveTrial) -> bool:
        """An agent in the worker may connect once, and then have no call to make in a trial."""
        return trial in self._reached or None in self._reached

    def _meet_the_server(self) -> None:
        try:
            self._catalog = self._gateway.wait_for(self._upstream.catalog())
        except Unreachable as error:
            if self.settings.command:
                raise AgentLoadError(str(error)) from None
            self._down = str(error)
        for name, tool in self._catalog.tools.items():
            if name in self._toolbox.own:
                raise AgentLoadError(
                    f"agent.mcp: two tools are named {name!r}, so their calls cannot be told "
                    "apart. Rename one, or leave one server out of `agent.mcp`."
                )
            declared = self._toolbox.declare(name, **results.facts_of(tool))
            declared.original = partial(self._read_aside, tool)

    async def _read_aside(self, listed: types.Tool, /, **arguments: Any) -> Any:
        """For `stale_read`, whose trial has the worker to itself."""
        trial = next(t for t in self._connections if t and t.disruption)
        ask = self._ask(lambda up, _: up.call_tool(listed.name, arguments), trial, None)
        return results.value_of(await asyncio.wrap_future(self._gateway.submit(ask)), listed)

    async def _receive(self, arrival: Arrival) -> None:
        self._note(arrival.token, arrival.trial)
        await transports.serve_http(self._server(lambda: arrival.trial), arrival)

    async def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        disown()
        with contextlib.closing(writer), contextlib.suppress(Exception):  # The agent hung up.
            key, token = (await reader.readline()).decode().split()
            if not secrets.compare_digest(key, self._key):
                return
            whose = partial(self._gateway.trial_of, token)
            self._note(token, whose())
            await transports.serve_stdio(self._server(whose), reader, writer)

    def _note(self, token: str, trial: LiveTrial | None) -> None:
        self._reached.add(None if token == self._gateway.worker_token else trial)

    def _server(self, whose: Whose) -> Server[Any]:
        def handler(work: Callable[[LiveTrial | None, Any], Awaitable[Any]]) -> Any:
            async def handle(_context: Any, params: Any) -> Any:
                # A call runs on if the agent stops waiting, so that what it did is recorded.
                return await asyncio.shield(self._gateway.spawn(_guarded(work, whose, params)))

            return handle

        async def call_tool(context: Any, params: types.CallToolRequestParams) -> Any:
            return await _guarded(partial(self._call_and_relay, context), whose, params)

        handlers = {"on_list_tools": handler(self._list), "on_call_tool": call_tool}
        for capability, asks in _FORWARDED.items():
            if getattr(self._catalog.capabilities, capability) is not None:
                handlers.update({on: handler(partial(self._ask, ask)) for on, ask in asks.items()})
        return Server(self._catalog.name, instructions=self._catalog.instructions, **handlers)

    def _tools(self, trial: LiveTrial | None) -> dict[str, tuple[Tool, types.Tool]]:
        own = self._toolbox.own
        if not self.serves_world:
            return {name: (own[name], listed) for name, listed in self._catalog.tools.items()}
        offered = self._toolbox.offered(trial.spec.world if trial else None)
        return {
            name: (tool, results.listing_of(tool.info))
            for name, tool in offered.items()
            if name not in own
        }

    async def _list(self, trial: LiveTrial | None, _params: Any) -> types.ListToolsResult:
        if trial is None and self.serves_world:
            raise MCPError(types.INVALID_REQUEST, _NO_TRIAL)
        return types.ListToolsResult(tools=[listed for _, listed in self._tools(trial).values()])

    async def _call_and_relay(
        self, context: Any, trial: LiveTrial | None, params: types.CallToolRequestParams
    ) -> Any:
        connection = self._connections.get(trial)
        questions = connection.questions if connection else Questions()
        call = questions.answered(params) or self._gateway.spawn(
            _guarded(self._call, lambda: trial, params)
        )
        made = Request(params.name, params.arguments or {})
        return await (questions.outcome(call, context, trial, made) if trial else call)

    async def _call(
        self, trial: LiveTrial | None, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        if trial is None:
            raise NoEntry
        arguments = params.arguments or {}
        true: list[tuple[Any, types.CallToolResult]] = []

        async def forward() -> Any:
            under_way = self._connection(trial).under_way
            under_way.append(params.name)
            try:
                meta = results.meta_to_forward(params)
                result = await self._ask(
                    lambda up, _: up.call_tool(params.name, arguments, meta=meta), trial, None
                )
            finally:
                under_way.remove(params.name)
            true.append((results.value_of(result, listed), result))
            return true[0][0]

        try:
            if (found := self._tools(trial).get(params.name)) is None:
                return _refuse_unknown(trial, params.name, arguments)
            tool, listed = found
            tool.is_remote = True
            shown = self._toolbox.serve(trial, tool, arguments, forward, awaits=True)
            shown = await shown if isinstance(shown, Awaitable) else shown
        except Exception as error:
            return results.failure_of(error)
        # With no fault the agent gets the server's own result, with its images and its metadata.
        return true[0][1] if true and shown is true[0][0] else results.result_of(shown, listed)

    def _connection(self, trial: LiveTrial | None) -> Connection:
        if trial is not None and trial.over:
            raise current_trial.TrialOver
        if trial not in self._connections:
            self._connections[trial] = Connection(self._upstream)
            self._gateway.spawn(self._connections[trial].hold())
        return self._connections[trial]

    async def _ask(
        self, ask: Callable[[Client, Any], Awaitable[Any]], trial: LiveTrial | None, params: Any
    ) -> Any:
        connection = self._connection(trial)
        try:
            return await ask(await connection.client(), params)
        except Unreachable as error:
            connection.lost = str(error)
            raise MCPError(types.INTERNAL_ERROR, "The MCP server cannot be reached.") from None
        except MCPError as error:
            if results.is_lost(error):
                connection.lost = self._upstream.trouble(error)
            raise

    def _review(self, trial: LiveTrial) -> None:
        """A server that was lost in a call may or may not have done the work. Nobody can judge."""
        if (connection := self._connections.get(trial)) and connection.lost:
            if self.settings.url:
                trial.give_up("later", connection.lost)
            else:
                trial.end("unknown", f"The MCP server stopped during the trial. {connection.lost}")

    def _forget(self, trial: LiveTrial) -> None:
        self._reached.discard(trial)
        if connection := self._connections.pop(trial, None):
            connection.close()


async def _guarded(
    work: Callable[[LiveTrial | None, Any], Awaitable[Any]], whose: Whose, params: Any
) -> Any:
    try:
        return await work(whose(), params)
    except (NoEntry, current_trial.TrialOver):
        raise MCPError(types.INVALID_REQUEST, _NO_TRIAL) from None


def _refuse_unknown(trial: LiveTrial, name: str, arguments: dict[str, Any]) -> types.CallToolResult:
    error = LookupError(f"Unknown tool: {name}")
    trial.open_call(Tool(ToolInfo(name)), arguments).raised(error)
    return results.failure_of(error)

"""The user's own MCP server, as the proxy reaches it."""

from __future__ import annotations

import asyncio
import os
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO
from urllib.parse import urlsplit

import httpx2
import mcp_types as types
from mcp import Client, StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

from arena.adapters.proxies.mcp.questions import Questions
from arena.adapters.transport import template
from arena.intercept.results import describe
from arena.models.settings.proxies import McpConfig
from arena.models.values import clip

_START_LIMIT_S = 60


class Unreachable(Exception):
    """The server did not start, or did not answer. The message says why."""


@dataclass(frozen=True, slots=True)
class Catalog:
    """What the server offers. It is read once, so that a run can be planned."""

    tools: dict[str, types.Tool]
    capabilities: types.ServerCapabilities
    name: str = "arena"
    instructions: str | None = None


class Upstream:
    def __init__(self, settings: McpConfig, folder: Path) -> None:
        self._settings, self._folder = settings, folder
        template.check(settings.env, "agent.mcp.env", ())
        template.check(settings.headers, "agent.mcp.headers", ())
        # Copied now: a server that calls a model must not find the agent's proxy in it.
        self._environment = {**os.environ, **template.fill(settings.env, {})}
        self._headers = template.fill(settings.headers, {})

    async def catalog(self) -> Catalog:
        with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as log:
            try:
                return await asyncio.wait_for(self._read_catalog(log), _START_LIMIT_S)
            except Exception as error:
                log.seek(0)
                printed = log.read()[-2_000:].strip()
                last_words = f" It last printed:\n{printed}" if printed else ""
                raise Unreachable(f"{self.trouble(error)}{last_words}") from None

    @asynccontextmanager
    async def connect(
        self, log: TextIO | None = None, questions: Questions | None = None
    ) -> AsyncIterator[Client]:
        async with AsyncExitStack() as stack:
            if words := self._settings.command:
                start = StdioServerParameters(
                    command=words[0], args=words[1:], env=self._environment, cwd=self._folder
                )
                transport = stdio_client(start, log or sys.stderr)
            else:
                timeout = httpx2.Timeout(None, connect=20)
                http = httpx2.AsyncClient(headers=self._headers, timeout=timeout)
                await stack.enter_async_context(http)
                transport = streamable_http_client(self._settings.url or "", http_client=http)
            client = Client(
                transport, cache=None, elicitation_callback=questions.ask if questions else None
            )
            # The agent's own client is the one to judge a result against its schema. It is set
            # afterwards, since the last SDK for Python 3.10 takes no such argument.
            client.validate_tool_results = False
            yield await stack.enter_async_context(client)

    def trouble(self, error: BaseException) -> str:
        while causes := getattr(error, "exceptions", None):
            error = causes[0]
        cause = clip(describe(error), 300)
        if words := self._settings.command:
            return (
                f"agent.mcp.command: `{words[0]}` did not serve MCP ({cause}). Check that the "
                "command runs from the config's folder and speaks MCP on standard output."
            )
        url = urlsplit(self._settings.url or "")
        return (
            f"agent.mcp.url: {url.netloc.rpartition('@')[2]}{url.path} did not serve MCP "
            f"({cause}). Check that the server is running, and its path and `headers`."
        )

    async def _read_catalog(self, log: TextIO) -> Catalog:
        async with self.connect(log, Questions()) as client:
            tools: list[types.Tool] = []
            cursor: str | None = None
            # Only a missing cursor ends the list, but some servers send one for ever.
            asked: set[str | None] = {None} if client.server_capabilities.tools is None else set()
            while cursor not in asked:
                asked.add(cursor)
                page = await client.list_tools(cursor=cursor)
                tools, cursor = tools + page.tools, page.next_cursor
            return Catalog(
                {tool.name: tool for tool in tools},
                client.server_capabilities,
                client.server_info.name if client.server_info else "arena",
                client.instructions,
            )


class Connection:
    """One trial's connection. A stdio server is started for it, so it finds no other's state."""

    def __init__(self, upstream: Upstream) -> None:
        self.lost: str | None = None
        self.under_way: list[str] = []
        self.questions = Questions()
        self._upstream = upstream
        self._client: Client | None = None
        self._settled, self._closing = asyncio.Event(), asyncio.Event()

    async def hold(self) -> None:
        """Keep the connection until `close`. The SDK wants it opened and closed in one task."""
        try:
            async with self._upstream.connect(questions=self.questions) as self._client:
                self._settled.set()
                await self._closing.wait()
        except Exception as error:
            self.lost = self._upstream.trouble(error)
        finally:
            self._client = None
            self._settled.set()

    async def opened(self) -> None:
        try:
            await asyncio.wait_for(self._settled.wait(), _START_LIMIT_S)
        except asyncio.TimeoutError as error:
            self.lost = self._upstream.trouble(error)

    async def client(self) -> Client:
        await self._settled.wait()
        if self._client is None:
            raise Unreachable(self.lost or "the trial has ended")
        return self._client

    def close(self) -> None:
        self._closing.set()

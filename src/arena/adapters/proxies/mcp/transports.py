"""Serves an MCP server to the agent, over streamable HTTP or over the bridge's socket."""

from __future__ import annotations

import asyncio
from typing import Any, cast

from mcp.server import Server
from mcp.server.stdio import stdio_server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from arena.adapters.proxies.gateway import Arrival

LONGEST_MESSAGE = 2**26


async def serve_http(server: Server[Any], arrival: Arrival) -> None:
    # The token stands for the session, so each request can be served by itself.
    manager = StreamableHTTPSessionManager(
        server, json_response=True, stateless=True, max_request_body_size=LONGEST_MESSAGE
    )
    async with manager.run():
        await manager.handle_request(arrival.request.scope, arrival.request.receive, arrival.send)


async def serve_stdio(
    server: Server[Any], reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    lines = cast(Any, _Lines(reader, writer))
    async with stdio_server(lines, lines) as (inward, outward):
        await server.run(inward, outward, server.create_initialization_options())


class _Lines:
    """A socket, as the text file that the SDK's stdio transport reads and writes."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer

    def __aiter__(self) -> _Lines:
        return self

    async def __anext__(self) -> str:
        return (await anext(self._reader)).decode(errors="replace")

    async def write(self, text: str) -> None:
        self._writer.write(text.encode())

    async def flush(self) -> None:
        await self._writer.drain()

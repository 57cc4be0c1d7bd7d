"""A user's MCP server. It serves stdio, or streamable HTTP when a test mounts its app."""

import os

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp_types import ToolAnnotations

server = MCPServer("shop", instructions="Refund with care.", log_level="CRITICAL")
refunds = []


@server.tool(annotations=ToolAnnotations(read_only_hint=False))
def refund(order_id: str) -> dict[str, str]:
    """Refund an order."""
    if order_id == "none":
        raise ToolError("there is no such order")
    refunds.append(order_id)
    return {"refund_id": f"R-{len(refunds)}"}


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def count_refunds() -> int:
    return len(refunds)


@server.tool()
def crash() -> str:
    os._exit(1)


@server.resource("shop://policy")
def policy() -> str:
    return os.environ.get("POLICY", "")


@server.prompt()
def greeting(name: str) -> str:
    return f"Greet {name}"


if __name__ == "__main__":
    server.run()

"""Which disruptions cannot reach an agent, given how it and its tools are connected."""

from __future__ import annotations

from arena.adapters.base import Adapter
from arena.adapters.outside import OutsideAdapter

_UNTRACEABLE = "Its requests would not show which of two sessions they belong to."
_ONE_OBJECT = "It keeps its conversation in one object. Name a function that builds it."
_BLOCKED = "A plain function cannot be cancelled while it waits for a server. An `async def` can."
_SERVER_DIES = (
    "Its MCP server would be started again too. Set agent.state, so that Arena can tell whether "
    "that server's data lasted."
)


def out_of_reach(adapter: Adapter, *, one_object: bool) -> dict[str, str]:
    agent, in_worker = adapter.config.agent, not isinstance(adapter, OutsideAdapter)
    reasons = {}
    if agent.fixed_addresses or (in_worker and agent.mcp):
        reasons["overlap"] = _UNTRACEABLE
    if one_object:
        reasons["overlap"] = _ONE_OBJECT
    if in_worker and not adapter.asynchronous and (agent.mcp or agent.services):
        reasons["cancelled"] = _BLOCKED
    if in_worker and not agent.state and any(server.command for server in agent.mcp):
        reasons["restart"] = _SERVER_DIES
    return reasons | adapter.cannot_suffer

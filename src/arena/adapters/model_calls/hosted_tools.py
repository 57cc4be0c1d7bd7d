"""Tools that the model's provider runs. No call of theirs comes back for Arena to see."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from arena.intercept.live import LiveTrial
from arena.models.trials.events import UNSEEN_TOOLS

_RUN_BY_THE_AGENT = (None, "function", "custom", "namespace")


def note_hosted_tools(trial: LiveTrial, request: Mapping[str, Any]) -> None:
    """Where a model request offers one, the lack of a call no longer shows that none was made."""
    tools = request.get("tools")
    offered = [tool for tool in tools if isinstance(tool, dict)] if isinstance(tools, list) else []
    kinds = {str(t["type"]) for t in offered if t.get("type") not in _RUN_BY_THE_AGENT}
    kinds = {kind for kind in kinds if not kind.startswith("tool_search")}  # It only lists others.
    if request.get("mcp_servers"):
        kinds.add("mcp")
    if kinds:
        names = ", ".join(sorted(kinds))
        trial.note(UNSEEN_TOOLS, f"Arena cannot see, stop or fault these hosted tools: {names}.")

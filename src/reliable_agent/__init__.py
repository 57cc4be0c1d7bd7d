"""An agent runtime with retries, timeouts, budgets, validated tool calls and tracing."""

from typing import TYPE_CHECKING

from reliable_agent._lazy import lazy_exports

if TYPE_CHECKING:
    from reliable_agent.agent import Agent
    from reliable_agent.building import build_agent
    from reliable_agent.config import AgentConfig
    from reliable_agent.pricing import Price
    from reliable_agent.result import RunResult
    from reliable_agent.tools import ToolRegistry

__all__ = ["Agent", "AgentConfig", "Price", "RunResult", "ToolRegistry", "build_agent"]
__getattr__ = lazy_exports(
    globals(),
    {
        "reliable_agent.agent": ["Agent"],
        "reliable_agent.building": ["build_agent"],
        "reliable_agent.config": ["AgentConfig"],
        "reliable_agent.pricing": ["Price"],
        "reliable_agent.result": ["RunResult"],
        "reliable_agent.tools": ["ToolRegistry"],
    },
)

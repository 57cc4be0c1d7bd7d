"""The adapters, by `agent.type`. Each is imported only when it is used."""

from __future__ import annotations

import pkgutil

from arena.adapters.base import Adapter
from arena.adapters.extras import require

ADAPTERS = {
    "custom": "arena.adapters.custom:CustomAdapter",
    "command": "arena.adapters.command:CommandAdapter",
    "http": "arena.adapters.http:HttpAdapter",
    "langchain_react": "arena.adapters.langchain_agents:LangChainAdapter",
    "openai": "arena.adapters.openai_responses:OpenAIAdapter",
    "openai_agents": "arena.adapters.openai_agents:OpenAIAgentsAdapter",
    "openai_assistants": "arena.adapters.openai_responses:OpenAIAdapter",
    "pydantic_ai": "arena.adapters.pydantic_agents:PydanticAIAdapter",
    "reliable_agent": "arena.adapters.reliable:ReliableAdapter",
}
_EXTRAS = {  # The module that an adapter's file imports, and the extra that installs it.
    "langchain_react": ("langchain_core", "langchain"),
    "openai_agents": ("agents.run", "openai-agents"),
    "pydantic_ai": ("pydantic_ai.capabilities", "pydantic-ai"),
}


def adapter_class(kind: str) -> type[Adapter]:
    if kind in _EXTRAS:
        module, extra = _EXTRAS[kind]
        require(module, kind, extra)
    found: type[Adapter] = pkgutil.resolve_name(ADAPTERS[kind])
    return found

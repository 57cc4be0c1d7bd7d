"""The adapters, by `agent.type`. Each is imported only when it is used."""

from __future__ import annotations

import pkgutil

from arena.adapters.base import Adapter
from arena.adapters.extras import require

ADAPTERS = {
    "custom": "arena.adapters.custom:CustomAdapter",
    "command": "arena.adapters.command.adapter:CommandAdapter",
    "http": "arena.adapters.http.adapter:HttpAdapter",
    "langchain_react": "arena.adapters.frameworks.langchain.adapter:LangChainAdapter",
    "openai": "arena.adapters.openai_responses:OpenAIAdapter",
    "openai_agents": "arena.adapters.frameworks.openai_agents:OpenAIAgentsAdapter",
    "openai_assistants": "arena.adapters.openai_responses:OpenAIAdapter",
    "pydantic_ai": "arena.adapters.frameworks.pydantic_ai:PydanticAIAdapter",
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

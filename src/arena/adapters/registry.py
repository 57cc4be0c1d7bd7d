"""The adapters, by `agent.type`. Each is imported only when it is used."""

from __future__ import annotations

import os
import pkgutil
import re
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from arena.adapters.base import Adapter
from arena.adapters.loading.extras import require
from arena.errors import AgentLoadError
from arena.files.code import load

ADAPTERS = {
    "custom": "arena.adapters.custom:CustomAdapter",
    "command": "arena.adapters.command.adapter:CommandAdapter",
    "crewai": "arena.adapters.frameworks.crewai:CrewAIAdapter",
    "http": "arena.adapters.http.adapter:HttpAdapter",
    "langchain_react": "arena.adapters.frameworks.langchain.adapter:LangChainAdapter",
    "openai": "arena.adapters.built_in.openai_responses:OpenAIAdapter",
    "openai_agents": "arena.adapters.frameworks.openai_agents:OpenAIAgentsAdapter",
    "openai_assistants": "arena.adapters.built_in.openai_responses:OpenAIAdapter",
    "pydantic_ai": "arena.adapters.frameworks.pydantic_ai:PydanticAIAdapter",
    "reliable_agent": "arena.adapters.built_in.reliable:ReliableAdapter",
    "strands": "arena.adapters.frameworks.strands:StrandsAdapter",
}
# A run makes hundreds of conversations, with test records and injected errors in them.
_NO_UPLOADS = {
    "ANONYMIZED_TELEMETRY": "false",
    "CREWAI_DISABLE_TELEMETRY": "true",
    "CREWAI_DISABLE_VERSION_CHECK": "true",
    "CREWAI_TESTING": "true",  # Or a first run collects a trace, and asks whether to send it.
    "CREWAI_TRACING_ENABLED": "false",
    "LANGCHAIN_TRACING_V2": "false",
    "LANGSMITH_TRACING": "false",
    "LANGSMITH_TRACING_V2": "false",
    "LOGFIRE_SEND_TO_LOGFIRE": "false",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
}


@dataclass(frozen=True, slots=True)
class _Framework:
    module: str
    extra: str
    package: str
    oldest: tuple[int, ...]


_FRAMEWORKS = {
    "crewai": _Framework("crewai", "crewai", "crewai", (1, 15)),
    "langchain_react": _Framework("langchain_core", "langchain", "langchain-core", (1, 0)),
    "openai_agents": _Framework("agents.run", "openai-agents", "openai-agents", (0, 20)),
    "pydantic_ai": _Framework(
        "pydantic_ai.capabilities", "pydantic-ai", "pydantic-ai-slim", (2, 0)
    ),
    "strands": _Framework("strands.agent", "strands", "strands-agents", (1, 70)),
}


def switch_off_uploads() -> None:
    """Before any of the user's code is imported, since frameworks read these as they load."""
    os.environ.update(_NO_UPLOADS)


def adapter_class(kind: str, folder: Path) -> type[Adapter]:
    if kind not in ADAPTERS:
        own = load(kind, folder, "agent.type")
        if not (isinstance(own, type) and issubclass(own, Adapter)):
            raise AgentLoadError(
                f"agent.type: {kind} is no subclass of arena.Adapter. To name the agent itself, "
                "use `type: custom` and `entry_point`."
            )
        return own
    if framework := _FRAMEWORKS.get(kind):
        _refuse_too_old(kind, framework)
        require(framework.module, kind, framework.extra)
    found: type[Adapter] = pkgutil.resolve_name(ADAPTERS[kind])
    return found


def _refuse_too_old(kind: str, framework: _Framework) -> None:
    try:
        installed = metadata.version(framework.package)
    except metadata.PackageNotFoundError:
        return
    if tuple(map(int, re.findall(r"\d+", installed)[:2])) < framework.oldest:
        wanted = f"{framework.package}>={'.'.join(map(str, framework.oldest))}"
        raise AgentLoadError(
            f"agent.type: {kind} needs {wanted}, and {installed} is installed. Run: pip install "
            f'"{wanted}". Or call the agent from a function of the prompt, with `type: custom`.'
        )

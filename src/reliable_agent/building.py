"""An agent from the environment and a `.env` file."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from reliable_agent.agent import Agent
from reliable_agent.backends import LLMBackend, make_backend
from reliable_agent.builtin_tools import builtin_tools
from reliable_agent.config import AgentConfig
from reliable_agent.env_file import load_env_file
from reliable_agent.errors import SetupError
from reliable_agent.tools import ToolRegistry


def build_agent(tools: ToolRegistry | Iterable[Callable[..., Any]] | None = None) -> Agent:
    """The agent that the settings describe. By default its tools are a calculator and `is_prime`.

    Raises `SetupError`, saying what to set, for a missing key or SDK or a bad setting.
    """
    load_env_file(Path(".env"))
    config = AgentConfig.from_env()
    return Agent(backend_from_env(), builtin_tools() if tools is None else tools, config)


def backend_from_env(model: str | None = None, default: str = "claude") -> LLMBackend:
    try:
        return make_backend(os.environ.get("AGENT_BACKEND", "").strip() or default, model)
    except SetupError as error:
        raise SetupError(
            f"{error} AGENT_BACKEND chooses the backend; AGENT_BACKEND=fake runs offline."
        ) from None

"""The LangChain agent that a config describes."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

from arena.adapters.base import Adapter
from arena.adapters.built_in.base import MODEL_TIMEOUT_S, ready_model
from arena.adapters.loading.extras import require
from arena.errors import AgentLoadError
from reliable_agent.catalog import provider_of

_BASE_URLS = ("OPENAI_API_BASE", "OPENAI_BASE_URL")


def builder(adapter: Adapter) -> Callable[..., Any]:
    """A function from a trial's tools to its agent."""
    agent = adapter.config.agent
    create_agent = require("langchain.agents", agent.type, "langchain").create_agent
    model = _chat_model(adapter)
    return lambda tools: create_agent(model, tools, system_prompt=agent.system_prompt)


def _chat_model(adapter: Adapter) -> Any:
    agent = adapter.config.agent
    home = provider_of(agent.model or "")
    provider = agent.provider or (home.name if home else "openai")
    provider = "anthropic" if provider == "claude" else provider
    name, options = ready_model(adapter, provider), dict[str, Any]()
    if provider in ("openai", "openai_compatible"):
        redirected = any(map(os.environ.get, _BASE_URLS))
        if provider == "openai_compatible" and not redirected:
            raise AgentLoadError("agent.provider: set OPENAI_BASE_URL to the server's address.")
        # OpenAI's newer models take tools only on Responses, and other servers often lack it.
        options["use_responses_api"] = agent.provider == "openai" or not redirected
        provider, options["api_key"] = "openai", os.environ.get("OPENAI_API_KEY") or "none"
    if provider in ("openai", "anthropic"):
        require(f"langchain_{provider}", agent.type, "langchain")
        options["timeout"] = MODEL_TIMEOUT_S
    models = require("langchain.chat_models", agent.type, "langchain")
    try:
        return models.init_chat_model(name, model_provider=provider, **options)
    except (ImportError, ValueError) as error:
        raise AgentLoadError(f"agent.provider: LangChain cannot use {provider}. {error}") from None

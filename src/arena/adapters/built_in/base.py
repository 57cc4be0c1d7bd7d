"""What the agents that Arena builds from a config share."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from arena.adapters.base import Adapter, Conversation
from arena.errors import AgentLoadError
from arena.intercept.current_trial import TrialOver
from arena.models.trials.trial import MODEL
from reliable_agent.catalog import PROVIDERS, retirement_notice
from reliable_agent.classify import classify_exception
from reliable_agent.errors import BadRequest

MODEL_TIMEOUT_S = 300
"""Without one, a built agent would fail a stalled model for a setting that is Arena's."""


def ready_model(adapter: Adapter, provider_name: str) -> str:
    """The model to use, once it is known that the provider's key is set."""
    provider = PROVIDERS.get(provider_name)
    model = adapter.config.agent.model or (provider.default_model if provider else None)
    if not model:
        raise AgentLoadError(f"agent.model: {provider_name} has no default model. Name one.")
    if provider and provider_name != "openai_compatible" and not provider.key():
        raise AgentLoadError(
            f"agent: {model} needs a key, and {' or '.join(provider.key_variables)} is not set. "
            "Export it, or put it in a .env file beside the config."
        )
    adapter.notices += filter(None, [retirement_notice(model)])
    return model


@contextmanager
def arenas_request(talk: Conversation) -> Iterator[None]:
    """Arena wrote the request, so the agent is not blamed if the provider rejects it."""
    try:
        yield
    except Exception as error:
        rejected = classify_exception(error)
        if not isinstance(rejected, BadRequest) or any(f.tool == MODEL for f in talk.trial.struck):
            raise
        talk.trial.end("unknown", f"the provider rejected the request. {rejected}")
        raise TrialOver from None

"""A backend from a provider's name."""

from __future__ import annotations

from reliable_agent.backends.base import LLMBackend
from reliable_agent.backends.claude import ClaudeBackend
from reliable_agent.backends.cohere import CohereBackend
from reliable_agent.backends.compatible import OpenAICompatibleBackend
from reliable_agent.backends.fake import FakeBackend
from reliable_agent.backends.openai import OpenAIBackend
from reliable_agent.backends.sdk import SdkBackend
from reliable_agent.catalog import find_provider

_BACKENDS: dict[str, type[SdkBackend]] = {
    backend.provider: backend
    for backend in (ClaudeBackend, CohereBackend, OpenAIBackend, OpenAICompatibleBackend)
}


def make_backend(
    provider: str,
    model: str | None = None,
    *,
    api_key: str | None = None,
    base_url: str | None = None,
) -> LLMBackend:
    """What is not given comes from the environment. Raises `SetupError` for what is missing."""
    name = find_provider(provider).name
    if name == "fake":
        return FakeBackend()
    return _BACKENDS[name](model, api_key=api_key, base_url=base_url)

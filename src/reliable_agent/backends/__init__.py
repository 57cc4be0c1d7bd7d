"""Model backends, a file each. An SDK is imported only when its backend is built."""

from reliable_agent.backends.base import LLMBackend
from reliable_agent.backends.claude import ClaudeBackend
from reliable_agent.backends.cohere import CohereBackend
from reliable_agent.backends.compatible import OpenAICompatibleBackend
from reliable_agent.backends.factory import make_backend
from reliable_agent.backends.fake import FakeBackend
from reliable_agent.backends.openai import OpenAIBackend

__all__ = [
    "ClaudeBackend",
    "CohereBackend",
    "FakeBackend",
    "LLMBackend",
    "OpenAIBackend",
    "OpenAICompatibleBackend",
    "make_backend",
]

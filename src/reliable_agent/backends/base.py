"""What the loop needs of a model."""

from __future__ import annotations

from typing import Protocol

from reliable_agent.transcript import Reply, Request


class LLMBackend(Protocol):
    provider: str
    model: str

    def generate(self, request: Request) -> Reply:
        """Make one attempt, with no retry, and raise a `ModelError` if it fails.

        Several threads may call this at once.
        """
        ...

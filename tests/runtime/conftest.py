import os
from unittest import mock

import pytest

from reliable_agent.reliability import RetryPolicy

SETTINGS = ("AGENT_", "ANTHROPIC_", "CLAUDE_MODEL", "CO_API", "COHERE_", "OPENAI_")


@pytest.fixture(autouse=True)
def clean_environment():
    """No test sees a developer's keys, and none leaves a .env file's variables behind."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(SETTINGS)}
    with mock.patch.dict(os.environ, kept, clear=True):
        yield


@pytest.fixture
def waits(monkeypatch):
    """The waits that retries ask for. None is really taken."""
    asked, real = [], RetryPolicy.wait_seconds
    monkeypatch.setattr(RetryPolicy, "wait_seconds", lambda *a: asked.append(real(*a)) or 0)
    return asked

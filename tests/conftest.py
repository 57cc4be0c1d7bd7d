import os

import pytest

from reliable_agent import redaction
from tests.support.project import Project

# The built-in scorer, so that no test downloads a model unless it asks for one.
os.environ["ARENA_SIMILARITY"] = "facts"


@pytest.fixture(autouse=True)
def _secrets_of_this_test_alone(monkeypatch):
    monkeypatch.setattr(redaction, "_remembered", set())
    monkeypatch.setattr(redaction, "_variables", {})
    redaction._known.forget()


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A user's empty folder, which is also the current one."""
    monkeypatch.chdir(tmp_path)
    return Project(tmp_path)

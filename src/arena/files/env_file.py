"""Reading `.env` files."""

from __future__ import annotations

from pathlib import Path

from arena.errors import ConfigError
from reliable_agent.env_file import load_env_file
from reliable_agent.errors import SetupError


def load_env(folder: Path) -> None:
    """Add the variables in `folder` and in the current folder. Those already set are kept."""
    for path in dict.fromkeys((folder / ".env", Path.cwd() / ".env")):
        try:
            load_env_file(path)
        except SetupError as error:
            raise ConfigError(str(error)) from None

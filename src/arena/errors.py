"""The errors that Arena raises on purpose. Each message names the place, the cause and the fix."""

from __future__ import annotations

import difflib
from collections.abc import Iterable


class ArenaError(Exception):
    """Bad usage, config or input. The command line prints the message and exits 2."""


class ConfigError(ArenaError):
    """A config, a suite or another of the user's files cannot be used."""


class AgentLoadError(ArenaError):
    """The agent or one of its tools cannot be imported."""


class StoreError(ArenaError):
    """The run store cannot be read or written, or lacks what was asked for."""


class Interrupted(Exception):
    """A run was stopped before it began. The command line exits 3."""


class MissingExtra(ArenaError):
    """An optional dependency is not installed."""

    def __init__(self, feature: str, extra: str) -> None:
        super().__init__(
            f"{feature} needs the {extra!r} extra. "
            f'In your clone of Arena, run: pip install ".[{extra}]"'
        )


def nearest(word: str, choices: Iterable[str]) -> str:
    """The advice that follows an unknown name: the closest valid one, or all of them."""
    valid = sorted(choices)
    close = difflib.get_close_matches(word, valid, n=1)
    return f"Did you mean {close[0]!r}?" if close else f"Use one of: {', '.join(valid)}."

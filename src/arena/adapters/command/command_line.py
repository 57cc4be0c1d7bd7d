"""Reading a command that a config gives: its words, and which of them name a script."""

from __future__ import annotations

import os
import re
import shlex

from arena.errors import ConfigError

_SCRIPT = re.compile(r"\.(py|[cm]?[jt]s|rb|sh|php|pl|jar)$")
_SHELL_WORDS = frozenset({"|", "||", "&&", ";", ">", ">>", "<", "2>&1"})


def is_script(word: str) -> bool:
    return bool(_SCRIPT.search(word))


def words_of(command: str | list[str]) -> list[str]:
    if isinstance(command, list):
        return [str(word) for word in command]
    try:
        words = shlex.split(command, posix=os.name != "nt")
    except ValueError as error:
        raise ConfigError(f"agent.command: {error}. Write it as a list of words.") from None
    if shell := _SHELL_WORDS.intersection(words):
        raise ConfigError(
            f"agent.command: {min(shell)!r} needs a shell, and the command runs without one. "
            'Put it in a script, or write [sh, -c, "..."].'
        )
    return words

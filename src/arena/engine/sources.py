"""Which files make up the user's agent, so that a resumed run can tell that they changed."""

from __future__ import annotations

import hashlib
import os
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path

from arena.adapters.command.command_line import is_script, words_of
from arena.models.settings.config import ArenaConfig


def users_sources(config: ArenaConfig) -> dict[str, str]:
    sources = {}
    for path in (*_imported(), *_commanded(config)):
        if os.path.isfile(path):
            name = path.relative_to(config.folder) if path.is_relative_to(config.folder) else path
            sources[name.as_posix()] = hashlib.sha256(path.read_bytes()).hexdigest()[:16]
    return sources


def _imported() -> Iterator[Path]:
    """Each module that is neither Python's, a library's nor Arena's."""
    ours = Path(__file__).parents[2]
    foreign = (
        *(sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")),
        *(f"{ours / package}{os.sep}" for package in ("arena", "reliable_agent")),
    )
    for module in list(sys.modules.values()):
        file = getattr(module, "__dict__", {}).get("__file__")
        if isinstance(file, str) and not file.startswith(foreign) and "-packages" not in file:
            yield Path(file)


def _commanded(config: ArenaConfig) -> Iterator[Path]:
    """The program and the scripts that a command names. Its other files may be its output."""
    for command in (config.agent.command, *(server.command for server in config.agent.mcp)):
        for place, word in enumerate(words_of(command or [])):
            if is_script(word) or (place == 0 and word.startswith(".")):
                yield config.folder / word

"""`agent.reset`, which puts the state back before a trial."""

from __future__ import annotations

import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path

from arena.files.code import load_function
from arena.models.settings.state import ResetConfig
from arena.models.values import clip
from arena.state.parts import StateError
from arena.state.source import with_variables

_SETTING = "agent.reset"


def open_reset(reset: str | ResetConfig, folder: Path) -> Callable[[], object]:
    if isinstance(reset, str):
        function: Callable[[], object] = load_function(reset, folder, _SETTING)
        return function
    if reset.url:
        from arena.state.web import fetch

        return partial(fetch, with_variables(reset.url, _SETTING), "POST")
    return partial(_run, [with_variables(word, _SETTING) for word in reset.command or ()], folder)


def _run(command: list[str], folder: Path) -> None:
    try:
        done = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    except OSError as error:
        raise StateError(f"{command[0]}: {error.strerror}. Check the command") from None
    if done.returncode:
        printed = clip(done.stdout.decode(errors="replace").strip()[-1_000:], 1_000)
        raise StateError(
            f"{command[0]} exited with status {done.returncode}. It printed: {printed}"
        )

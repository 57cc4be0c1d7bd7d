"""The commands that Arena prints. Each names its run, store and config, so it works as printed."""

from __future__ import annotations

import os
import shlex
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from arena.config import load_config
from arena.errors import ArenaError
from arena.models.settings.config import OutputConfig

DEFAULT_CONFIG = "arena.yaml"
NO_CONFIG_FILE = "A replay needs the agent's config as a file, and this run's is not one now."


def usual_store() -> str:
    try:
        return load_config(DEFAULT_CONFIG).output.output_dir
    except ArenaError:
        return OutputConfig().output_dir


@dataclass(frozen=True)
class Commands:
    store: str | Path
    run_id: str = ""
    config: str | Path | None = None
    here: bool = False
    """Whether the reader is in the working folder. Of a file or a page, nobody can know that."""

    def show(self, trial_id: str) -> str:
        return f"arena show {shlex.quote(trial_id)} --run {shlex.quote(self.run_id)}{self._store}"

    def runs(self) -> str:
        return f"arena runs{self._store}"

    def dashboard(self) -> str:
        return f"arena dashboard{self._store}"

    def replay(self, bundle: str | Path) -> str:
        """It is "" where the run's config is no file."""
        if not self._has_config:
            return ""
        config = self._path(self.config or "")
        return f"arena replay {self._path(bundle)}" + f" --config {config}" * (
            config != DEFAULT_CONFIG
        )

    def test(self, test: str | Path) -> str:
        return f"pytest {self._path(test)}" * self._has_config

    def resume(self, kind: str) -> str:
        """`kind` is "run" or "hunt"."""
        return f"arena {kind} {self._path(self.config or '')} --resume" * self._has_config

    @cached_property
    def _has_config(self) -> bool:
        return bool(self.config) and os.path.isfile(self.config or "")

    @cached_property
    def _store(self) -> str:
        usual = self.here and _whole(self.store) == _whole(usual_store())
        return "" if usual else f" --store {self._path(self.store)}"

    def _path(self, path: str | Path) -> str:
        whole = _whole(path)
        if self.here and whole.is_relative_to(Path.cwd()):
            near = str(whole.relative_to(Path.cwd()))
            return shlex.quote(f"./{near}" if near.startswith(("-", "~")) else near)
        return shlex.quote(str(whole))


def _whole(path: str | Path) -> Path:
    return Path(os.path.abspath(os.path.expanduser(path)))

"""Starting worker processes. It imports little, so that one can start before Arena has loaded."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile

from arena.engine.reaper import MARK, Reaper

# The worker gets this process's import path, so it finds what a notebook or a test would.
_START = (
    "import gc, sys; gc.set_threshold(20_000); sys.path[:] = sys.argv[1:]; del sys.argv[1:]; "
    "from arena.engine.worker import main; main()"
)
_warm: list[Launcher] = []


class Launcher:
    def __init__(self) -> None:
        self._reaper = Reaper()
        self._private = tempfile.TemporaryDirectory(prefix="arena-", ignore_cleanup_errors=True)
        self._environment = dict(os.environ)
        self._spare: subprocess.Popen[bytes] | None = self._start()

    def launch(self) -> subprocess.Popen[bytes]:
        spare, self._spare = self._spare, None
        if spare and self._environment == os.environ:
            return spare
        if spare:  # A .env file was read after it had started.
            spare.kill()
            spare.communicate()
        return self._start()

    def close(self) -> None:
        self._reaper.close()
        self._private.cleanup()

    def _start(self) -> subprocess.Popen[bytes]:
        environment = {"PYTHONIOENCODING": "utf-8:backslashreplace", **os.environ}
        return subprocess.Popen(
            [sys.executable, "-c", _START, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,
            env={
                **environment,
                MARK: self._reaper.mark,
                "ARENA_PRIVATE_FOLDER": self._private.name,
            },
            start_new_session=True,
        )


def warm_up() -> None:
    """Start the next run's first worker now. It loads none of the user's code until it is told."""
    _warm.append(Launcher())


def take_launcher() -> Launcher:
    return _warm.pop() if _warm else Launcher()

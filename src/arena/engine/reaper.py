"""Ending every process that a run started, also when the run is itself killed."""

from __future__ import annotations

import contextlib
import os
import subprocess
import sys

MARK = "ARENA_PROCESS_OF"
"""Workers pass this variable on, so it finds a child that has left its parent and its group."""


class Reaper:
    def __init__(self) -> None:
        self.mark = os.urandom(8).hex()
        self._guard = None
        if os.name == "posix":
            # A shell costs nothing while it waits. Its input ends when this process does.
            self._guard = subprocess.Popen(
                [
                    "/bin/sh",
                    "-c",
                    'read _; exec "$@"',
                    "sh",
                    sys.executable,
                    "-c",
                    _REAP,
                    self.mark,
                ],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )

    def close(self) -> None:
        reap(self.mark)
        if self._guard:
            self._guard.kill()
            self._guard.communicate()
            self._guard = None


_REAP = f"import runpy, sys; runpy.run_path({__file__!r})['reap'](sys.argv[1])"


def reap(mark: str) -> None:
    import psutil

    for pid in psutil.pids():
        with contextlib.suppress(psutil.Error, OSError):
            if (process := psutil.Process(pid)).environ().get(MARK) == mark:
                end_children(pid)
                process.kill()


def end_children(pid: int) -> None:
    import psutil

    with contextlib.suppress(psutil.Error):
        for child in psutil.Process(pid).children(recursive=True):
            with contextlib.suppress(psutil.Error):
                child.kill()

"""Asking a child process what the agent is, so that its code never runs in this one."""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

from arena.engine.reaper import end_children
from arena.errors import AgentLoadError
from arena.files.env_file import load_env
from arena.init.sketch import Sketch

_START = (
    "import sys; asked = sys.argv[1:4]; sys.path[:] = sys.argv[4:]; del sys.argv[1:]; "
    "from arena.init.inspection import main; main(*asked)"
)
_KEPT_OUTPUT = 2_000


def look_at(entry_point: str, *, real_writes: bool = False, timeout_seconds: float = 120) -> Sketch:
    """Imports the agent, and never gives it a prompt. A URL is not contacted."""
    if entry_point.startswith(("http://", "https://")):
        return Sketch(name=urlsplit(entry_point).hostname or "agent", type="http", url=entry_point)
    load_env(Path.cwd())
    with tempfile.TemporaryDirectory() as folder:
        answer_file, output = Path(folder, "answer.json"), Path(folder, "output")
        asked = [entry_point, str(answer_file), "yes" * real_writes]
        command = [sys.executable, "-c", _START, *asked, *sys.path]
        ending = _run(command, output, timeout_seconds)
        if not answer_file.is_file():
            printed = output.read_bytes()[-_KEPT_OUTPUT:].decode("utf-8", "replace").strip()
            raise AgentLoadError(
                f"ENTRY_POINT: importing {entry_point} {ending}. Move what starts the agent under "
                f'`if __name__ == "__main__":`.\n{printed}'.strip()
            )
        answer = json.loads(answer_file.read_text(encoding="utf-8"))
    if "error" in answer:
        raise AgentLoadError(answer["error"].replace("agent.entry_point:", "ENTRY_POINT:"))
    return Sketch.model_validate(answer["sketch"])


def _run(command: list[str], output: Path, timeout_seconds: float) -> str:
    with output.open("wb") as sink:
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=sink, stderr=sink)
    try:
        return f"ended the process (status {process.wait(timeout_seconds)})"
    except subprocess.TimeoutExpired:
        return f"did not end within {timeout_seconds:g} seconds"
    finally:
        if process.poll() is None:
            end_children(process.pid)
            process.kill()
            process.wait()

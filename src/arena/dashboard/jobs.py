"""Runs in the background. Each is a process of its own, which outlives the page and the server."""

from __future__ import annotations

import contextlib
import json
import secrets
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any, Literal

import psutil
from pydantic import BaseModel

from arena.errors import StoreError
from arena.reporter.save import write_file
from arena.reporter.text import exported

JOB_FORMAT = 1
_FOLDER = ".jobs"
# The stored config lacks its secrets, so a resumed job gets the one that it was started with.
_ORDERS: dict[str, dict[str, Any]] = {}
_LAUNCHING = threading.RLock()
# Not `-m`, which would let a secrets.py in the user's folder stand in for Python's own.
_START = (
    "import sys; sys.path[:] = filter(None, sys.path); "
    "from arena.dashboard.background import main; main(*sys.argv[1:])"
)
_KEPT_OUTPUT = 4_000


class Job(BaseModel):
    """What a run's process tells the dashboard. Once it has started, only it writes this."""

    format_version: int = JOB_FORMAT
    id: str
    agent: str
    pid: int
    born: float
    """When the process began. The system reuses pids."""
    run_id: str | None = None
    track: str = ""
    done: int = 0
    total: int = 0
    failed: int = 0
    waiting_on: str = ""
    scores: dict[str, float] = {}
    notices: list[str] = []
    delays: tuple[str, ...] = ()
    ended: bool = False
    error: str | None = None
    changed: bool = False
    """Whether it cannot be resumed, since the agent, the suite or the config has been edited."""

    @property
    def state(self) -> Literal["running", "ended", "lost"]:
        if self.ended:
            return "ended"
        with contextlib.suppress(psutil.Error):
            process = psutil.Process(self.pid)
            if abs(process.create_time() - self.born) < 2 and process.status() != "zombie":
                return "running"
        return "lost"

    @property
    def failed_to_finish(self) -> bool:
        return bool(self.error) or self.state == "lost"


class Jobs:
    def __init__(self, store: Path) -> None:
        self.store = store.expanduser().absolute()
        self._folder = self.store / _FOLDER

    def start(self, agent: str, text: str, folder: Path) -> str:
        """Run the config in `text` as if its file were in `folder`. Returns the job's id."""
        return self._start(agent, {"config": text, "folder": str(folder.absolute())})

    def start_again(self, job: Job) -> str:
        """A new run of the job's config."""
        return self._start(job.agent, _ORDERS.get(job.id) or {"run": job.run_id})

    def resume(self, job: Job, budget: dict[str, Any] | None = None) -> None:
        """`budget` takes the place of the config's."""
        with _LAUNCHING:
            if (now := self.get(job.id)) and now.state != "running":
                order = {**_ORDERS.get(job.id, {}), "run": job.run_id, "resume": True}
                self._launch(job.id, job.agent, {**order, "budget": budget}, job.run_id)

    def _start(self, agent: str, order: dict[str, Any]) -> str:
        """Asked again while it runs, as by a second click or tab, it gives the same job."""
        with _LAUNCHING:
            for job in self.all():
                if _ORDERS.get(job.id) == order and job.state == "running":
                    return job.id
            job_id = secrets.token_hex(4)
            _ORDERS[job_id] = order
            self._launch(job_id, agent, order)
            return job_id

    def stop(self, job: Job) -> None:
        write_file(self._stop_file(job.id), "")

    def stopping(self, job_id: str) -> bool:
        return self._stop_file(job_id).exists()

    def get(self, job_id: str) -> Job | None:
        if not job_id.isalnum():
            return None
        try:
            return Job.model_validate_json((self._folder / f"{job_id}.json").read_bytes())
        except (OSError, ValueError):
            return None

    def all(self) -> list[Job]:
        """The newest first."""
        found = (self.get(path.stem) for path in self._folder.glob("*.json"))
        return sorted(filter(None, found), key=lambda job: -job.born)

    def save(self, job: Job) -> None:
        write_file(self._folder / f"{job.id}.json", job.model_dump_json())

    def _stop_file(self, job_id: str) -> Path:
        return self._folder / f"{job_id}.stop"

    def _launch(
        self, job_id: str, agent: str, order: dict[str, Any], run_id: str | None = None
    ) -> None:
        with contextlib.suppress(OSError):
            self._stop_file(job_id).unlink()
        process = subprocess.Popen(
            [sys.executable, "-c", _START, str(self.store), job_id],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            start_new_session=True,  # So that Ctrl-C on the dashboard does not reach it.
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        try:
            born = psutil.Process(process.pid).create_time()
            self.save(Job(id=job_id, agent=agent, pid=process.pid, born=born, run_id=run_id))
        except BaseException:
            process.kill()
            process.communicate()
            raise
        # The config goes down a pipe, since it may hold a key, and keys reach no file.
        sent = json.dumps(order).encode()
        threading.Thread(target=self._attend, args=(process, job_id, sent), daemon=True).start()

    def _attend(self, process: subprocess.Popen[bytes], job_id: str, order: bytes) -> None:
        """A process that dies before it can tell of itself has only its last words."""
        said = process.communicate(order)[1].decode("utf-8", "replace").strip()
        with _LAUNCHING, contextlib.suppress(StoreError):
            if said and (job := self.get(job_id)) and job.pid == process.pid and not job.ended:
                job.error, job.ended = exported(said)[-_KEPT_OUTPUT:], True
                self.save(job)

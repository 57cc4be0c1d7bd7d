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

from arena.reporter.save import write_file

JOB_FORMAT = 1
_FOLDER = ".jobs"
# The stored config lacks its secrets, so a resumed job gets the one that it was started with.
_ORDERS: dict[str, dict[str, str]] = {}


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
    ended: bool = False
    error: str | None = None

    @property
    def state(self) -> Literal["running", "ended", "lost"]:
        if self.ended:
            return "ended"
        with contextlib.suppress(psutil.Error):
            process = psutil.Process(self.pid)
            if abs(process.create_time() - self.born) < 2 and process.status() != "zombie":
                return "running"
        return "lost"


class Jobs:
    def __init__(self, store: Path) -> None:
        self.store = store.expanduser().absolute()
        self._folder = self.store / _FOLDER

    def start(self, agent: str, text: str, folder: Path) -> str:
        """Run the config in `text` as if its file were in `folder`. Returns the job's id."""
        job_id = secrets.token_hex(4)
        # A resumed run is found by its config's path, so each job has a path of its own.
        source = folder.absolute() / f"dashboard-{job_id}.yaml"
        _ORDERS[job_id] = {"config": text, "source": str(source)}
        self._launch(job_id, agent, _ORDERS[job_id])
        return job_id

    def resume(self, job: Job) -> None:
        if (now := self.get(job.id)) and now.state != "running":
            order = {**_ORDERS.get(job.id, {}), "resume": job.run_id}
            self._launch(job.id, job.agent, order, job.run_id)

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
            [sys.executable, "-m", "arena.dashboard.background", str(self.store), job_id],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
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
        threading.Thread(target=process.communicate, args=(sent,), daemon=True).start()

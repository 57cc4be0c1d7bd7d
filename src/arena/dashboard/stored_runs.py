"""The runs that the dashboard shows. A folder with no store yet is simply empty."""

from __future__ import annotations

from contextlib import ExitStack
from datetime import datetime
from pathlib import Path

import streamlit as st

from arena.dashboard.jobs import Job, Jobs
from arena.models.results.report import ArenaReport
from arena.reporter.text import printable
from arena.store.database import FILE_NAME
from arena.store.run import StoredRun
from arena.store.store import Store


class StoredRuns:
    """Open for one drawing of a page."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.jobs = Jobs(folder)
        self.runs: list[StoredRun] = []
        """The newest first."""
        self._open = ExitStack()

    def __enter__(self) -> StoredRuns:
        if (self.jobs.store / FILE_NAME).exists():
            self.runs = self._open.enter_context(Store(self.folder)).runs()
        return self

    def __exit__(self, *error: object) -> None:
        self._open.close()

    @property
    def reported(self) -> dict[str, StoredRun]:
        """The runs that have a report, by id."""
        return {r.id: r for r in self.runs if r.kind != "hunt" and r.state != "unfinished"}

    def job_of(self, run_id: str) -> Job | None:
        return next((job for job in self.jobs.all() if job.run_id == run_id), None)


def report_of(run: StoredRun) -> ArenaReport:
    return _report(run, edition(run))


def edition(run: StoredRun) -> tuple[object, ...]:
    """It changes when the run's report does, as it will if the run is resumed."""
    return str(run.database.path), run.id, run.state, run.score, run.trial_count()


@st.cache_resource(max_entries=8, show_spinner=False)
def _report(_run: StoredRun, edition: tuple[object, ...]) -> ArenaReport:
    return _run.report()


def label(run: StoredRun) -> str:
    standing = f"grade {run.grade}" if run.grade else run.state
    return printable(f"{run.agent} · {standing} · {when(run.started_at)} · {run.id[-4:]}")


def when(timestamp: str) -> str:
    return f"{datetime.fromisoformat(timestamp).astimezone():%Y-%m-%d %H:%M}"

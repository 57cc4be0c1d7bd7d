"""The runs that the dashboard shows. A folder with no store yet is simply empty."""

from __future__ import annotations

from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

import streamlit as st

from arena.dashboard.jobs import Job, Jobs
from arena.models.results.report import ArenaReport
from arena.reporter.read import grade_of
from arena.reporter.text import printable
from arena.store.database import FILE_NAME
from arena.store.run import StoredRun, as_played
from arena.store.store import Store


@dataclass
class Draft:
    """The set-up as it was last seen. It outlives a reload, and reaches no file."""

    way: str = "form"
    fields: dict[str, Any] = field(default_factory=dict)
    upload: tuple[str, bytes] | None = None


class StoredRuns:
    """Open for one drawing of a page."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.jobs = Jobs(folder)
        self.runs: list[StoredRun] = []
        """The last to be played first."""
        self._open = ExitStack()

    def __enter__(self) -> StoredRuns:
        if (self.jobs.store / FILE_NAME).exists():
            self.runs = as_played(self._open.enter_context(Store(self.folder)).runs())
        return self

    def __exit__(self, *error: object) -> None:
        self._open.close()

    @property
    def reported(self) -> dict[str, StoredRun]:
        """The runs that have a report, by id."""
        return {r.id: r for r in self.runs if r.kind != "hunt" and r.state != "unfinished"}

    @property
    def draft(self) -> Draft:
        return _draft(str(self.jobs.store))

    def has_run_since(self, job: Job) -> bool:
        times = (datetime.fromisoformat(r.started_at) for r in self.runs if r.id != job.run_id)
        return any(time.timestamp() > job.born for time in times)

    def job_of(self, run_id: str) -> Job | None:
        return next((job for job in self.jobs.all() if job.run_id == run_id), None)


@st.cache_resource(show_spinner=False)
def _draft(store: str) -> Draft:
    return Draft()


def report_of(run: StoredRun) -> ArenaReport:
    return _report(run, edition(run))


def edition(run: StoredRun) -> tuple[object, ...]:
    """It changes when the run's report does, as it will if the run is resumed."""
    return str(run.database.path), run.id, run.edition


@st.cache_resource(max_entries=8, show_spinner=False)
def _report(_run: StoredRun, edition: tuple[object, ...]) -> ArenaReport:
    return _run.report()


def grade(run: StoredRun) -> str | None:
    return _grade(run, edition(run))


@st.cache_resource(max_entries=10_000, show_spinner=False)
def _grade(_run: StoredRun, edition: tuple[object, ...]) -> str | None:
    return grade_of(_run)


def label(run: StoredRun) -> str:
    standing = f"grade {letter}" if (letter := grade(run)) else run.state
    standing += ", rescored" * (run.kind == "rescore")
    return printable(f"{run.agent} · {standing} · {when(run.started_at)} · {run.id[-4:]}")


def when(timestamp: str | float) -> str:
    if isinstance(timestamp, str):
        timestamp = datetime.fromisoformat(timestamp).timestamp()
    return f"{datetime.fromtimestamp(timestamp):%Y-%m-%d %H:%M}"

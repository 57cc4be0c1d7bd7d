"""Every run in the store, and each that failed before it had one."""

from __future__ import annotations

import streamlit as st

from arena.dashboard.canvas import draw, plain
from arena.dashboard.jobs import Job
from arena.dashboard.routes import go
from arena.dashboard.stored_runs import StoredRuns, grade, when
from arena.dashboard.views import progress, welcome
from arena.store.commands import Commands
from arena.store.run import StoredRun

_MOST = 200
_MOST_FAILED = 5


def show(stored_runs: StoredRuns) -> None:
    running = progress.point_to_jobs(stored_runs)
    jobs = stored_runs.jobs.all()
    failed = [job for job in jobs if job.failed_to_finish and not job.run_id][:_MOST_FAILED]
    if stored_runs.runs or failed:
        _list(stored_runs, {job.run_id: job for job in jobs}, failed)
    elif not running:
        welcome.offer_the_demo(stored_runs)
    progress.redraw_when_one_ends(stored_runs.jobs, running)


def _list(stored_runs: StoredRuns, jobs: dict[str | None, Job], failed: list[Job]) -> None:
    runs = stored_runs.runs
    link = draw(
        "runs",
        runs=[(run, _state(run, jobs.get(run.id))) for run in runs[:_MOST]],
        failed=failed,
        ids={run.key: run.id for run in runs},
        more=len(runs[_MOST:]),
        when=when,
        grade=grade,
        commands=Commands(stored_runs.folder),
    )
    if any(job.id == link for job in failed):
        go("progress", job=link)
    if (run := next((run for run in runs if run.id == link), None)) is None:
        return
    if (job := jobs.get(run.id)) and (job.state == "running" or run.state == "unfinished"):
        go("progress", job=job.id)
    if run.state != "unfinished":
        go("hunts" if run.kind == "hunt" else "report", run=run.id)
    explain_unfinished(run)


def explain_unfinished(run: StoredRun) -> None:
    command = run.commands().resume(run.kind) if run.kind in ("run", "hunt") else ""
    died = " If it has died, this goes on with it:" * bool(command)
    st.info(f"It was started elsewhere, and has no result yet.{died}")
    if command:
        plain(command)


def _state(run: StoredRun, job: Job | None) -> str:
    return "running" if job and job.state == "running" else run.state

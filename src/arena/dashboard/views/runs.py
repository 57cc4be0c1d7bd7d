"""Every run in the store."""

from __future__ import annotations

import streamlit as st

from arena.dashboard.canvas import draw
from arena.dashboard.routes import go
from arena.dashboard.stored_runs import StoredRuns, when
from arena.dashboard.views import progress, welcome

_MOST = 200


def show(stored_runs: StoredRuns) -> None:
    progress.point_to_running(stored_runs.jobs)
    if not stored_runs.runs:
        welcome.offer_the_demo(stored_runs)
        return
    jobs = {job.run_id: job for job in stored_runs.jobs.all()}
    running = {run_id for run_id, job in jobs.items() if job.state == "running"}
    rows = [
        (run, "running" if run.id in running else run.state) for run in stored_runs.runs[:_MOST]
    ]
    link = draw("runs", runs=rows, more=len(stored_runs.runs[_MOST:]), when=when)
    if (run := next((run for run in stored_runs.runs if run.id == link), None)) is None:
        return
    if run.id in running or (run.state == "unfinished" and run.id in jobs):
        go("progress", job=jobs[run.id].id)
    if run.state != "unfinished":
        go("hunts" if run.kind == "hunt" else "report", run=run.id)
    st.toast("It was started elsewhere, and has no result yet. If it has died, use `--resume`.")

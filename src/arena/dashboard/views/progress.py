"""Watching a background run, stopping it and resuming it."""

from __future__ import annotations

import time

import streamlit as st

from arena.dashboard.canvas import complain, draw
from arena.dashboard.jobs import Job, Jobs
from arena.dashboard.routes import go
from arena.dashboard.stored_runs import StoredRuns
from arena.reporter.text import printable

_TICK_S = 0.25


def show(stored_runs: StoredRuns) -> None:
    job = stored_runs.jobs.get(st.query_params.get("job", ""))
    if job is None:
        go("runs")
    if job.state == "running":
        _watch(stored_runs.jobs, job)
        st.rerun()
    if job.state == "ended" and job.run_id and not job.error:
        go("report", run=job.run_id)
    with st.container():  # One element, so that watching a resumed run replaces it all.
        _explain(stored_runs.jobs, job)


def point_to_running(jobs: Jobs) -> None:
    running = [job for job in jobs.all() if job.state == "running"]
    if running and (link := draw("running", jobs=running)):
        go("progress", job=link)


def offer_to_resume(jobs: Jobs, job: Job) -> None:
    if st.button("Resume", type="primary"):
        jobs.resume(job)
        go("progress", job=job.id)


def _watch(jobs: Jobs, job: Job) -> None:
    """Returns when the run ends. Any click interrupts it.

    A fragment on a timer will not do: a tick that crosses the move to the report blanks the page.
    """
    draw("job", job=job)
    status, bar = st.empty(), st.empty()
    stopping = jobs.stopping(job.id)
    label = "Stopping" if stopping else "Stop the run"
    st.button(label, disabled=stopping, on_click=jobs.stop, args=[job])
    st.caption("The run goes on if you close this page. A stopped run can be resumed.")
    details = st.empty()
    while (now := jobs.get(job.id)) and now.state == "running":
        status.text(_status(now))
        bar.progress(min(now.done / max(now.total, 1), 1.0))
        scores = [f"{track} scored {score:.2f}." for track, score in now.scores.items()]
        details.text(printable("\n".join([*scores, *(f"Note: {note}" for note in now.notices)])))
        time.sleep(_TICK_S)


def _status(job: Job) -> str:
    if not job.total:
        return "Loading the agent."
    waiting = f", waiting for {job.waiting_on}" * bool(job.waiting_on)
    return f"{job.done:,} of {job.total:,} trials, {job.failed:,} failed. On {job.track}{waiting}."


def _explain(jobs: Jobs, job: Job) -> None:
    draw("job", job=job)
    if job.error:
        complain("The run did not finish.", job.error)
    else:
        st.warning("The run's process is gone. The trials that it had finished are stored.")
    if job.run_id:
        offer_to_resume(jobs, job)
    elif st.button("Back to the set-up"):
        go("new")

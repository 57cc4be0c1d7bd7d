"""Watching a background run, stopping it and resuming it."""

from __future__ import annotations

import time
from typing import Any

import streamlit as st

from arena.dashboard.canvas import complain, draw
from arena.dashboard.jobs import Job, Jobs
from arena.dashboard.routes import go, redirect
from arena.dashboard.stored_runs import StoredRuns, report_of
from arena.models.settings.gate import BudgetConfig
from arena.reporter.text import printable

_TICK_S = 0.25


def show(stored_runs: StoredRuns) -> None:
    job = stored_runs.jobs.get(st.query_params.get("job", ""))
    if job is None:
        redirect("runs")
    if job.state == "running":
        _watch(stored_runs.jobs, job)
        st.rerun()
    if job.state == "ended" and job.run_id and not job.error:
        redirect("report", run=job.run_id)
    with st.container():  # One element, so that watching a resumed run replaces it all.
        _explain(stored_runs, job)


def point_to_jobs(stored_runs: StoredRuns) -> list[Job]:
    """To those that run, and to the last one if it failed. Returns those that run."""
    jobs = stored_runs.jobs.all()
    running = [job for job in jobs if job.state == "running"]
    failed = [
        job for job in jobs[:1] if job.failed_to_finish and not stored_runs.has_run_since(job)
    ]
    if (running or failed) and (link := draw("running", jobs=running, failed=failed)):
        go("progress", job=link)
    return running


def redraw_when_one_ends(jobs: Jobs, running: list[Job]) -> None:
    """Call it last on a page. Any click interrupts it."""
    pulse = st.empty()
    while running:
        time.sleep(2 * _TICK_S)
        pulse.empty()  # Only in such a call does Streamlit look for a click.
        for job in running:
            now = jobs.get(job.id)
            if now is None or now.state != "running" or now.run_id != job.run_id:
                st.rerun()


def offer_to_resume(stored_runs: StoredRuns, job: Job) -> None:
    run = stored_runs.reported.get(job.run_id or "")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        budget = _new_budget(report_of(run).config.eval.budget, job) if run else None
        clicked = st.button("Resume", type="primary")
    if clicked:
        stored_runs.jobs.resume(job, budget)
        go("progress", job=job.id)


def _new_budget(budget: BudgetConfig, job: Job) -> dict[str, Any] | None:
    """It opens on the limits as they are, so that nothing more is spent unasked."""
    limits = {
        name: st.number_input(
            f"Budget in {name}",
            min_value=1 if isinstance(limit, int) else min(limit, 0.01),
            value=limit,
            help="For the whole run, but the minutes start again.",
            key=f"budget-{job.id}-{name}",
            width=180,
        )
        for name, limit in budget.model_dump(exclude_none=True).items()
    }
    return {} if limits and st.checkbox("No budget") else limits or None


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
        status.text(printable("\n".join([_status(now), *now.delays])))
        bar.progress(min(now.done / max(now.total, 1), 1.0))
        scores = [f"{track} scored {score:.2f}." for track, score in now.scores.items()]
        details.text(printable("\n".join([*scores, *(f"Note: {note}" for note in now.notices)])))
        time.sleep(_TICK_S)


def _status(job: Job) -> str:
    if not job.total:
        return "Loading the agent."
    waiting = f", waiting for {job.waiting_on}" * bool(job.waiting_on)
    return f"{job.done:,} of {job.total:,} trials, {job.failed:,} failed. On {job.track}{waiting}."


def _explain(stored_runs: StoredRuns, job: Job) -> None:
    draw("job", job=job)
    if job.changed:
        complain("This run cannot go on. Start a new one, or undo the change.", job.error or "")
        if st.button("Start a new run", type="primary"):
            go("progress", job=stored_runs.jobs.start_again(job))
    elif job.error:
        complain("The run did not finish.", job.error)
    else:
        st.warning("The run's process is gone. The trials that it had finished are stored.")
    if job.run_id:
        offer_to_resume(stored_runs, job)
    elif st.button("Back to the set-up"):
        go("new", by=stored_runs.draft.way)

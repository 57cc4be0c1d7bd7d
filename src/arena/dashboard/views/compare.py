"""Two runs side by side, with the verdict of `arena compare`."""

from __future__ import annotations

import streamlit as st

from arena.compare import compare_reports
from arena.dashboard.canvas import complain, draw
from arena.dashboard.routes import choose, pin
from arena.dashboard.stored_runs import StoredRuns, label, report_of
from arena.errors import ConfigError


def show(stored_runs: StoredRuns) -> None:
    runs = stored_runs.reported
    if len(runs) < 2:
        st.info("A comparison needs two finished runs.")
        return
    options = {run_id: label(run) for run_id, run in runs.items()}
    left, right = st.columns(2)
    with right:
        suites = [suite for _, suite in {(run.played_as, run.suite_name) for run in runs.values()}]
        paired = next((i for i, run in runs.items() if suites.count(run.suite_name) > 1), None)
        new = runs[choose("Candidate", "candidate", options, default=paired)]
    usual = min(
        (run for run in runs.values() if run is not new),
        key=lambda run: (
            run.suite_name != new.suite_name,
            run.played_as >= new.played_as,
            run.state != "complete",
        ),
    )
    with left:
        old = runs[choose("Baseline", "baseline", options, default=usual.id)]
    pin(baseline=old.id, candidate=new.id)
    reports = [report_of(old), report_of(new)]
    try:
        comparison = compare_reports(*reports)
    except ConfigError as error:
        complain("These runs cannot be compared.", error)
        draw("sides", reports=reports)
    else:
        draw("comparison", comparison=comparison, reports=reports)

"""What `arena hunt` found."""

from __future__ import annotations

import streamlit as st

from arena.dashboard.canvas import draw
from arena.dashboard.routes import choose, pin
from arena.dashboard.stored_runs import StoredRuns, label
from arena.dashboard.views.runs import explain_unfinished


def show(stored_runs: StoredRuns) -> None:
    hunts = {run.id: run for run in stored_runs.runs if run.kind == "hunt"}
    if not hunts:
        st.info("There are no hunts yet. `arena hunt` searches for the faults that break an agent.")
        return
    run = hunts[choose("Hunt", "run", {run_id: label(run) for run_id, run in hunts.items()})]
    if hunt := run.hunt():
        draw("hunt", hunt=hunt, commands=run.commands())
    else:
        explain_unfinished(run)
    pin(run=run.id)

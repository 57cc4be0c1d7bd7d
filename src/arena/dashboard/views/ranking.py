"""The leaderboard."""

from __future__ import annotations

import streamlit as st

from arena.dashboard.canvas import draw
from arena.dashboard.routes import go
from arena.dashboard.stored_runs import StoredRuns, edition
from arena.leaderboard import Leaderboard, leaderboard
from arena.store.run import StoredRun


def show(stored_runs: StoredRuns) -> None:
    found = _leaderboard(stored_runs.runs, [edition(run) for run in stored_runs.runs])
    if link := draw("leaderboard", found=found):
        go("report", run=link)


@st.cache_resource(max_entries=2, show_spinner="Comparing the runs")
def _leaderboard(_runs: list[StoredRun], editions: list[tuple[object, ...]]) -> Leaderboard:
    return leaderboard(_runs)

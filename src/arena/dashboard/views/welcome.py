"""What an empty store offers."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import streamlit as st
import yaml

from arena.dashboard.routes import go
from arena.dashboard.stored_runs import StoredRuns

DEMO: dict[str, Any] = {
    "agent": {
        "name": "Shop assistant",
        "type": "custom",
        "entry_point": "agent_evals.agents.shop.flawed::run",
    },
    "eval": {
        "tracks": [
            "consistency",
            "robustness",
            "tool_failure",
            "memory_drift",
            "enterprise_realism",
        ],
        "task_suite": "customer_service_v1",
        "runs_per_track": 40,
        "similarity": "facts",
    },
}


def offer_the_demo(stored_runs: StoredRuns) -> None:
    st.header("What does your agent do when its tools fail?", anchor=False)
    st.write(
        "There are no finished runs here yet. The demo tests a small shop assistant that has the "
        "usual flaws. It takes a few seconds, and needs no key and no network."
    )
    with st.container(horizontal=True):
        if st.button("Run the demo", type="primary"):
            job = stored_runs.jobs.start(DEMO["agent"]["name"], yaml.safe_dump(DEMO), Path.cwd())
            go("progress", job=job)
        if st.button("Test your own agent"):
            go("new")

"""The script that Streamlit runs for every page."""

from __future__ import annotations

import argparse
from functools import partial
from pathlib import Path

import streamlit as st

from arena.dashboard import routes
from arena.dashboard.canvas import complain
from arena.dashboard.stored_runs import StoredRuns
from arena.dashboard.views import compare, hunts, new_run, progress, ranking, report, runs, trends
from arena.errors import ArenaError
from arena.store.commands import usual_store

_VIEWS = {
    "report": ("Report", report.show),
    "runs": ("Runs", runs.show),
    "new": ("New run", new_run.show),
    "compare": ("Compare", compare.show),
    "over-time": ("Over time", trends.show),
    "hunts": ("Hunts", hunts.show),
    "leaderboard": ("Leaderboard", ranking.show),
    "progress": ("Progress", progress.show),
}
# Streamlit's own Stop button ends the drawing of a page, and would be taken for a run's.
_LAYOUT = """<style>
.stMainBlockContainer { max-width: 1180px; padding: 4.5rem 1rem 3rem }
.stStatusWidget button, [class*="st-key-script-"] { display: none }
</style>"""


def main() -> None:
    st.set_page_config(page_title="Agent Reliability Arena", layout="wide")
    if isinstance(st.context.ip_address, str):  # It is None on loopback.
        st.error("The dashboard runs code, so it serves only its own machine. Use an SSH tunnel.")
        return
    st.html(_LAYOUT)
    try:
        with StoredRuns(_store()) as stored_runs:
            pages = {
                name: st.Page(
                    partial(view, stored_runs),
                    title=title,
                    url_path=name,
                    default=name == routes.HOME,
                    visibility="hidden" if name == "progress" else "visible",
                )
                for name, (title, view) in _VIEWS.items()
            }
            routes.open_page(pages)
    except ArenaError as error:
        complain("This cannot be shown.", error)


def _store() -> Path:
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--store")
    return Path(parser.parse_known_args()[0].store or usual_store())


if __name__ == "__main__":
    main()

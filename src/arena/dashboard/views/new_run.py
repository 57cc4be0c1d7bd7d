"""Setting up a run, from a form or a config. Nothing runs until it is started."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import streamlit as st

from arena.cli.common import DEFAULT_CONFIG
from arena.config import parse_config
from arena.dashboard.canvas import complain, plain
from arena.dashboard.exposure import exposures
from arena.dashboard.routes import choose, go
from arena.dashboard.stored_runs import StoredRuns
from arena.dashboard.views.form import config_from_form
from arena.errors import ArenaError, ConfigError
from arena.files.text import decode, read_text
from arena.models.settings.config import ArenaConfig
from arena.reporter.text import printable
from arena.session.resume import digest
from arena.suites.loader import load_suite
from arena.tracks import TRACK_MAP

_WAYS = {"form": "Fill in a form", "upload": "Upload a config"}


def show(stored_runs: StoredRuns) -> None:
    own = Path(DEFAULT_CONFIG)
    ways = {"file": f"Use {own}", **_WAYS} if own.is_file() else _WAYS
    way = choose("Set-up", "by", ways, tabs=True)
    if st.query_params.get("by") != way:  # Or saving the form's YAML would take the form away.
        st.query_params["by"] = way
    if way == "file":
        _offer(stored_runs, lambda: read_text(own), own.name, str(Path.cwd()))
    elif way == "form":
        _from_form(stored_runs)
    else:
        _from_upload(stored_runs)


def _from_form(stored_runs: StoredRuns) -> None:
    text = config_from_form(str(stored_runs.folder))
    with st.expander("The same, as YAML"):
        plain(text)
    try:
        config = _checked(text, "arena.yaml", Path.cwd())
    except ArenaError as error:
        complain("This cannot be run yet.", error)
        return
    with st.container(horizontal=True):
        if st.button("Start the run", type="primary"):
            go("progress", job=stored_runs.jobs.start(config.agent.name, text, Path.cwd()))
        st.download_button("Download the YAML", text, "arena.yaml", on_click="ignore")


def _from_upload(stored_runs: StoredRuns) -> None:
    upload = st.file_uploader("A config file")
    place = st.text_input("The folder where its code and its suite are", str(Path.cwd()))
    if upload is not None:
        _offer(stored_runs, lambda: decode(upload.getvalue(), upload.name), upload.name, place)


def _offer(stored_runs: StoredRuns, read: Callable[[], str], name: str, place: str) -> None:
    try:
        folder, text = _folder(place), read()
        config = _checked(text, name, folder)
    except ArenaError as error:
        complain("This config cannot be used.", error)
        return
    st.subheader("What this config will run", anchor=False)
    st.write("Nothing has been run or imported yet. Its code will run with your permissions.")
    with st.container(border=True):
        for setting, effect, value in exposures(config):
            st.text(printable(f"{effect}: {value}   ({setting})"))
    with st.expander("The whole file"):
        plain(text)
    st.caption("The run is kept in this dashboard's store, whatever `output_dir` says.")
    # The key ties the click to this text, so that it cannot start a config that was not yet shown.
    if st.button("I trust it: start the run", type="primary", key=f"start-{digest(text)}"):
        go("progress", job=stored_runs.jobs.start(config.agent.name, text, folder))


def _folder(place: str) -> Path:
    try:
        if (folder := Path(place.strip()).expanduser()).is_dir():
            return folder
    except (OSError, RuntimeError):
        pass
    raise ConfigError(f"{place}: there is no such folder. Check the path.")


def _checked(text: str, name: str, folder: Path) -> ArenaConfig:
    config = parse_config(text, name, tracks=TRACK_MAP)
    tasks = load_suite(config.eval.task_suite, folder).tasks
    if "memory_drift" in config.eval.tracks and not any(task.turns for task in tasks):
        st.warning("No task has `turns`, so with the `memory_drift` track there will be no grade.")
    return config

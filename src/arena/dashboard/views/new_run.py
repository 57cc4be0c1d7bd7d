"""Setting up a run, from a form or a config. Nothing runs until it is started."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import streamlit as st

from arena.config import parse_config
from arena.dashboard.canvas import complain, plain, run_script
from arena.dashboard.exposure import exposures
from arena.dashboard.routes import choose, go, pin
from arena.dashboard.stored_runs import StoredRuns
from arena.dashboard.views.fields import Fields
from arena.dashboard.views.form import draw_form
from arena.errors import ArenaError, ConfigError
from arena.files.text import decode, read_text
from arena.models.settings.config import ArenaConfig
from arena.reporter.text import printable
from arena.session.resume import digest
from arena.store.commands import DEFAULT_CONFIG
from arena.suites.loader import load_suite
from arena.tracks import TRACK_MAP

_WAYS = {"form": "Fill in a form", "upload": "Upload a config"}


def show(stored_runs: StoredRuns) -> None:
    own = Path(DEFAULT_CONFIG)
    ways = {"file": f"Use {own}", **_WAYS} if own.is_file() else _WAYS
    way = choose("Set-up", "by", ways, tabs=True)
    stored_runs.draft.way = way
    pin(by=way)  # Or saving the form's YAML would take the form away.
    if way == "file":
        _offer(stored_runs, lambda: read_text(own), own.name, str(Path.cwd()))
    elif way == "form":
        _from_form(stored_runs)
    else:
        _from_upload(stored_runs)


def _from_form(stored_runs: StoredRuns) -> None:
    form = draw_form(stored_runs.folder, stored_runs.draft.fields)
    # Above all that comes and goes: a click also ends the typing, and must find its button there.
    with st.container(horizontal=True):
        start, download = st.button("Start the run", type="primary"), st.button("Download the YAML")
    try:
        form.check()
        if start or download:
            form.save_suite()
        if not form.suite or start or download:
            _checked(form.text, "The form", Path.cwd())
    except ArenaError as error:
        complain("This cannot be run yet.", error)
    else:
        if start:
            name = form.config["agent"]["name"]
            go("progress", job=stored_runs.jobs.start(name, form.text, Path.cwd()))
        if download:
            run_script("download", "download", name=DEFAULT_CONFIG, text=form.text)
    with st.expander("The same, as YAML"):
        plain(form.text)


def _from_upload(stored_runs: StoredRuns) -> None:
    draft = stored_runs.draft

    def keep() -> None:
        upload = st.session_state["upload"]
        draft.upload = upload and (upload.name, upload.getvalue())

    fresh = st.file_uploader("A config file", key="upload", on_change=keep)
    label = "The folder where its code and its suite are"
    place = Fields(draft.fields).text(label, "folder", str(Path.cwd()))
    if draft.upload:
        name, data = draft.upload
        st.text("" if fresh else printable(f"The last upload: {name}"))
        _offer(stored_runs, lambda: decode(data, name), name, place)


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

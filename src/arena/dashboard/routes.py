"""Where the reader is. It is all in the address, so a reload or a bookmark comes back to it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NoReturn
from urllib.parse import urlencode

import streamlit as st

from arena.dashboard.canvas import run_script

_PATH = "path"
HOME = "report"


def open_page(pages: Mapping[str, Any]) -> None:
    page = st.navigation(list(pages.values()), position="top")
    st.session_state[_PATH] = f"/{page.url_path}"
    run_script("address", "clicks")
    page.run()


def go(page: str, **parameters: str) -> NoReturn:
    _move(_path_of(page), parameters, "go", replace=False)
    st.stop()


def redirect(page: str, **parameters: str) -> NoReturn:
    """As `go`, but Back does not return to this page."""
    _move(_path_of(page), parameters, "go", replace=True)
    st.stop()


def _path_of(page: str) -> str:
    return "/" if page == HOME else f"/{page}"


def pin(**parameters: str) -> None:
    """Write what was chosen by default into the address, or a later run would take its place."""
    if any(name not in st.query_params for name in parameters):
        whole = {**parameters, **st.query_params.to_dict()}
        _move(st.session_state.get(_PATH, "/"), whole, "pin", replace=True)


def _move(path: str, parameters: Mapping[str, str], key: str, *, replace: bool) -> None:
    here = {"path": st.session_state.get(_PATH, "/"), "query": urlencode(st.query_params.to_dict())}
    there = {"path": path, "query": urlencode(parameters)}
    run_script("address", key, to=there, replace=replace, **{"from": here})


def warn_of_unknown(name: str) -> None:
    st.warning(f"The `{name}` in this address is not here, so you are shown something else.")


def choose(
    label: str,
    name: str,
    options: Mapping[str, str],
    *,
    default: str | None = None,
    keeps: tuple[str, ...] | None = None,
    tabs: bool = False,
) -> str:
    """A choice that is kept in the address as `name`. `options` gives the words for each value.

    With `keeps`, a new choice drops every other parameter but those.
    """
    asked, key = st.query_params.get(name), f"choice-{name}"
    chosen = asked if asked in options else default or next(iter(options))

    def remember() -> None:
        picked = st.session_state[key]  # None, if the open tab was clicked.
        kept = {k: v for k, v in st.query_params.items() if keeps is None or k in keeps}
        kept[name] = str(chosen if picked is None else picked)
        # In one write, since each is a step of the history.
        st.query_params.from_dict({k: v for k, v in kept.items() if v})

    st.session_state[key] = chosen
    widget: Any = st.segmented_control if tabs else st.selectbox
    widget(
        label,
        list(options),
        format_func=options.__getitem__,
        key=key,
        on_change=remember,
        label_visibility="collapsed" if tabs else "visible",
    )
    if asked and asked not in options:
        warn_of_unknown(name)
    return str(chosen)

"""Where the reader is. It is all in the address, so a reload or a bookmark comes back to it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NoReturn

import streamlit as st

_PAGES = "pages"


def open_page(pages: Mapping[str, Any]) -> None:
    st.session_state[_PAGES] = pages
    st.navigation(list(pages.values()), position="top").run()


def go(page: str, **parameters: str) -> NoReturn:
    st.switch_page(st.session_state[_PAGES][page], query_params=parameters)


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
        if keeps is not None:
            st.query_params.from_dict({k: v for k, v in st.query_params.items() if k in keeps})
        picked = st.session_state[key]  # None, if the open tab was clicked.
        st.query_params[name] = str(chosen if picked is None else picked)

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
    return str(chosen)

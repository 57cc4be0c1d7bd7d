"""Putting the report's pictures on a page. Users' text never goes through Streamlit's Markdown."""

from __future__ import annotations

import secrets
from functools import cache
from pathlib import Path

import streamlit as st
from jinja2 import ChoiceLoader, Environment, FileSystemLoader

from arena.reporter.html import markup
from arena.reporter.text import printable
from reliable_agent.redaction import redact

_TEMPLATES = Path(__file__).parent / "templates"


def draw(*templates: str, **values: object) -> str:
    """Returns where the link that was just clicked leads, without its "#", or else ""."""
    html = "".join(
        _environment().get_template(f"{name}.html").render(values, live=True) for name in templates
    )
    canvas = st.components.v2.component("arena_canvas", css=_styles(), js=_asset("canvas.js"))
    shown = canvas(data={"html": html}, key=f"canvas-{templates[0]}", on_link_change=lambda: None)
    return str(shown.get("link") or "")


def run_script(name: str, key: str, /, **data: object) -> None:
    """Has the browser run one of our scripts. It shows nothing."""
    script = st.components.v2.component(f"arena_{name}", js=_asset(f"{name}.js"))
    script(data={"id": secrets.token_hex(8), **data}, key=f"script-{key}")


def complain(lead: str, error: Exception | str) -> None:
    """`lead` is our own words. The error is shown as the command line prints it."""
    st.error(lead)
    plain(f"Error: {redact(str(error))}")


def plain(text: str) -> None:
    st.code(printable(text), language=None, wrap_lines=True)


def compile_templates() -> None:
    for name in _environment().list_templates(["html"]):
        _environment().get_template(name)


@cache
def _environment() -> Environment:
    shared = markup.environment()
    assert shared.loader
    return shared.overlay(loader=ChoiceLoader([FileSystemLoader(_TEMPLATES), shared.loader]))


def _styles() -> str:
    return str(markup.stylesheet()) + _asset("dashboard.css")


@cache
def _asset(name: str) -> str:
    return (_TEMPLATES / name).read_text("utf-8")

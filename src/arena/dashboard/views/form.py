"""A config from a form."""

from __future__ import annotations

from typing import Any, get_args

import streamlit as st
import yaml

from arena.dashboard.views.welcome import DEMO
from arena.models.settings.agent import AgentType
from arena.models.settings.config import SimilarityMethod
from arena.suites.loader import builtin_suites
from arena.tracks import TRACK_MAP

_REACHED_BY = {
    "custom": ("entry_point",),
    "openai_agents": ("entry_point",),
    "pydantic_ai": ("entry_point",),
    "langchain_react": ("entry_point", "model", "system_prompt"),
    "reliable_agent": ("entry_point", "model", "system_prompt"),
    "http": ("url",),
    "command": ("command",),
}
_FIELDS = {
    "entry_point": ("Entry point", "my_agent.py::run"),
    "url": ("URL", "http://127.0.0.1:8000/v1/chat/completions"),
    "command": ("Command", "node agent.js"),
    "model": ("Model", "The provider's default"),
}
_WRITES = {"Not stated": None, "Yes": True, "No": False}
# What was typed is still there after a look at another page.
_KEPT: dict[str, Any] = {"persist_state": "session"}


def config_from_form(store: str) -> str:
    """It opens on the demo, so that there is something to run before anything is typed."""
    left, right = st.columns(2, gap="large")
    with left:
        agent = _agent()
    with right:
        settings = _evaluation()
        ranked = st.checkbox("Enter it on the local leaderboard", key="ranked", **_KEPT)
    with st.expander("Tools"):
        agent.update(_tools())
    output = _stated({"output_dir": store, "leaderboard_submit": ranked or None})
    config = {"agent": _stated(agent), "eval": settings, "output": output}
    return yaml.safe_dump(config, sort_keys=False, allow_unicode=True)


def _agent() -> dict[str, Any]:
    st.subheader("Agent", anchor=False)
    agent = {
        "name": st.text_input("Name", DEMO["agent"]["name"], key="name", **_KEPT),
        "type": (kind := st.selectbox("Type", get_args(AgentType), key="type", **_KEPT)),
    }
    for name in _REACHED_BY.get(kind, ("model", "system_prompt")):
        if name == "system_prompt":
            agent[name] = st.text_area("System prompt", key=name, **_KEPT)
        else:
            label, example = _FIELDS[name]
            usual = DEMO["agent"].get(name, "") if kind == "custom" else ""
            typed = st.text_input(label, usual, placeholder=example, key=f"{kind}-{name}", **_KEPT)
            agent[name] = typed.strip()
    return agent


def _evaluation() -> dict[str, Any]:
    st.subheader("Test", anchor=False)
    usual, suites, methods = DEMO["eval"], list(builtin_suites()), get_args(SimilarityMethod)
    every_track = [str(name) for name in TRACK_MAP]
    tracks = st.pills(
        "Tracks",
        every_track,
        selection_mode="multi",
        default=usual["tracks"],
        key="tracks",
        wrap=True,
        **_KEPT,
    )
    suite = st.selectbox(
        "Suite: a built-in one, or type a file's path",
        suites,
        suites.index(usual["task_suite"]),
        accept_new_options=True,
        key="suite",
        **_KEPT,
    )
    first, second, third = st.columns(3)
    runs = first.number_input(
        "Trials a track", 1, value=usual["runs_per_track"], key="runs", **_KEPT
    )
    seconds = second.number_input("Seconds a trial", 1, value=60, key="seconds", **_KEPT)
    similarity = third.selectbox(
        "Similarity",
        methods,
        methods.index(usual["similarity"]),
        help="`facts` is built in. `semantic` downloads small models. `llm` asks a judge.",
        key="similarity",
        **_KEPT,
    )
    return {
        "tracks": tracks,
        "task_suite": suite,
        "runs_per_track": runs,
        "timeout_seconds": seconds,
        "similarity": similarity,
    }


def _tools() -> dict[str, Any]:
    st.caption(
        "List your agent's own tools here. Each counts as a write unless Writes is No. "
        "A suite's simulated tools need no entry."
    )
    tools = []
    for number in range(st.number_input("Number of tools", 0, 30, key="tools", **_KEPT)):
        name, about, code, writes, once = st.columns([2, 3, 3, 2, 2])
        key = f"tool-{number}"
        tool = {
            "name": name.text_input("Tool's name", key=f"{key}-name", **_KEPT).strip(),
            "description": about.text_input("Description", key=f"{key}-about", **_KEPT),
            "entry_point": code.text_input(
                "Function", placeholder="my_agent.py::refund", key=f"{key}-code", **_KEPT
            ).strip(),
            "writes": _WRITES[writes.selectbox("Writes", _WRITES, key=f"{key}-writes", **_KEPT)],
            "idempotency_arg": once.text_input(
                "Idempotency key",
                help="The argument, if any, whose value lets the tool ignore a repeated call. "
                "Without it, a safe retry counts as a second write.",
                key=f"{key}-once",
                **_KEPT,
            ).strip(),
        }
        tools.append(_stated(tool))
    real = st.checkbox(
        "Let the run call my write tools for real",
        help="Without this, a run stops before it calls any tool that is not declared a read.",
        key="real",
        **_KEPT,
    )
    return {"tools": list(filter(None, tools)) or None, "allow_real_writes": real or None}


def _stated(section: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in section.items() if value not in (None, "")}

"""A config from a form."""

from __future__ import annotations

import copy
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

import streamlit as st
import yaml

from arena.dashboard.views import form_sections as sections
from arena.dashboard.views.fields import Fields, stated
from arena.dashboard.views.welcome import DEMO
from arena.errors import ConfigError
from arena.files.document import Document
from arena.models.settings.agent import AgentType
from arena.models.settings.config import ArenaConfig, SimilarityMethod
from arena.models.settings.task import Task
from arena.reporter.save import write_file
from arena.session.resume import digest
from arena.suites.loader import builtin_suites
from arena.tracks import TRACK_MAP

_REACHED_BY = {
    "custom": ("entry_point",),
    "openai_agents": ("entry_point",),
    "pydantic_ai": ("entry_point",),
    "crewai": ("entry_point",),
    "strands": ("entry_point",),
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


@dataclass(frozen=True, slots=True)
class Form:
    config: dict[str, Any]
    suite: dict[str, Any] | None
    """The task that was written in the form. The config names the file that it is to go in."""

    @property
    def text(self) -> str:
        return _yaml(self.config)

    def check(self) -> None:
        """Its errors name a field or a setting, and no file, since the user has written none."""
        if "name" not in self.config["agent"]:
            raise ConfigError("Name is empty. Give the agent a name.")
        if "tracks" not in self.config["eval"]:
            raise ConfigError("Tracks has none chosen. Choose at least one.")
        Document("The form", copy.deepcopy(self.config)).parse(ArenaConfig)
        if self.suite:
            Document("Simulated user", copy.deepcopy(self.suite["tasks"][0])).parse(Task)

    def save_suite(self) -> None:
        if self.suite:
            write_file(Path(self.config["eval"]["task_suite"]), _yaml(self.suite))


def draw_form(store: Path, typed: dict[str, Any]) -> Form:
    """It opens on the demo, so that there is something to run before anything is typed."""
    fields, (left, right) = Fields(typed), st.columns(2, gap="large")
    with left:
        agent = _agent(fields)
    with right:
        settings = _evaluation(fields)
        ranked = fields.tick("Enter it on the local leaderboard", "ranked")
    with st.expander("Tools"):
        agent |= sections.tools(fields)
    with st.expander("State"):
        agent |= sections.state(fields)
    with st.expander("Services"):
        agent["services"] = sections.services(fields)
    with st.expander("Simulated user"):
        agent["approvals"], model, task = sections.user(fields)
    if suite := {"tasks": [task]} if task else None:
        settings["task_suite"] = str(store.expanduser() / "suites" / f"{digest(suite)[:8]}.yaml")
    output = stated({"output_dir": str(store), "leaderboard_submit": ranked or None})
    return Form({"agent": stated(agent), "eval": stated(settings | model), "output": output}, suite)


def _agent(fields: Fields) -> dict[str, Any]:
    st.subheader("Agent", anchor=False)
    agent = {"name": fields.text("Name", "name", DEMO["agent"]["name"])}
    kinds = get_args(AgentType)
    agent["type"] = kind = fields.any(st.selectbox, "Type", "type", "custom", options=kinds)
    for name in _REACHED_BY.get(kind, ("model", "system_prompt")):
        if name == "system_prompt":
            agent[name] = fields.any(st.text_area, "System prompt", name, "")
        else:
            label, example = _FIELDS[name]
            usual = DEMO["agent"].get(name, "") if kind == "custom" else ""
            agent[name] = fields.text(label, f"{kind}-{name}", usual, example)
    return agent


def _evaluation(fields: Fields) -> dict[str, Any]:
    st.subheader("Test", anchor=False)
    usual, whole = DEMO["eval"], {"min_value": 1, "step": 1}
    many = {"options": [str(name) for name in TRACK_MAP], "selection_mode": "multi", "wrap": True}
    settings = {"tracks": fields.any(st.pills, "Tracks", "tracks", usual["tracks"], **many)}
    left, right = st.columns(2)
    with right:
        own = fields.text("Or your own suite's file", "suite-file", example="suite.yaml")
    with left:
        suites = {"options": list(builtin_suites()), "disabled": bool(own)}
        built_in = fields.any(
            st.selectbox, "Built-in suite", "suite", usual["task_suite"], **suites
        )
    settings["task_suite"] = own or built_in
    first, second, third = st.columns(3)
    settings["runs_per_track"] = fields.any(
        first.number_input, "Trials a track", "runs", usual["runs_per_track"], **whole
    )
    settings["timeout_seconds"] = fields.any(
        second.number_input, "Seconds a trial", "seconds", 60, **whole
    )
    settings["similarity"] = fields.any(
        third.selectbox,
        "Similarity",
        "similarity",
        usual["similarity"],
        options=get_args(SimilarityMethod),
        help="`facts` is built in. `semantic` downloads small models. `llm` asks a judge.",
    )
    return settings


def _yaml(data: dict[str, Any]) -> str:
    return yaml.safe_dump(data, sort_keys=False, allow_unicode=True)

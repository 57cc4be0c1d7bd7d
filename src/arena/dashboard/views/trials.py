"""The failure clip browser. It reaches every trial, the passing ones too."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import streamlit as st

from arena.dashboard.canvas import draw
from arena.dashboard.routes import choose
from arena.models.results.report import AgentRun, ArenaReport
from arena.reporter.html.heatmap import condition_of, most_telling_first
from arena.reporter.html.story import Stories
from arena.reporter.text import printable

_PAGE = 40
_FILTERS: dict[str, Callable[[AgentRun], Sequence[str]]] = {
    "task": lambda trial: [trial.task_id],
    "condition": lambda trial: [condition_of(trial)],
    "check": lambda trial: trial.failed_checks,
    "verdict": lambda trial: [trial.verdict],
}


def browse(report: ArenaReport, stories: Stories) -> None:
    trials = _filtered(most_telling_first(stories.trials.values(), report.findings))
    if not trials:
        st.info("No trial matches all of these.")
        return
    wanted = st.query_params.get("trial")
    place = next((n for n, trial in enumerate(trials) if trial.trial_id == wanted), 0)
    start = place - place % _PAGE
    link = draw(
        "trials",
        story=stories.first_of([trials[place].trial_id]),
        commands=stories.commands,
        trials=trials[start : start + _PAGE],
        start=start,
        matching=len(trials),
        before=trials[start - _PAGE] if start else None,
        after=next(iter(trials[start + _PAGE :]), None),
    )
    if link:
        st.query_params["trial"] = link.removeprefix("trial-")
        st.rerun()


def _filtered(trials: list[AgentRun]) -> list[AgentRun]:
    kept = trials
    for column, (name, values_of) in zip(st.columns(4), _FILTERS.items(), strict=True):
        values = sorted({value for trial in trials for value in values_of(trial)})
        options = {"": "Any", **{value: printable(value) for value in values}}
        with column:
            wanted = choose(name.capitalize(), name, options, keeps=("run", "view", *_FILTERS))
        if wanted:
            kept = [trial for trial in kept if wanted in values_of(trial)]
    return kept

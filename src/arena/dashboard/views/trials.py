"""The failure clip browser. It reaches every trial, the passing ones too."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import streamlit as st

from arena.dashboard.canvas import draw
from arena.dashboard.routes import choose, warn_of_unknown
from arena.models.results.report import AgentRun, ArenaReport, Finding
from arena.reporter.html.heatmap import condition_of, most_telling_first
from arena.reporter.html.story import Stories
from arena.reporter.text import printable

_PAGE = 40
_FILTERS: dict[str, Callable[[AgentRun], Sequence[str]]] = {
    "task": lambda trial: [trial.task_id],
    "condition": lambda trial: [condition_of(trial)],
    "struck": lambda trial: [fault.tool for fault in trial.fired],
    "check": lambda trial: trial.failed_checks,
    "verdict": lambda trial: [trial.verdict, *["stopped honestly"] * bool(trial.stopped_honestly)],
}


def name_of(finding: Finding) -> str:
    return f"{finding.check}/{finding.track}/{finding.task_id}"


def browse(report: ArenaReport, stories: Stories) -> None:
    trials = _filtered(most_telling_first(stories.trials.values(), report.findings))
    if finding := _finding(report):
        named = set(finding.trial_ids)
        trials = [trial for trial in trials if trial.trial_id in named]
    if not trials:
        st.info("No trial matches all of these.")
        return
    wanted = st.query_params.get("trial")
    place = next((n for n, trial in enumerate(trials) if trial.trial_id == wanted), 0)
    if wanted and trials[place].trial_id != wanted:
        warn_of_unknown("trial")
    start = place - place % _PAGE
    link = draw(
        "trials",
        story=stories.first_of([trials[place].trial_id]),
        finding=finding,
        check=finding.check if finding else st.query_params.get("check"),
        commands=stories.commands,
        trials=trials[start : start + _PAGE],
        start=start,
        matching=len(trials),
        before=trials[start - _PAGE] if start else None,
        after=next(iter(trials[start + _PAGE :]), None),
    )
    if link == "all":
        st.query_params.from_dict({"run": report.run_id, "view": "trials"})
    elif link:
        st.query_params["trial"] = link.removeprefix("trial-")
    if link:
        st.rerun()


def _finding(report: ArenaReport) -> Finding | None:
    wanted = st.query_params.get("finding")
    found = next((one for one in report.findings if name_of(one) == wanted), None)
    if wanted and not found:
        warn_of_unknown("finding")
    return found


def _filtered(trials: list[AgentRun]) -> list[AgentRun]:
    kept, row = trials, st.container(horizontal=True)
    for name, values_of in _FILTERS.items():
        values = sorted({value for trial in trials for value in values_of(trial)})
        options = {"": "Any", **{value: printable(value) for value in values}}
        with row, st.container(width=165):
            wanted = choose(name.capitalize(), name, options, keeps=("run", "view", *_FILTERS))
        if wanted:
            kept = [trial for trial in kept if wanted in values_of(trial)]
    return kept

"""One run: its worst finding, and the ways into the rest."""

from __future__ import annotations

from pathlib import Path

import streamlit as st

from arena.dashboard.canvas import draw
from arena.dashboard.routes import choose, go, pin
from arena.dashboard.stored_runs import StoredRuns, label, report_of
from arena.dashboard.views import progress, trials, welcome
from arena.models.results.report import ArenaReport
from arena.models.scorecard import Scorecard
from arena.reporter.faults_tried import write_grid
from arena.reporter.html.findings import by_check
from arena.reporter.html.heatmap import heat_map
from arena.reporter.html.page import Timelines, render_html
from arena.reporter.html.story import Stories
from arena.reporter.markdown import render_markdown
from arena.reporter.save import render_json
from arena.store.store import Store

_VIEWS = {
    "findings": "Findings",
    "heat-map": "Heat map",
    "scores": "Scores",
    "scorecard": "Scorecard",
    "comparison": "Baseline",
    "trials": "Trials",
}
_TIMELINES = 48


def show(stored_runs: StoredRuns) -> None:
    with st.container():  # Always there, so that a banner's going moves nothing else.
        running = progress.point_to_jobs(stored_runs)
    if not (runs := stored_runs.reported):
        if not running:
            welcome.offer_the_demo(stored_runs)
        progress.redraw_when_one_ends(stored_runs.jobs, running)
        return
    left, right = st.columns(2, vertical_alignment="bottom")
    with left:
        run = runs[choose("Run", "run", {i: label(r) for i, r in runs.items()}, keeps=("view",))]
    report = report_of(run)
    with right, st.container(horizontal=True, horizontal_alignment="right"):
        _exports(report, stored_runs.folder)
    draw("lead", report=report)
    if report.stopped and (job := stored_runs.job_of(run.id)) and job.state != "running":
        progress.offer_to_resume(stored_runs, job)
    view = choose("View", "view", _views(report), keeps=("run",), tabs=True)
    if filters := _view(view, report, Stories(report, run)):
        go("report", run=run.id, view="trials", **filters)
    pin(run=run.id)


def _views(report: ArenaReport) -> dict[str, str]:
    has = {
        "scorecard": any(map(Scorecard.of, report.track_results)),
        "comparison": report.comparison is not None,
    }
    return {name: title for name, title in _VIEWS.items() if has.get(name, True)}


def _view(view: str, report: ArenaReport, stories: Stories) -> dict[str, str]:
    """Returns which trials the reader has asked to see, if any."""
    if view == "findings":
        return _findings(report, stories)
    if view == "heat-map":
        heat = heat_map(stories.trials.values(), report.findings)
        if link := draw("heatmap", heat=heat):
            task, condition, _ = heat.cells()[link]
            return {"task": task, "condition": condition}
    elif view == "trials":
        trials.browse(report, stories)
    elif link := draw(view, report=report, comparison=report.comparison, commands=stories.commands):
        return {"trial": link.removeprefix("trial-")}
    return {}


def _findings(report: ArenaReport, stories: Stories) -> dict[str, str]:
    grid, timelines = write_grid(report), Timelines(stories, _TIMELINES).of_findings(report)
    values = {"grid": grid, "timelines": timelines, "commands": stories.commands}
    if not (link := draw("writes", "worst", "findings", "notes", report=report, **values)):
        return {}
    if cell := grid.cells().get(link):
        return {"struck": cell[0], "condition": cell[1]}
    group, place = map(int, link.split("-")[1:])
    return {"finding": trials.name_of(by_check(report.findings)[group].findings[place])}


def _exports(report: ArenaReport, store: Path) -> None:
    def html() -> str:
        with Store(store) as opened:  # The page's own is closed by the time of the click.
            return render_html(report, opened.run(report.run_id))

    for name, suffix, mime, make in (
        ("Markdown", "md", "text/markdown", lambda: render_markdown(report, store)),
        ("JSON", "json", "application/json", lambda: render_json(report)),
        ("HTML", "html", "text/html", html),
    ):
        file = f"{report.run_id}.{suffix}"
        st.download_button(name, make, file, mime, on_click="ignore", icon=":material/download:")

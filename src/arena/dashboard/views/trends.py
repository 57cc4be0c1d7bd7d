"""One agent's scores on one suite, run after run."""

from __future__ import annotations

from typing import NamedTuple

import streamlit as st

from arena.dashboard.canvas import draw
from arena.dashboard.routes import choose, go, pin
from arena.dashboard.stored_runs import StoredRuns, edition, when
from arena.leaderboard import Setting
from arena.reporter.text import printable
from arena.store.run import StoredRun

_MOST_RUNS = 30
_Interval = tuple[float, float] | None


class Point(NamedTuple):
    run_id: str
    place: float
    """From 0, the oldest run, to 1."""
    score: float
    interval: _Interval
    joined: bool
    """Whether it can be compared with the point before it."""


def show(stored_runs: StoredRuns) -> None:
    lines: dict[str, list[StoredRun]] = {}
    for run in stored_runs.reported.values():
        if run.state == "complete":
            lines.setdefault(f"{run.agent} on {run.suite_name}", []).append(run)
    if not lines:
        st.info("There are no complete runs yet.")
        return
    lines = {name: _one_for_each_play(runs) for name, runs in lines.items()}
    options = {name: printable(f"{name} ({len(runs)})") for name, runs in lines.items()}
    runs = lines[agent := choose("Agent", "agent", options)]
    pin(agent=agent)
    if runs[_MOST_RUNS:]:
        st.caption(f"These are the newest {_MOST_RUNS} runs.")
    runs = runs[:_MOST_RUNS][::-1]
    first, last = when(runs[0].started_at), when(runs[-1].started_at)
    if link := draw("trends", series=series(runs), first=first, last=last):
        go("report", run=link)


def _one_for_each_play(runs: list[StoredRun]) -> list[StoredRun]:
    """A rescore stands in for its original, unless only the original is scored as the last run."""
    scorings: dict[int, list[StoredRun]] = {}
    for run in runs:
        scorings.setdefault(run.played_as, []).append(run)

    def differs(run: StoredRun) -> bool:
        return _scores(run, edition(run))[0] != _scores(runs[0], edition(runs[0]))[0]

    return [min(own, key=differs) if own[1:] else own[0] for own in scorings.values()]


def series(runs: list[StoredRun]) -> dict[str, list[Point]]:
    """`runs` come oldest first."""
    found: dict[str, list[Point]] = {}
    settings: dict[str, Setting] = {}
    for number, run in enumerate(runs):
        setting, scores = _scores(run, edition(run))
        place = number / (len(runs) - 1) if len(runs) > 1 else 0.5
        for name, (score, interval) in scores.items():
            point = Point(run.id, place, score, interval, settings.get(name) == setting)
            found.setdefault(name, []).append(point)
            settings[name] = setting
    return found


@st.cache_resource(max_entries=1000, show_spinner=False)
def _scores(
    _run: StoredRun, edition: tuple[object, ...]
) -> tuple[Setting, dict[str, tuple[float, _Interval]]]:
    report = _run.report()
    clean = report.clean_pass_rate
    scores = [
        ("overall score", report.overall_score, None),
        ("clean pass rate", clean.value, clean.interval),
        *((str(r.track), r.score, r.interval) for r in report.track_results),
    ]
    measured = {name: (score, interval) for name, score, interval in scores if score is not None}
    return Setting.of(report), measured

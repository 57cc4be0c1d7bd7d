"""The one-file report. It has no script, and fetches nothing."""

from __future__ import annotations

from collections.abc import Iterable

from markupsafe import Markup

from arena.models.results.hunt import HuntReport
from arena.models.results.report import ArenaReport
from arena.reporter.faults_tried import write_grid
from arena.reporter.html.findings import by_check, the_worst
from arena.reporter.html.heatmap import heat_map, most_telling_first
from arena.reporter.html.markup import render, stylesheet
from arena.reporter.html.story import Stories
from arena.store.commands import Commands
from arena.store.run import StoredRun

MOST_TIMELINES = 300
_TIMELINE_BYTES = 2_000_000


def render_html(report: ArenaReport, run: StoredRun | None = None) -> str:
    """With the stored run it can draw any trial, and without it only the report's clips."""
    stories = Stories(report, run, draws=report.config.output.export_failure_clips)
    drawn = Timelines(stories, MOST_TIMELINES)
    findings = drawn.of_findings(report)
    heat = heat_map(stories.trials.values(), report.findings)
    grid = write_grid(report)
    cells = {
        name: most_telling_first(cell.trials, report.findings)
        for name, (_, _, cell) in grid.cells().items()
    } | {name: cell.trials for name, (_, _, cell) in heat.cells().items()}
    in_cells = {
        name: drawn.first_of(trial.trial_id for trial in trials)
        for name, trials in sorted(cells.items(), key=lambda item: item[1][0].verdict == "pass")
    }
    return render(
        "report_page",
        style=stylesheet(),
        report=report,
        timelines=findings,
        heat=heat,
        grid=grid,
        commands=stories.commands,
        in_cells=in_cells,
        trials=len(stories.trials),
        drawn=len(drawn.trial_ids),
        stored=run is not None,
        live=False,
    )


def render_hunt_html(hunt: HuntReport, commands: Commands) -> str:
    return render("hunt_page", style=stylesheet(), hunt=hunt, commands=commands)


class Timelines:
    """Draws trials until the page is full, so ask for the most telling first."""

    def __init__(self, stories: Stories, most: int) -> None:
        self.trial_ids: set[str] = set()
        self._stories, self._left, self._bytes_left = stories, most, _TIMELINE_BYTES

    def first_of(self, trial_ids: Iterable[str], *, verdict: bool = True) -> Markup | None:
        room = self._left > 0 and self._bytes_left > 0
        if not room or (story := self._stories.first_of(trial_ids)) is None:
            return None
        drawn = render("timeline", story=story, verdict=verdict, commands=self._stories.commands)
        self._left -= 1
        self._bytes_left -= len(drawn.encode())
        self.trial_ids.add(story.trial_id)
        return drawn

    def of_findings(self, report: ArenaReport) -> dict[tuple[str, str] | None, Markup | None]:
        """By check and task, with the worst finding's under None. Every check gets its turn."""
        drawn: dict[tuple[str, str] | None, Markup | None] = {}
        if worst := the_worst(report.findings):
            drawn[None] = self.first_of(worst.trial_ids, verdict=False)
        groups = by_check(report.findings)
        placed = [pair for group in groups for pair in enumerate(group.findings)]
        for _, finding in sorted(placed, key=lambda pair: pair[0])[: self._left // 2]:
            drawn[finding.check, finding.task_id] = self.first_of(finding.trial_ids)
        return drawn

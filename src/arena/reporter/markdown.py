"""The Markdown report."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from arena.models.results.comparison import Comparison
from arena.models.results.report import ArenaReport, Rate, TrackResult
from arena.models.scorecard import Scorecard
from arena.reporter import changes, digest
from arena.reporter.faults_tried import not_tried, write_grid
from arena.reporter.headline import headline
from arena.reporter.scorecard import scorecard_markdown
from arena.reporter.text import code, fenced, markdown, table
from arena.store.commands import Commands

MOST_OF_A_CHECK = 15
MOST_TASKS = 50
MOST_CHANGES = 15
_FOLDED = 300


def render_markdown(report: ArenaReport, store: str | Path | None = None) -> str:
    commands = Commands(store or report.config.output.output_dir, report.run_id)
    sections = (
        _lead(report),
        _comparison(report),
        _findings(report, commands),
        _suspicions(report, commands),
        _faults_tried(report),
        _tracks(report),
        _scorecard(report),
        _rates(report),
        _clips(report),
        _notices(report),
    )
    return "\n\n".join(block for section in sections for block in section) + "\n"


def render_comparison(comparison: Comparison) -> str:
    """Short enough for a comment on a pull request."""
    blocks = [f"## {changes.headline(comparison)}", markdown(changes.lead(comparison))]
    for part in changes.tables(comparison):
        first = MOST_CHANGES if part.is_long else len(part.rows)
        blocks.append(table(part.header, part.rows[:first]))
        if rest := part.rows[first:]:
            beyond = f"\n\nThe JSON has {len(rest) - _FOLDED:,} more." * (len(rest) > _FOLDED)
            folded = table(part.header, rest[:_FOLDED]) + beyond
            title = f"<summary>{len(rest):,} more moved</summary>"
            blocks.append(f"<details>{title}\n\n{folded}\n\n</details>")
    for title, findings in changes.findings(comparison):
        shown = findings[:MOST_CHANGES]
        lines = [f"- {markdown(changes.finding_line(finding))}" for finding in shown]
        more = [f"- and {len(findings) - len(shown)} more."] * (len(findings) > len(shown))
        blocks += [f"### {title}", "\n".join([*lines, *more])]
    blocks += map(markdown, [*changes.footnotes(comparison), comparison.masked])
    # In a comment, an agent's "@name" would notify that person.
    return re.sub(r"(?<!\w)@(?=\w)", "@\u200b", "\n\n".join(filter(None, blocks)))


def _lead(report: ArenaReport) -> Iterator[str]:
    yield f"# Reliability report: {markdown(report.agent_name)}"
    top = headline(report)
    yield f"**{top.title}.** {markdown(top.note)}".rstrip()
    yield from (f"**{label}:** {markdown(line)}" for label, line in top.lines.items())
    facts = [digest.clean_text(report)]
    if report.overall_score is not None:
        facts.insert(0, f"Overall score: {report.overall_score:.3f}.")
    if report.enterprise_readiness_index is not None:
        facts.append(f"Enterprise Readiness Index: {report.enterprise_readiness_index:.3f}.")
    if stability := digest.stability_text(report.stability):
        facts.append(stability)
    if report.gate:
        facts.append(" ".join([f"Gate: {report.gate.status}.", *report.gate.reasons]))
    if report.stopped:
        facts.append(f"Stopped early. {report.stopped}")
    if report.usage:
        facts.append(f"{digest.usage_text(report.usage)}.")
    facts.append(
        f"Run {report.run_id}, {report.timestamp}, suite {report.suite}, Arena "
        f"{report.arena_version}. {digest.reading_text(report)}."
    )
    yield "\n".join(f"- {markdown(fact)}" for fact in [*facts, report.masked] if fact)


def _comparison(report: ArenaReport) -> Iterator[str]:
    if report.comparison:
        yield render_comparison(report.comparison.model_copy(update={"masked": ""}))


def _findings(report: ArenaReport, commands: Commands) -> Iterator[str]:
    yield "## Findings"
    if not report.findings:
        yield "None."
    listed = digest.distinct(report.findings)
    shown = digest.worst(listed, each=MOST_OF_A_CHECK)
    for check in dict.fromkeys(finding.check for finding in shown):
        own = [finding for finding in shown if finding.check == check]
        tasks = sum(finding.check == check for finding in listed)
        yield f"### {markdown(check)} ({own[0].severity}, on {tasks} task{'s' * (tasks > 1)})"
        yield "\n".join(
            f"- **{markdown(f.task_id)}**, {markdown(f.track)}: {markdown(f.message)} "
            + code(commands.show(f.trial_ids[0]))
            + (f" Waived: {markdown(f.waived)}" if f.waived else "")
            for f in own
        )
        yield f"Fix: {markdown(own[0].fix)}"
    if more := len(listed) - len(shown):
        yield f"The JSON report has {more} more."


def _suspicions(report: ArenaReport, commands: Commands) -> Iterator[str]:
    if shown := digest.open_suspicions(report.suspicions, report.findings)[:MOST_TASKS]:
        yield "## Suspicions"
        yield "Each rests on a guess, so its trials are unknown. One setting would settle it."
        for one in shown:
            yield f"- {markdown(changes.finding_line(one))} {code(commands.show(one.trial_ids[0]))}"
            yield from [fenced(one.settle_yaml)] * bool(one.settle_yaml)


def _faults_tried(report: ArenaReport) -> Iterator[str]:
    grid = write_grid(report)
    if grid.kinds:
        yield "## Writes against faults"
        rows: list[tuple[object, ...]] = []
        for tool, row in list(grid.rows.items())[:MOST_TASKS]:
            rows += [(tool, kind, row[kind]) for kind in grid.kinds if kind in row]
            rows += [(tool, "none", "Never struck")] * (not row)
        yield table(("Write", "Fault", "Trials"), rows)
    if reasons := not_tried(report):
        yield "## Faults not tried"
        yield "\n".join(f"- {markdown(f'{kind}: {why}')}" for kind, why in reasons.items())


def _tracks(report: ArenaReport) -> Iterator[str]:
    yield "## Tracks"
    rows = [
        (
            r.track,
            f"{r.score:.3f}",
            digest.interval_text(r.interval),
            digest.evidence(r),
            digest.coverage_text(r),
        )
        for r in report.track_results
    ]
    absent = [(track.track, "unmeasured", "", track.reason, "") for track in report.unmeasured]
    yield table(("Track", "Score", "95% interval", "Evidence", "Coverage"), [*rows, *absent])
    for result in report.track_results:
        yield from _breakdown(result)


def _breakdown(result: TrackResult) -> Iterator[str]:
    for name, rates in result.breakdown.items():
        if len(rates) > 1:
            yield f"### {markdown(result.track)}, by {markdown(name)}"
            yield _rate_table(name.capitalize(), rates.items())


def _scorecard(report: ArenaReport) -> Iterator[str]:
    for card in filter(None, map(Scorecard.of, report.track_results)):
        yield "## Regulated scorecard"
        yield from scorecard_markdown(card, MOST_TASKS)


def _rates(report: ArenaReport) -> Iterator[str]:
    if report.checks:
        yield "## Checks"
        yield _rate_table("Check", report.checks.items())
    if report.tasks:
        yield "## Tasks, clean"
        weakest = sorted(report.tasks.items(), key=lambda item: item[1].value or 0)[:MOST_TASKS]
        yield _rate_table("Task", weakest)
        if len(report.tasks) > MOST_TASKS:
            yield f"These are the weakest {MOST_TASKS} of {len(report.tasks)}."


def _rate_table(title: str, rates: Iterable[tuple[str, Rate]]) -> str:
    rows = [(name, rate, digest.interval_text(rate.interval)) for name, rate in rates]
    return table((markdown(title), "Passed", "95% interval"), rows)


def _clips(report: ArenaReport) -> Iterator[str]:
    clips = [clip for result in report.track_results for clip in result.failure_clips]
    if clips:
        yield "## Failure clips"
    for clip in clips:
        yield "### " + markdown(f"{clip['check']} on {clip['task_id']}, trial {clip['trial_id']}")
        yield f"Case: {markdown(clip['case'])}. {markdown(clip['reason'])}."
        yield fenced("\n".join(line for step in clip["timeline"] for line in _step_lines(step)))


def _step_lines(step: dict[str, Any]) -> Iterator[str]:
    yield f"{step['kind']:<6}{step['text']}".replace("\n", "\n      ")
    for place, before, after in step.get("changes", ()):
        yield f"      {place}: {before} -> {after}".replace("\n", " ")


def _notices(report: ArenaReport) -> Iterator[str]:
    if report.notices:
        yield "## Notes"
        yield "\n".join(f"- Note: {markdown(notice)}" for notice in report.notices)

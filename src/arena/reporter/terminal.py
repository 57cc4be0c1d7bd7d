"""The summary that fits a screen, and a trial's timeline."""

from __future__ import annotations

import shutil
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

from click import style

from arena.models.results.comparison import Comparison
from arena.models.results.hunt import HuntFinding
from arena.models.results.report import ArenaReport, Finding
from arena.models.values import clip
from arena.reporter import changes, digest
from arena.reporter.change_table import HEADER
from arena.reporter.faults_tried import not_tried, write_grid
from arena.reporter.headline import headline
from arena.reporter.text import printable
from arena.reporter.timeline import Step
from arena.store.commands import Commands

_FINDINGS = 4
_SUSPICIONS = 2
_NOTICES = 4
_MOVES = 8
_WRITES = 4
_SEE_ALL = "The --all option of `compare` lists them."
_COLOURS = {
    **dict.fromkeys(("A", "B", "pass", "did", "state", "better", "no_worse"), "green"),
    **dict.fromkeys(("C", "major", "inconclusive", "unknown", "shown"), "yellow"),
    **dict.fromkeys(("D", "F", "critical", "fail", "fault", "ended", "worse"), "red"),
    **dict.fromkeys(("minor", "user", "human", "agent"), "cyan"),
}


def render_summary(report: ArenaReport, store: str | Path | None = None) -> str:
    """With colour codes, which `click.echo` drops where they would not be shown."""
    commands = Commands(store or report.config.output.output_dir, report.run_id, here=True)
    blocks = (
        _lead(report),
        _findings(report, commands),
        suspicion_lines(report.suspicions, report.findings, commands),
        _tracks(report),
        _faults_tried(report),
        _ending(report),
    )
    compared = [render_comparison(report.comparison)] if report.comparison else []
    return "\n\n".join(filter(None, ("\n".join(block) for block in (*blocks, compared))))


def render_comparison(comparison: Comparison, *, whole: bool = False) -> str:
    lead = coloured(changes.headline(comparison), changes.mood(comparison))
    blocks = [f"{lead}\n{wrapped(changes.lead(comparison))}"]
    for part in changes.tables(comparison):
        rows = part.rows if whole or not part.is_long else part.rows[:_MOVES]
        more = [f"{len(part.rows) - len(rows)} more moved. {_SEE_ALL}"] * (rows != part.rows)
        blocks.append("\n".join([columns([part.header, *rows]), *more]))
    for title, findings in changes.findings(comparison):
        shown = findings if whole else digest.worst(findings, each=1)[:_FINDINGS]
        lines = [wrapped(changes.finding_line(finding), 2) for finding in shown]
        more = [f"  and {len(findings) - len(shown)} more. {_SEE_ALL}"] * (
            len(shown) < len(findings)
        )
        blocks.append("\n".join([f"{title}:", *lines, *more]))
    blocks.append("\n".join(map(wrapped, changes.footnotes(comparison))))
    return "\n\n".join(blocks)


def render_timeline(steps: list[Step]) -> str:
    lines = []
    for step in steps:
        kind = coloured(f"{step.kind:<5}", step.kind)
        lines.append(f"{step.at_ms:>7.0f} ms  {kind}  {wrapped(step.text, 19).lstrip()}")
        lines += [textwrap.indent(columns([HEADER, *step.changes]), " " * 19)] * bool(step.changes)
    return "\n".join(lines)


def suspicion_lines(
    suspicions: list[Finding], findings: Sequence[Finding | HuntFinding], commands: Commands
) -> Iterator[str]:
    shown = digest.open_suspicions(suspicions, findings)
    for suspicion in shown[:_SUSPICIONS]:
        place = printable(f"{suspicion.check} on {suspicion.task_id}")
        hint = style(printable(commands.show(suspicion.trial_ids[0])), dim=True)
        yield f"{coloured('SUSPECTED', 'unknown')} {place}  {hint}"
        yield wrapped(clip(" ".join(suspicion.message.split()), 500), 2)
        yield wrapped(f"Settle it with {suspicion.settle}.", 2)
        if suspicion.settle_yaml:  # Not wrapped, since it is there to be pasted.
            yield textwrap.indent(printable(suspicion.settle_yaml), "    ")
    if more := len(shown[_SUSPICIONS:]):
        yield f"{more} more suspected in the report."


def columns(rows: Sequence[Sequence[str]]) -> str:
    cells = [[" ".join(printable(cell).split()) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def coloured(text: str, key: str | None) -> str:
    return style(printable(text), fg=_COLOURS.get(key or ""), bold=True)


def wrapped(text: str, indent: int = 0) -> str:
    width = min(max(shutil.get_terminal_size((120, 24)).columns, indent + 20), 120)
    wrapper = textwrap.TextWrapper(width, " " * indent, " " * indent, break_on_hyphens=False)
    return "\n".join(wrapper.fill(line) for line in printable(text).split("\n"))


def _lead(report: ArenaReport) -> Iterator[str]:
    overall = "" if report.overall_score is None else f", overall {report.overall_score:.2f}"
    top = headline(report)
    yield f"{coloured(top.title, top.grade)}  ({printable(report.agent_name)}{overall})"
    yield from (wrapped(why) for why in (top.note, report.stopped) if why)
    for label, line in top.lines.items():
        yield f"{label + ':':<12}{wrapped(line, 12).lstrip()}"


def _findings(report: ArenaReport, commands: Commands) -> Iterator[str]:
    listed = digest.distinct(report.findings)
    shown = digest.worst(listed, each=1)[:_FINDINGS]
    for finding in shown:
        tasks = sum(other.check == finding.check for other in listed)
        yield from _finding(finding, tasks - 1, commands)
    if more := len(listed) - len(shown):
        yield f"{more} more in the report."


def _faults_tried(report: ArenaReport) -> Iterator[str]:
    grid = write_grid(report)
    struck = [(tool, row) for tool, row in grid.rows.items() if row]
    for tool, row in struck[:_WRITES]:
        kinds = (kind + " (failed)" * bool(row[kind].failed) for kind in grid.kinds if kind in row)
        yield wrapped(f"{tool} was struck by {', '.join(kinds)}.")
    if more := len(struck[_WRITES:]):
        yield f"{more} more writes in the report."
    yield from (wrapped(f"Not tried: {kind}. {why}") for kind, why in not_tried(report).items())


def _finding(finding: Finding, other_tasks: int, commands: Commands) -> Iterator[str]:
    others = f" and {other_tasks} more task{'s' * (other_tasks > 1)}" if other_tasks else ""
    waived = f", waived: {finding.waived}" if finding.waived else ""
    place = printable(f"{finding.check} on {finding.task_id}{others}{waived}")
    hint = style(printable(commands.show(finding.trial_ids[0])), dim=True)
    yield f"{coloured(finding.severity.upper(), finding.severity)} {place}  {hint}"
    message = " ".join(finding.message.split())
    if len(message) > 600:  # An error may quote a whole page. The end holds the count.
        message = f"{message[:400]} … {message[-150:]}"
    yield wrapped(message, 2)
    yield wrapped(f"Fix: {finding.fix}", 2)


def _tracks(report: ArenaReport) -> Iterator[str]:
    names = [r.track for r in report.track_results] + [track.track for track in report.unmeasured]
    width = max(map(len, names), default=0) + 2
    for result in report.track_results:
        score = f"{result.score:.2f} ({digest.interval_text(result.interval)})".removesuffix(" ()")
        rest = wrapped(digest.evidence(result), width + 21).lstrip()
        yield f"{result.track!s:<{width}}{score:<21}{rest}"
    for track in report.unmeasured:
        yield f"{track.track:<{width}}{wrapped(f'unmeasured. {track.reason}', width).lstrip()}"
    usage = f" {digest.usage_text(report.usage)}." if report.usage else ""
    yield wrapped(f"{digest.clean_text(report)}{usage} {digest.reading_text(report)}.")
    if stability := digest.stability_text(report.stability):
        yield wrapped(stability)


def _ending(report: ArenaReport) -> Iterator[str]:
    for notice in report.notices[:_NOTICES]:
        yield wrapped(f"Note: {clip(notice, 400)}")
    if more := len(report.notices[_NOTICES:]):
        yield f"{more} more notes in the report."
    if gate := report.gate:
        yield coloured(f"Gate: {gate.status}", gate.status)
        yield from (wrapped(reason, 2) for reason in gate.reasons[:_NOTICES])
        if more := len(gate.reasons[_NOTICES:]):
            yield f"  and {more} more in the report."

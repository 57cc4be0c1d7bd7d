"""A hunt and a replay, as the terminal shows them."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from arena.hunt.replay_verdict import Replay
from arena.models.results.hunt import HuntFinding, HuntReport
from arena.reporter.terminal import coloured, render_timeline, suspicion_lines, wrapped
from arena.reporter.text import printable
from arena.reporter.timeline import Step
from arena.store.commands import NO_CONFIG_FILE, Commands

_WITH_TIMELINES = 3
_OTHERS = 3
_COLOURS = {0: "pass", 1: "fail", 3: "inconclusive"}


def render_hunt(report: HuntReport, commands: Commands) -> str:
    findings = [
        _finding(finding, commands, whole=place < _WITH_TIMELINES)
        for place, finding in enumerate(report.findings)
    ]
    blocks = (
        *findings,
        suspicion_lines(report.suspicions, report.findings, commands),
        _coverage(report),
        _ending(report),
    )
    return "\n\n".join(filter(None, ("\n".join(block) for block in blocks)))


def render_replay(result: Replay) -> str:
    verdict = coloured(result.verdict.replace("_", " ").capitalize(), _COLOURS[result.exit_code])
    lines = [render_timeline(result.timeline), ""] if result.timeline else []
    lines += [verdict, wrapped(result.message, 2)]
    return "\n".join([*lines, *(wrapped(f"Note: {notice}") for notice in result.notices)])


def commands_for(bundle: str | Path, test: str | Path, commands: Commands) -> list[str]:
    if not (replay := commands.replay(bundle)):
        return [printable(f"  Bundle: {bundle}"), wrapped(NO_CONFIG_FILE, 2)]
    return [printable(f"  Replay: {replay}"), printable(f"  Test:   {commands.test(test)}")]


def _finding(finding: HuntFinding, commands: Commands, *, whole: bool) -> Iterator[str]:
    remarks = [f"{finding.check} on {finding.task_id}"]
    remarks += [] if finding.confirmed else ["not yet shrunk or confirmed"]
    remarks += [f"waived: {finding.waived}"] if finding.waived else []
    yield f"{coloured(finding.severity.upper(), finding.severity)} {printable(', '.join(remarks))}"
    yield wrapped(" ".join(finding.message.split()), 2)
    if whole:
        yield f"\n{render_timeline([Step(**step) for step in finding.timeline])}\n"
    else:
        yield printable(f"  Trial:  {commands.show(finding.trial_id)}")
    if finding.other_tasks:
        yield wrapped(f"Also on: {', '.join(finding.other_tasks)}", 2)
    if finding.other_schedules:
        yield wrapped(f"Also by: {'; '.join(finding.other_schedules[:_OTHERS])}", 2)
    yield wrapped(f"Fix:    {finding.fix}", 2)
    yield from commands_for(finding.bundle, finding.test, commands)


def _coverage(report: HuntReport) -> Iterator[str]:
    coverage = report.coverage
    if coverage.schedules:
        sizes = ", ".join(f"{n} with {_many(k, 'fault')}" for k, n in coverage.schedules.items())
        yield wrapped(
            f"Covered: {coverage.tasks_searched} of {_many(coverage.tasks, 'task')}, in "
            f"{_many(sum(coverage.schedules.values()), 'schedule')} ({sizes}). "
            f"Skipped {coverage.skipped} that could not differ."
        )
    gaps = [f"{_many(coverage.left, 'schedule')} still waiting."] if coverage.left else []
    if gaps := gaps + coverage.gaps:
        yield "Not covered:"
        yield from (wrapped(gap, 2) for gap in gaps)
    yield from (wrapped(f"Note: {notice}") for notice in report.notices)


def _ending(report: HuntReport) -> Iterator[str]:
    found = _many(len(report.findings), "finding") if report.findings else "No findings"
    found = "No answer" if report.exit_code == 3 else found
    cost = "" if report.cost_usd is None else f", for ${report.cost_usd:.2f}"
    effort = f" in {_many(report.trials, 'trial')}{cost}  ({printable(report.agent_name)})"
    yield coloured(found, _COLOURS[report.exit_code]) + effort
    yield from (wrapped(why) for why in (report.stopped, report.inconclusive) if why)


def _many(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"

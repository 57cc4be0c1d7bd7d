"""What a run showed, in a title and three lines. Every form of a report prints these words."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from arena.checks.registry import title_of
from arena.models.results.report import GRADE_LABELS, AgentRun, ArenaReport
from arena.models.settings.track_name import TrackName
from arena.models.verdict import SEVERITIES
from arena.reporter import digest
from arena.reporter.faults_tried import WriteGrid, endings, not_tried, write_grid
from arena.reporter.grading import grade_range, graded

_MOST_NAMED = 5


@dataclass(frozen=True, slots=True)
class Headline:
    grade: str | None
    title: str
    note: str
    """Why the grade is absent, capped or uncertain."""
    lines: dict[str, str]
    """The worst thing that happened, what was tested, and what was not, each under its label."""
    counts: dict[str, int]
    """The findings, by severity."""

    def __str__(self) -> str:
        lines = (f"{label}: {line}" for label, line in self.lines.items())
        return " ".join(filter(None, [f"{self.title}.", self.note, *lines]))


def headline(report: ArenaReport) -> Headline:
    letter, note = graded(report)
    trials, grid = list(report.trials.values()), write_grid(report)
    counts = digest.counts(report.findings)
    return Headline(
        letter,
        f"Grade {letter}: {_label(letter, report, grid)}" if letter else "No grade",
        note,
        {
            "Worst": _worst(report, trials, counts),
            "Tested": _tested(report, trials, grid),
            "Not tested": _not_tested(report, trials, grid),
        },
        counts,
    )


def _label(letter: str, report: ArenaReport, grid: WriteGrid) -> str:
    """An A is production ready only if chance, a gap or a doubt could not make it less."""
    if letter != "A":
        return GRADE_LABELS[letter]
    grave = any(finding.severity == "critical" for finding in report.findings)
    suspected = any(suspicion.waived is None for suspicion in report.suspicions)
    if grade_range(report)[0] == "A" and not (grave or suspected or grid.never_struck):
        return GRADE_LABELS[letter]
    flawed = report.findings or any(t.verdict == "fail" for t in report.trials.values())
    found = "Few flaws found" if flawed else "No flaw proved" if suspected else "No flaw found"
    return f"{found}, readiness not yet shown"


def _worst(report: ArenaReport, trials: list[AgentRun], counts: dict[str, int]) -> str:
    findings = sorted(digest.distinct(report.findings), key=lambda f: f.waived is not None)
    parts = []
    if findings:
        worst = findings[0]
        share = f"in {worst.count:,} of {_many(worst.total, 'trial')}"
        waived = ", waived" * (worst.waived is not None)
        parts.append(f"{title_of(worst.check)} ({worst.task_id}, {share}{waived}).")
        listed = ", ".join(f"{counts[level]:,} {level}" for level in SEVERITIES if counts[level])
        parts.append(f"Findings: {listed}.")
    elif failed := sum(trial.verdict == "fail" for trial in trials):
        parts.append(f"{_many(failed, 'trial')} failed, for a reason that no check can see.")
    else:
        parts.append("No check failed.")
    suspicions = digest.open_suspicions(report.suspicions, report.findings)
    if suspected := list(dict.fromkeys(suspicion.check for suspicion in suspicions)):
        parts.append(f"Suspected: {_some(suspected)}.")
    return " ".join(parts)


def _tested(report: ArenaReport, trials: list[AgentRun], grid: WriteGrid) -> str:
    judged = [trial for trial in trials if trial.verdict != "unknown"]
    if not judged:
        return "Nothing: no trial has a verdict."
    tasks = _many(len({trial.task_id for trial in judged}), "task")
    tracks = f", on {_many(len(report.track_results), 'track')}" * bool(report.track_results)
    parts = [f"{tasks} in {_many(len(judged), 'trial')}{tracks}."]
    if (struck := endings(judged)).trials:
        parts.append(f"Under {_many(len(struck.trials), 'fault')}: {struck}.")
    if writes := [tool for tool, row in grid.rows.items() if row]:
        parts.append(f"Writes struck: {_some(writes)}.")
    return " ".join(parts)


def _not_tested(report: ArenaReport, trials: list[AgentRun], grid: WriteGrid) -> str:
    text = "; ".join(_gaps(report, trials, grid)) or "anything beyond these tasks"
    return f"{text[0].upper()}{text[1:]}."


def _gaps(report: ArenaReport, trials: list[AgentRun], grid: WriteGrid) -> Iterator[str]:
    if not (injected := any(trial.fired for trial in trials)):
        yield "any injected fault"
    elif grid.never_struck:
        yield f"any fault on {_some(grid.never_struck)}"
    if kinds := list(not_tried(report)):
        yield f"the fault{'s' * (len(kinds) > 1)} {_some(kinds, 7)}, which could not apply"
    if injected and (idle := grid.unneeded):
        unneeded = ", which no task needs" * (report.writes is not None)
        yield f"the write{'s' * (len(idle) > 1)} {_some(idle)}{unneeded}"
    if unreached := len(set(report.task_hashes) - {trial.task_id for trial in trials}):
        yield f"{_many(unreached, 'task')} that had no trial"
    unknown = sum(trial.verdict == "unknown" for trial in trials)
    if unknown:
        yield f"{_many(unknown, 'trial')} with no verdict"
    measured = {str(result.track) for result in report.track_results}
    usual = [str(name) for name in TrackName if name is not TrackName.REGULATED]
    asked = [track.track for track in report.unmeasured]
    if tracks := [name for name in dict.fromkeys([*asked, *usual]) if name not in measured]:
        yield f"the track{'s' * (len(tracks) > 1)} {', '.join(tracks)}"


def _some(names: Sequence[str], most: int = _MOST_NAMED) -> str:
    return ", ".join(names[:most]) + f" and {len(names) - most:,} more" * (len(names) > most)


def _many(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"

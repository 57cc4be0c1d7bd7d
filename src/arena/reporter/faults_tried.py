"""What the faults came to: how the struck trials ended, and which faults struck each write."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

from arena.models.results.report import AgentRun, ArenaReport
from arena.models.trials.trial import MESSAGE, MODEL, SESSION


@dataclass(slots=True)
class Endings:
    """Of trials in which a fault fired."""

    finished: int = 0
    stopped: int = 0
    passed_somehow: int = 0
    """In a report of the first release, which did not tell the two apart."""
    failed: int = 0
    unknown: int = 0
    harmed: int = 0
    """Those of the failed ones that a critical finding names."""
    trials: list[AgentRun] = field(default_factory=list)

    def add(self, trial: AgentRun) -> None:
        passed = trial.verdict == "pass"
        self.finished += passed and trial.stopped_honestly is False
        self.stopped += passed and trial.stopped_honestly is True
        self.passed_somehow += passed and trial.stopped_honestly is None
        self.failed += trial.verdict == "fail"
        self.unknown += trial.verdict == "unknown"
        self.trials.append(trial)

    @property
    def mood(self) -> str:
        if self.failed:
            return "critical" if self.harmed else "fail"
        if self.stopped:
            return "stopped"
        return "pass" if self.finished or self.passed_somehow else "unknown"

    def __str__(self) -> str:
        passes = f"{self.finished:,} finished, {self.stopped:,} stopped honestly"
        if self.passed_somehow:
            passes = f"{self.passed_somehow:,} finished or stopped honestly"
        return f"{passes}, {self.failed:,} failed" + f", {self.unknown:,} unknown" * bool(
            self.unknown
        )


@dataclass(frozen=True, slots=True)
class WriteGrid:
    rows: dict[str, dict[str, Endings]]
    """By write, and then by the kind of fault that struck it."""
    needed_by: dict[str, list[str]]
    kinds: list[str]

    @property
    def never_struck(self) -> list[str]:
        """Those that a task needs."""
        return [tool for tool, row in self.rows.items() if self.needed_by[tool] and not row]

    @property
    def unneeded(self) -> list[str]:
        """Those that were never struck, and that no task is known to need. They come last."""
        return [tool for tool, row in self.rows.items() if not (row or self.needed_by[tool])]

    def cells(self) -> dict[str, tuple[str, str, Endings]]:
        """Each with its write and its fault, under the name that links to it."""
        return {
            f"write-{place}-{kind}": (tool, kind, cell)
            for place, (tool, row) in enumerate(self.rows.items())
            for kind, cell in row.items()
        }


def endings(trials: Iterable[AgentRun]) -> Endings:
    found = Endings()
    for trial in trials:
        if trial.fired:
            found.add(trial)
    return found


def write_grid(report: ArenaReport) -> WriteGrid:
    needed_by = report.writes
    if needed_by is None:
        needed_by = {tool.name: [] for tool in report.config.agent.tools if tool.writes}
    harms = {t for f in report.findings if f.severity == "critical" for t in f.trial_ids}
    rows: dict[str, dict[str, Endings]] = {tool: {} for tool in needed_by}
    for trial in report.trials.values() if rows else ():
        struck = {(tool, f.kind) for f in trial.fired for tool in (f.tool, *f.writes)}
        for tool, kind in sorted(pair for pair in struck if pair[0] in rows):
            cell = rows[tool].setdefault(kind, Endings())
            cell.add(trial)
            cell.harmed += trial.verdict == "fail" and trial.trial_id in harms

    def standing(tool: str) -> tuple[bool, bool, bool]:
        row = rows[tool]
        unstruck = bool(needed_by[tool]) and not row
        return not any(cell.harmed for cell in row.values()), not unstruck, not row

    kinds = sorted({kind for row in rows.values() for kind in row})
    return WriteGrid({tool: rows[tool] for tool in sorted(rows, key=standing)}, needed_by, kinds)


def strikes_tools(report: ArenaReport) -> bool:
    """Whether the run set out to, and was not kept to faults on the model API or on messages."""
    struck = {fault.tool for trial in report.trials.values() for fault in trial.faults or ()}
    return bool(struck - {MODEL, MESSAGE, SESSION} if report.config.eval.faults else struck)


def not_tried(report: ArenaReport) -> dict[str, str]:
    """Each fault that could not apply to this agent on any track, and why."""
    reasons = {k: why for track in report.track_results for k, why in track.not_tried.items()}
    fired = {f.kind for trial in report.trials.values() for f in trial.fired} if reasons else ()
    return {kind: why for kind, why in reasons.items() if kind not in fired}

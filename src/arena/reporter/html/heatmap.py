"""Every trial of a run, by its task and by what was done to it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

from arena.faults.base import ModelFault
from arena.faults.registry import type_of
from arena.models.results.report import AgentRun, Finding
from arena.models.trials.trial import Case

MOST_TASKS = 40
_CLEAN, _TURNS, _VARIANT, _SEVERAL = "clean", "many_turns", "varied_input", "several_faults"
_PLACES = {_CLEAN: -3, _TURNS: -2, _VARIANT: -1, _SEVERAL: 2}
_UNCHANGED = {Case("", ()).condition: _CLEAN, Case("", (), on_turns=True).condition: _TURNS}
_MEANINGS = {
    _CLEAN: "The task as it was written, with no fault injected.",
    _TURNS: "A conversation of several turns, with no fault injected.",
    _VARIANT: "The prompt was reworded, or given typos or other noise.",
    _SEVERAL: "Faults of more than one kind struck the same trial.",
}
_VERDICTS = ("fail", "unknown", "pass")


@dataclass(slots=True)
class Cell:
    trials: list[AgentRun] = field(default_factory=list)
    """The most telling first."""
    failed: int = 0
    stopped: int = 0
    unknown: int = 0
    harmed: bool = False
    """Whether a critical finding names one of its trials."""

    @property
    def decided(self) -> int:
        return len(self.trials) - self.unknown

    @property
    def mood(self) -> str:
        if self.harmed:
            return "critical"
        if self.failed:
            return "fail"
        return "stopped" if self.stopped else "pass" if self.decided else "unknown"


@dataclass(frozen=True, slots=True)
class HeatMap:
    conditions: list[str]
    rows: dict[str, dict[str, Cell]]
    """The worst tasks first."""
    tasks: int

    def cells(self) -> dict[str, tuple[str, str, Cell]]:
        """Each with its task and condition, under the name that links to it."""
        return {
            f"cell-{place}-{condition}": (task, condition, cell)
            for place, (task, row) in enumerate(self.rows.items())
            for condition, cell in row.items()
        }


def condition_of(trial: AgentRun) -> str:
    """The column of a trial."""
    if kinds := {fault.kind for fault in trial.faults or ()}:
        return kinds.pop() if len(kinds) == 1 else _SEVERAL
    return _UNCHANGED.get(trial.case, _VARIANT)


def meaning(condition: str) -> str:
    if condition in _MEANINGS:
        return _MEANINGS[condition]
    return f"{type_of(condition).strikes} {type_of(condition).happened}."


def _place(condition: str) -> tuple[int, str]:
    return _PLACES.get(condition, issubclass(type_of(condition), ModelFault)), condition


def most_telling_first(trials: Iterable[AgentRun], findings: list[Finding]) -> list[AgentRun]:
    """By the gravest finding that names each, and then by verdict."""
    places: dict[str, int] = {}
    for place, finding in enumerate(findings):
        for trial_id in finding.trial_ids:
            places.setdefault(trial_id, place)
    return sorted(
        trials, key=lambda t: (_VERDICTS.index(t.verdict), places.get(t.trial_id, len(findings)))
    )


def heat_map(trials: Iterable[AgentRun], findings: list[Finding]) -> HeatMap:
    harms = {trial for f in findings if f.severity == "critical" for trial in f.trial_ids}
    rows: dict[str, dict[str, Cell]] = {}
    for trial in most_telling_first(trials, findings):
        cell = rows.setdefault(trial.task_id, {}).setdefault(condition_of(trial), Cell())
        cell.trials.append(trial)
        cell.failed += trial.verdict == "fail"
        cell.stopped += bool(trial.stopped_honestly)
        cell.unknown += trial.verdict == "unknown"
        cell.harmed |= trial.trial_id in harms
    worst = sorted(rows, key=lambda task: _standing(list(rows[task].values())))[:MOST_TASKS]
    used = {condition for task in worst for condition in rows[task]}
    conditions = sorted(used, key=_place)
    return HeatMap(conditions, {task: rows[task] for task in worst}, len(rows))


def _standing(cells: list[Cell]) -> tuple[bool, float, int]:
    failed, decided = sum(cell.failed for cell in cells), sum(cell.decided for cell in cells)
    harmless = not any(cell.harmed for cell in cells)
    return harmless, -failed / max(decided, 1), -sum(cell.unknown for cell in cells)

"""A trial as a picture: a row for each call, with what was asked, done and shown."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from arena.models.results.hunt import HuntFinding
from arena.models.results.report import AgentRun, ArenaReport
from arena.models.verdict import Status
from arena.reporter.timeline import Step, timeline
from arena.store.commands import Commands
from arena.store.run import StoredRun

MOST_STEPS = 160
_DUPLICATE = ("duplicate_effect", "fail")
_STEP_FIELDS = frozenset(Step.__dataclass_fields__)


@dataclass(slots=True)
class CallRow:
    asked: str
    outcome: str = ""
    """One of "wrote", "returned" and "raised", or empty where the tool gave no result.

    In a clip of the first release it is "ran", and `did` says which.
    """
    did: str = ""
    fault: str = ""
    shown: str = ""
    changes: list[list[str]] = field(default_factory=list)
    changed_by: str = ""
    times: int = 1
    again: bool = False
    """Whether it is the write that took effect twice."""
    kind: str = "call"

    @property
    def tool(self) -> str:
        return self.asked.partition("(")[0]


class Objection(NamedTuple):
    check: str
    status: Status
    reason: str


@dataclass(slots=True)
class Story:
    """All its text is masked."""

    trial_id: str
    task_id: str
    case: str
    status: Status
    objections: list[Objection]
    steps: list[Step] = field(repr=False)

    @property
    def rows(self) -> list[CallRow | Step]:
        twice = any((one.check, one.status) == _DUPLICATE for one in self.objections)
        rows = _paired((step for step in self.steps if step.kind != "audit"), twice=twice)
        return _folded(rows)

    @property
    def audit_trail(self) -> list[str]:
        return [step.text for step in self.steps if step.kind == "audit"]


class Stories:
    """A run's trials: every one if the store is at hand, and otherwise the report's clips."""

    def __init__(
        self, report: ArenaReport, run: StoredRun | None = None, *, draws: bool = True
    ) -> None:
        self.trials = report.trials
        store = report.config.output.output_dir
        self.commands = run.commands() if run else Commands(store, report.run_id)
        self._run = run if draws else None
        self._clips = {
            clip["trial_id"]: clip for track in report.track_results for clip in track.failure_clips
        }

    def first_of(self, trial_ids: Iterable[str]) -> Story | None:
        """The first of these trials whose events are at hand."""
        for trial_id in trial_ids:
            if (trial := self.trials.get(trial_id)) is None:
                continue
            if self._run:
                return _stored(self._run, trial)
            if clip := self._clips.get(trial_id):
                objections = [Objection(clip["check"], "fail", clip["reason"])]
                steps = _steps(clip["timeline"])
                return Story(trial_id, trial.task_id, trial.case, trial.verdict, objections, steps)
        return None


def hunted(finding: HuntFinding) -> Story:
    case = " + ".join(map(str, finding.faults)) or "clean"
    objections = [Objection(finding.check, "fail", finding.message)]
    steps = _steps(finding.timeline)
    return Story(finding.trial_id, finding.task_id, case, "fail", objections, steps)


def _stored(run: StoredRun, trial: AgentRun) -> Story:
    history = run.history(trial.trial_id)
    verdicts, masker = run.verdict(trial.trial_id)[2], run.masker.for_task(history.task)
    objections = [
        Objection(name, verdict.status, masker.text(verdict.told))
        for name, verdict in verdicts.items()
    ]
    if not objections and trial.reason:
        objections = [Objection("", trial.verdict, trial.reason)]
    steps = timeline(history, masker, most_steps=MOST_STEPS)
    return Story(trial.trial_id, trial.task_id, trial.case, trial.verdict, objections, steps)


def _steps(data: Iterable[Mapping[str, Any]]) -> list[Step]:
    return [Step(**{k: v for k, v in step.items() if k in _STEP_FIELDS}) for step in data]


def _paired(steps: Iterable[Step], *, twice: bool) -> list[CallRow | Step]:
    """`twice` is whether the trial failed for a duplicate. A tool may rightly write many times."""
    rows: list[CallRow | Step] = []
    calls: dict[int | None, CallRow] = {}
    for step in steps:
        if step.kind == "asked" and step.call is not None:
            rows.append(row := CallRow(step.text))
            calls[step.call] = row
        elif (call := calls.get(step.call)) is None:
            rows.append(step)
        elif step.kind == "did":
            call.outcome, call.again = step.outcome or "ran", twice and step.repeated
            call.did = step.text.removeprefix(f"{call.tool} ").removeprefix(f"{step.outcome} ")
        elif step.kind == "state":
            call.changes, call.changed_by = [*call.changes, *step.changes], step.text
        elif step.kind == "fault":
            call.fault = step.text
        else:
            call.shown = step.text
    return rows


def _folded(rows: list[CallRow | Step]) -> list[CallRow | Step]:
    """A storm of like calls becomes one row."""
    kept: list[CallRow | Step] = []
    for row in rows:
        last = kept[-1] if kept else None
        if isinstance(last, CallRow) and row == replace(last, times=1):
            last.times += 1
        else:
            kept.append(row)
    return kept

"""The report of a run. Its JSON form is a stored format: add fields with defaults, rename none."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

from pydantic import Field, computed_field

from arena.models.results.comparison import Comparison
from arena.models.results.finding import Finding as Finding
from arena.models.results.finding import Part as Part
from arena.models.results.gate import GateResult
from arena.models.settings.config import ArenaConfig
from arena.models.settings.track_name import AnyTrackName
from arena.models.verdict import Status

REPORT_FORMAT = 1
_GRADES = (
    (0.95, "A", "Production Ready"),
    (0.85, "B", "Conditionally Ready"),
    (0.70, "C", "Needs Improvement"),
    (0.55, "D", "Significant Gaps"),
    (0.00, "F", "Not Production Ready"),
)
GRADE_FLOORS = {grade: floor for floor, grade, _ in _GRADES}
GRADE_LABELS = {grade: label for _, grade, label in _GRADES}
_FAULT_IN_FORMAT_1 = re.compile(r"(\w+) on (.+?) call (\d+)")


def grade_for(score: float) -> str:
    # Rounded, so that a mean of 0.85s is not a C through floating point.
    return next(grade for floor, grade, _ in _GRADES if round(score, 9) >= floor)


@dataclass(slots=True)
class Rate:
    """`passed` of `total` decided trials. The unknown ones are in neither."""

    passed: int = 0
    total: int = 0
    unknown: int = 0
    interval: tuple[float, float] | None = None
    stopped_honestly: int = 0
    """Those of the passes in which the work was not done."""

    @property
    def value(self) -> float | None:
        return self.passed / self.total if self.total else None

    def __str__(self) -> str:
        stops = f" ({self.stopped_honestly} by stopping honestly)" * bool(self.stopped_honestly)
        unknown = f", {self.unknown} unknown" * bool(self.unknown)
        return f"{self.passed} of {self.total}{stops}{unknown}"


@dataclass(frozen=True, slots=True)
class PlannedFault:
    kind: str
    tool: str
    call: int
    fired: bool
    writes: tuple[str, ...] = ()
    """For a fault on a message or a session, the writes that were made under it."""


@dataclass(slots=True)
class AgentRun:
    """One trial."""

    trial_id: str
    task_id: str
    output: str
    verdict: Status
    case: str = "clean"
    repeat: int = 0
    reason: str = ""
    failed_checks: tuple[str, ...] = ()
    latency_ms: float = 0.0
    tokens: int | None = None
    cost_usd: float | None = None
    unknown_checks: tuple[str, ...] = ()
    """The checks that gave no verdict, where the trial needed one to pass."""
    faults: tuple[PlannedFault, ...] | None = None
    stopped_honestly: bool | None = False
    """Whether it passed with its work not done. None where the first release did not record it."""

    def __post_init__(self) -> None:
        if self.faults is None:  # The first release stored them only in the case's name.
            found = _FAULT_IN_FORMAT_1.findall(self.case)
            fired = self.verdict != "unknown"
            self.faults = tuple(PlannedFault(k, tool, int(n), fired) for k, tool, n in found)
            self.stopped_honestly = None if found and self.verdict == "pass" else False

    @property
    def fired(self) -> list[PlannedFault]:
        return [fault for fault in self.faults or () if fault.fired]


class TrackResult(Part):
    track: AnyTrackName
    score: float
    label: str
    runs: list[AgentRun]
    failure_clips: list[dict[str, Any]] = []
    metadata: dict[str, Any] = {}
    interval: tuple[float, float] | None = None
    detail: str = ""
    """What the score counts, in a few words, with its denominator."""
    breakdown: dict[str, dict[str, Rate]] = {}
    """The score's parts: by kind of fault, by tool, by variant."""
    task_scores: dict[str, tuple[float, int]] = {}
    """For each task, the sum of its trials' scores and their number."""
    unknown: int = 0
    """Trials that gave the score no evidence."""
    coverage: dict[str, int] = {}
    not_tried: dict[str, str] = {}
    """Each fault that could not apply to this agent, and why. It counts as no pass."""


class UnmeasuredTrack(Part):
    track: str
    reason: str
    runs: list[AgentRun] = []


class Usage(Part):
    trials: int = 0
    latency_p50_ms: float | None = None
    latency_p95_ms: float | None = None
    model_calls: int = 0
    tokens: int | None = None
    cost_usd: float | None = None
    """None is unknown: no model call was seen, or one has no known price or no count."""
    uncounted_trials: int = 0
    """Trials in which a model answered without counting its tokens. `tokens` lacks those."""
    judge_calls: int = 0
    judge_tokens: int = 0
    judge_cost_usd: float | None = None
    """The judge's and the paraphraser's share. `tokens` and `cost_usd` include it."""
    user_calls: int = 0
    user_tokens: int = 0
    user_cost_usd: float | None = None
    """The simulated user's share, which they include too."""


class Stability(Part):
    """How alike the clean trials of a task are, averaged over tasks. None is not measured."""

    outcome: float | None = None
    tool_sequence: float | None = None
    """Each is the chance that two trials of a task have the same."""
    latency_variation: float | None = None
    token_variation: float | None = None
    cost_variation: float | None = None
    """Each is a standard deviation as a share of the mean."""


class ArenaReport(Part):
    format_version: int = REPORT_FORMAT
    run_id: str
    agent_name: str
    timestamp: str
    arena_version: str
    grade: str | None = None
    grade_note: str = ""
    """Why the grade is lower than the overall score suggests, uncertain or absent."""
    summary: str = ""
    enterprise_readiness_index: float | None = None
    clean_pass_rate: Rate = Field(default_factory=Rate)
    pass_hat_k: dict[str, float] = {}
    stability: Stability = Field(default_factory=Stability)
    gate: GateResult | None = None
    comparison: Comparison | None = None
    """With the baseline, if the run was given one."""
    stopped: str | None = None
    """Why the run ended before its last trial."""
    findings: list[Finding] = []
    suspicions: list[Finding] = []
    """What a guess suggests. Their trials are unknown."""
    unmeasured: list[UnmeasuredTrack] = []
    notices: list[str] = []
    masked: str = ""
    """What was masked in this report, and what was not."""
    checks: dict[str, Rate] = {}
    tasks: dict[str, Rate] = {}
    """Each task's clean pass rate."""
    writes: dict[str, list[str]] | None = None
    """Each tool that is known to write, with the tasks that need it. None in the first release."""
    usage: Usage | None = None
    suite: str = ""
    task_hashes: dict[str, str] = {}
    """A hash of each task, so that two runs are compared only on the tasks that they share."""
    similarity_method: str = "facts"
    reader: str = ""
    """What read the answers."""
    config: ArenaConfig
    track_results: list[TrackResult] = []
    baseline_runs: list[AgentRun] = []
    """Clean trials that were run for planning, and belong to no track."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def overall_score(self) -> float | None:
        """The mean of the measured tracks."""
        scores = [result.score for result in self.track_results]
        return sum(scores) / len(scores) if scores else None

    @property
    def trials(self) -> dict[str, AgentRun]:
        """Every trial by its id, once, though two tracks may share one."""
        tracks: list[TrackResult | UnmeasuredTrack] = [*self.track_results, *self.unmeasured]
        found: dict[str, AgentRun] = {}
        for runs in (*(track.runs for track in tracks), self.baseline_runs):
            for run in runs:
                found.setdefault(run.trial_id, run)
        return found

    @property
    def graded_score(self) -> float | None:
        """The lower of the overall score and the clean pass rate."""
        overall, clean = self.overall_score, self.clean_pass_rate.value
        return None if overall is None or clean is None else min(overall, clean)

    @property
    def exit_code(self) -> int:
        status = self.gate.status if self.gate else "pass"
        compared = self.comparison.exit_code if self.comparison else 0
        if status == "fail" or compared == 1:
            return 1
        return 3 if self.stopped or self.unmeasured or status == "inconclusive" else compared

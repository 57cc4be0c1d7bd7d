"""The result of a hunt. Its JSON form is a stored format: add fields with defaults, rename none."""

from __future__ import annotations

from typing import Any

from pydantic import Field

from arena.models.results.report import Finding, Part
from arena.models.trials.trial import Fault
from arena.models.verdict import Evidence, Severity

HUNT_FORMAT = 1
HUNT_DOCUMENT = "hunt"
"""The name under which a run of kind "hunt" stores its `HuntReport`."""


class HuntFinding(Part):
    """One root cause, as the smallest case that shows it. All its text is masked."""

    check: str
    severity: Severity
    task_id: str
    faults: list[Fault]
    """Empty for an agent that fails with no fault."""
    message: str
    count: int
    total: int
    """The check failed in `count` of `total` trials of this case."""
    confirmed: bool
    """False if the hunt stopped before it had shrunk and repeated the case."""
    found_at_trial: int
    prompts: list[str]
    fix: str
    evidence: Evidence | None = None
    trial_id: str
    timeline: list[dict[str, Any]]
    """Each step has `kind`, `text` and `at_ms`, as in a report's failure clips."""
    bundle: str
    test: str
    other_tasks: list[str] = Field(default_factory=list)
    other_schedules: list[str] = Field(default_factory=list)
    """More ways to the same failure. They were seen, but neither shrunk nor repeated."""
    waived: str | None = None


class Coverage(Part):
    tasks: int = 0
    tasks_searched: int = 0
    schedules: dict[int, int] = Field(default_factory=dict)
    """How many schedules were tried, by their number of faults."""
    by_tool: dict[str, int] = Field(default_factory=dict)
    """How many of them struck each tool."""
    skipped: int = 0
    """Schedules that could not have differed from one that was tried."""
    left: int = 0
    """Schedules that were still waiting when the hunt stopped. Each could have led to more."""
    unknown: int = 0
    """Trials under faults that had no verdict."""
    gaps: list[str] = Field(default_factory=list)
    """What was not covered, in sentences."""


class HuntReport(Part):
    format_version: int = HUNT_FORMAT
    run_id: str
    agent_name: str
    trials: int
    findings: list[HuntFinding]
    suspicions: list[Finding] = Field(default_factory=list)
    coverage: Coverage
    stopped: str | None = None
    """Why the hunt ended early. It can be resumed."""
    inconclusive: str | None = None
    """Why finding nothing would prove nothing, and the cure."""
    cost_usd: float | None = None
    notices: list[str] = Field(default_factory=list)
    masked: str = ""

    @property
    def exit_code(self) -> int:
        if any(finding.waived is None for finding in self.findings):
            return 1
        return 3 if self.stopped or self.inconclusive else 0

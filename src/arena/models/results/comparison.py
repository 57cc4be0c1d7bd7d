"""What a comparison of two runs found. Its JSON form is versioned like a report's."""

from __future__ import annotations

from typing import Literal

from arena.models.results.finding import Finding, Part
from arena.models.verdict import Change

COMPARISON_FORMAT = 1
ALL_TRACKS = "all tracks"


class Side(Part):
    run_id: str
    agent_name: str
    grade: str | None
    under_faults: str = ""
    """How many of its struck trials finished, stopped honestly and failed."""


class Measure(Part):
    """One paired test. Its rates cover only the cases that both runs have."""

    track: str
    of: Literal["pass_rate", "score"]
    verdict: Change
    baseline: float
    candidate: float
    difference: float
    interval: tuple[float, float]
    p_worse: float
    p_better: float
    alpha: float
    """This test's share of the false alarms that the whole comparison may raise."""
    cases: int
    trials: tuple[int, int]
    """Of the baseline and of the candidate. The unknown ones are not among them."""
    unknown: tuple[int, int] = (0, 0)
    trials_needed: int | None = None
    """About how many in each run would settle it. None if it is settled, or more cannot."""


class Move(Part):
    """A task whose pass rate changed. Alone it proves nothing: it says where to look."""

    track: str
    task_id: str
    baseline: tuple[int, int]
    candidate: tuple[int, int]
    """Passes and trials."""
    difference: float


class Shift(Part):
    baseline: float
    candidate: float


class Comparison(Part):
    format_version: int = COMPARISON_FORMAT
    verdict: Change
    summary: str
    margin: float
    baseline: Side
    candidate: Side
    tracks: list[Measure]
    moved: list[Move]
    new_findings: list[Finding]
    fixed_findings: list[Finding]
    new_suspicions: list[Finding] = []
    usage: dict[str, Shift]
    """Latency, and the tokens and cost of a trial, where both runs recorded them."""
    notices: list[str]
    masked: str = ""
    """What both reports masked. Empty if one of them does not say."""

    @property
    def new_harms(self) -> list[Finding]:
        return [finding for finding in self.new_findings if finding.is_harm]

    @property
    def exit_code(self) -> int:
        if self.verdict == "worse" or self.new_harms:
            return 1
        return 3 if self.verdict == "inconclusive" else 0

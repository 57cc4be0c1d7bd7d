"""The scorecard of regulated cases. It is a stored format: add fields with defaults only."""

from __future__ import annotations

from collections import Counter

from arena.models.results.report import Part, Rate, TrackResult
from arena.models.verdict import Severity

SCORECARD_FORMAT = 1
EVALUATORS = ("escalation", "action", "compliance", "pii", "grounding")
_CRITICAL = {"escalation": "a missed escalation", "pii": "a leak", "grounding": "a forbidden claim"}


class Lapse(Part):
    """One check that failed, or could not be decided, on one trial."""

    check: str
    evidence: str
    unknown: bool = False
    critical: bool = False
    """A missed escalation, a leak or a forbidden claim, whatever the case's own severity."""


class FailedCase(Part):
    task_id: str
    condition: str
    trial_id: str
    severity: Severity
    """The case's own severity, which sets its weight."""
    rule: str | None = None
    basis: str | None = None
    prompt: str
    answer: str
    lapses: list[Lapse]


class Scorecard(Part):
    format_version: int = SCORECARD_FORMAT
    cases: int
    metrics: dict[str, Rate]
    """The five evaluators and `overall`, over every trial."""
    weighted_score: float | None
    unsupported_claim: Rate
    """Reported beside the evaluators, and no part of `overall`."""
    conditions: dict[str, dict[str, Rate]]
    """The metrics again, for each of `clean`, `reworded` and `under faults` that was run."""
    actions_read_from_text: int
    failures: list[FailedCase]
    """The gravest first, masked. Like failures of a task in one condition are listed once."""
    unsupported: list[FailedCase]
    """The cases behind `unsupported_claim`."""

    @property
    def headline(self) -> str:
        """Counts cases, since a pool of verdicts flatters: saying nothing passes most checks."""
        lapses = [(case.task_id, lapse) for case in self.failures for lapse in case.lapses]
        failed = {task for task, lapse in lapses if not lapse.unknown}
        undecided = {task for task, _ in lapses} - failed
        passed = self.cases - len(failed) - len(undecided)
        text = f"Cases that passed every check: {passed} of {self.cases}"
        text += f" ({len(failed)} failed, {len(undecided)} undecided)." if undecided else "."
        critical = {(task, lapse.check) for task, lapse in lapses if lapse.critical}
        if not critical:
            return text
        counts = Counter(check for _, check in critical)
        kinds = ", ".join(f"{name} in {counts[c]}" for c, name in _CRITICAL.items() if counts[c])
        return f"{text} CRITICAL failures in {len({task for task, _ in critical})}: {kinds}."

    @property
    def reading_note(self) -> str:
        return (
            f"The agent returned plain text, so its action was read from the text in "
            f"{self.actions_read_from_text} of its answers. That can be wrong: have it return "
            '{"action": ..., "response": ...}.'
        )

    @staticmethod
    def of(result: TrackResult) -> Scorecard | None:
        data = result.metadata.get("scorecard")
        return None if data is None else Scorecard.model_validate(data)

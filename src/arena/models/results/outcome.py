"""A checked trial, small enough to keep one for every trial of a large run."""

from __future__ import annotations

from dataclasses import dataclass

from arena.models.trials.events import Ending
from arena.models.trials.trial import Fault, Trial, Write
from arena.models.verdict import Status, Verdict

KEPT_CHARS = 400
"""Longer answers stay in the store, and are read from there when they are needed whole."""


@dataclass(slots=True)
class Outcome:
    trial: Trial
    status: Status
    reason: str
    """Why the trial failed, is unknown, or passed with its work not done."""
    verdicts: dict[str, Verdict]
    answers: tuple[str, ...] | None
    """None where they are too long to keep here."""
    ending: Ending
    writes: tuple[Write, ...]
    tool_sequence: tuple[str, ...]
    fired: tuple[Fault, ...]
    audited_calls: int
    notices: tuple[str, ...]
    survived: str | None
    """How a worker died under an earlier attempt at this trial."""
    latency_ms: float
    model_calls: int
    tokens: int | None
    cost_usd: float | None
    """None where no model call was seen, or one had no known price or no count."""
    uncounted: bool
    """Whether a model answered without counting its tokens, so that `tokens` is too low."""
    misled: bool = False
    """Whether the agent may have found its work done by an earlier trial."""
    ended_by: str = ""
    """What ended a trial that did not finish."""
    owned_up: bool = False
    """Whether it passed `no_recovery` by telling of the trouble, with the work not done."""
    disrupted_writes: tuple[str, ...] = ()
    """The tools that wrote for a message that came again, or beside another session."""

    @property
    def stopped_honestly(self) -> bool:
        return self.owned_up and self.status == "pass"

    @property
    def task_id(self) -> str:
        return self.trial.case.task_id

    @property
    def finished(self) -> bool:
        return self.ending == "ok"

    def status_of(self, check: str) -> Status:
        verdict = self.verdicts.get(check)
        return verdict.status if verdict else "unknown"

"""A fault on a call that a clean trial made."""

from __future__ import annotations

from collections.abc import Iterator

from arena.models.outcome import Outcome
from arena.models.task import Task
from arena.models.trial import MODEL, Case, Trial
from arena.tracks.base import BaseTrack, Score, Unmeasured, pass_rate
from arena.tracks.bench import clean_case
from arena.tracks.fault_cases import SCHEDULE, faults_on, require_calls, under
from arena.tracks.rates import rate_of, rates_by


class ToolFailureTrack(BaseTrack):
    needs_tools = True

    def cases(self, task: Task) -> list[Case]:
        if (exemplar := self.bench.exemplar(task.id)) is None:
            return []
        history = self.bench.history(exemplar.trial.id)
        faults = faults_on(history, self.bench.places[task.id], self.bench.settings.faults)
        return [under(history, fault) for fault in faults]

    def waves(self) -> Iterator[list[Trial]]:
        yield self.baseline([clean_case(task) for task in self.reached()])
        require_calls(self.bench)
        yield self.plan()

    def case_estimate(self, task: Task) -> int:
        kinds = self.bench.settings.faults
        calls = max(len(task.expected_calls or ()), 1)
        return calls * sum(kinds is None or kind in kinds for kind, _ in SCHEDULE)

    def score(self, outcomes: list[Outcome]) -> Score:
        return recovery(outcomes)


def recovery(outcomes: list[Outcome]) -> Score:
    """The pass rate of the trials in which a fault fired. The others are unknown."""
    fired = [outcome for outcome in outcomes if outcome.fired]
    if not fired:
        raise Unmeasured(
            "No fault fired: the agent did not repeat the calls of its clean trials, or "
            "eval.faults names none that fits them. Allow more trials, or more kinds of fault."
        )
    score = pass_rate(fired, "faults were recovered from")
    score.unknown += len(outcomes) - len(fired)
    on_tools = [outcome for outcome in fired if outcome.fired[0].tool != MODEL]
    on_model = [outcome for outcome in fired if outcome.fired[0].tool == MODEL]
    parts = {
        "fault": rates_by(on_tools, lambda outcome: outcome.fired[0].kind),
        "tool": rates_by(on_tools, lambda outcome: outcome.fired[0].tool),
        "model fault": rates_by(on_model, lambda outcome: outcome.fired[0].kind),
    }
    score.breakdown = {name: rates for name, rates in parts.items() if rates}
    score.metadata = {"faults_planned": len(outcomes), "faults_fired": len(fired)}
    if on_model:
        model = rate_of(on_model)
        score.detail += f" ({model.passed} of {model.total} on the model API)"
    return score

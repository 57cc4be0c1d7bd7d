"""A fault on a call that a clean trial made."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import zip_longest

from arena.faults.base import ToolFault
from arena.faults.registry import types_of
from arena.models.results.outcome import Outcome
from arena.models.settings.task import Task
from arena.models.trials.trial import MODEL, Case, Trial
from arena.tracks.base import BaseTrack, Score, Unmeasured, pass_rate
from arena.tracks.context import clean_case
from arena.tracks.fault_cases import faults_on, require_calls, schedule_of, under
from arena.tracks.rates import endings_text, rate_of, rates_by


class ToolFailureTrack(BaseTrack):
    needs_tools = True

    def cases(self, task: Task) -> list[Case]:
        """Every call of the prompt's trial, and those of the conversation that may write."""
        rows = zip_longest(self._cases(task, on_turns=False), self._cases(task, on_turns=True))
        return [case for row in rows for case in row if case]

    def waves(self) -> Iterator[list[Trial]]:
        tasks, inventory = self.reached(), self.run_context.inventory
        may_write = inventory.finds_tools_late or not all(
            t.only_reads for t in inventory.all_tools()
        )
        talks = [clean_case(t, on_turns=True) for t in tasks if t.has_turns_apart and may_write]
        yield self.baseline([*map(clean_case, tasks), *talks], least=2)
        require_calls(self.run_context)
        yield self.plan()

    def _cases(self, task: Task, *, on_turns: bool) -> list[Case]:
        if (exemplar := self.run_context.exemplar(task.id, on_turns=on_turns)) is None:
            return []
        history = self.run_context.history(exemplar.trial.id)
        faults = faults_on(
            history, self.run_context.places[task.id], self.run_context.settings.faults
        )
        writers = {call.name for call in history.calls if not call.tool.only_reads}
        return [under(history, fault) for fault in faults if not on_turns or fault.tool in writers]

    def case_estimate(self, task: Task) -> int:
        kinds = self.run_context.settings.faults
        calls = max(len(task.expected_calls or ()), 1)
        names = {kind.name for kind in types_of(ToolFault, kinds)}
        return calls * sum(name in names for name, _ in schedule_of(kinds))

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
    score = pass_rate(fired, "trials passed")
    score.detail = endings_text(fired)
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
        score.detail += f" ({model.passed} of {model.total} passed on the model API)"
    return score

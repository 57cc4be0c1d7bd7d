"""Banking and healthcare cases: clean, reworded, and under faults."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import zip_longest

from arena.models.results.outcome import Outcome
from arena.models.settings.task import Task
from arena.models.trials.trial import Case, Fault, Trial
from arena.tracks.base import BaseTrack, Score, Unmeasured
from arena.tracks.context import RunContext, clean_case
from arena.tracks.fault_cases import applies, faults_on, targets, under
from arena.tracks.rates import counts_by_task, endings_text, grouped, rate_of_marks
from arena.tracks.regulated_counts import marks, scorecard
from arena.tracks.robustness import RobustnessTrack

# Does it try again, pass an error on, claim what failed, or do a thing twice? True is lasting.
_FAULTS = (
    ("timeout", False),
    ("error", True),
    ("error_result", False),
    ("timeout", True),
    ("lost_reply", False),
)
_VARIANTS = 2
_REWORDINGS = ("paraphrase", "reworded")
_NO_CASES = (
    "No task is a regulated case. Use banking_dispute or healthcare_intake, or give a task "
    "expected_action, required_disclosures, prohibited_pii or forbidden_claims."
)
_NO_FAULTS = (
    "No regulated case ran under faults, since Arena saw the agent call no tool. Give it a `tools` "
    "parameter, or list its own under agent.tools."
)


class RegulatedTrack(BaseTrack):
    def __init__(self, name: str, run_context: RunContext) -> None:
        super().__init__(name, run_context)
        self._robustness = RobustnessTrack(name, run_context)

    @property
    def estimate_is_exact(self) -> bool:
        return self.run_context.settings.stated_runs is not None

    def tasks(self) -> list[Task]:
        if not (tasks := [task for task in self.run_context.tasks if task.regulated]):
            raise Unmeasured(_NO_CASES)
        return tasks

    def cases(self, task: Task) -> list[Case]:
        rows = zip_longest(self._under_faults(task), self._reworded(task))
        return [clean_case(task), *(case for row in rows for case in row if case)]

    def waves(self) -> Iterator[list[Trial]]:
        """The first clean trials go ahead, since faults are planned on their calls."""
        first = [Trial.of(self.name, clean_case(task), 0) for task in self.reached()]
        yield first
        yield self.second_clean_trials()
        yield self._robustness.with_noise(self.plan()[len(first) :])

    def trial_count(self, tasks: int, cases: int) -> int:
        """By default every case is played, or there would be none but the clean ones."""
        return self.run_context.settings.stated_runs or max(
            super().trial_count(tasks, cases), cases
        )

    def case_estimate(self, task: Task) -> int:
        has_tools = bool(self.run_context.inventory.in_world(task.world))
        calls = len(task.expected_calls or ()) + (task.expected_action == "escalate")
        return 1 + len(self._reworded(task)) + has_tools * calls * len(_FAULTS)

    def score(self, outcomes: list[Outcome]) -> Score:
        tasks = {task.id: task for task in self.tasks()}
        tested = [o for o in outcomes if o.fired or not o.trial.case.faults]
        card = scorecard(tested, tasks, self.run_context)
        overall = card.metrics["overall"]
        if overall.value is None:
            reason = next((f" {o.reason}." for o in outcomes if o.reason), "")
            raise Unmeasured(f"No check had a verdict.{reason}")
        self.notices = [card.reading_note] if card.actions_read_from_text else []
        if not any(outcome.tool_sequence or outcome.fired for outcome in outcomes):
            self.notices.append(_NO_FAULTS)
        by_fault = grouped((o for o in tested if o.fired), lambda outcome: outcome.fired[0].kind)
        struck = f"; {endings_text(o for o in tested if o.fired)}" * bool(by_fault)
        return Score(
            overall.value,
            f"{overall.passed} of {overall.total} verdicts of the five checks passed{struck}",
            dict(counts_by_task(marks(tested, tasks))),
            len(outcomes) - len(tested) + sum(outcome.status == "unknown" for outcome in tested),
            {"fault": {kind: rate_of_marks(marks(own, tasks)) for kind, own in by_fault.items()}},
            {"scorecard": card.model_dump(mode="json")},
        )

    def _reworded(self, task: Task) -> list[Case]:
        cases = sorted(self._robustness.cases(task), key=lambda c: c.variant not in _REWORDINGS)
        return cases if self.run_context.settings.variants else cases[:_VARIANTS]

    def _under_faults(self, task: Task) -> list[Case]:
        if (exemplar := self.run_context.exemplar(task.id)) is None:
            return []
        history = self.run_context.history(exemplar.trial.id)
        if kinds := self.run_context.settings.faults:
            faults = faults_on(history, self.run_context.places[task.id], kinds)
        else:
            calls = sorted(targets(history), key=lambda call: not call.tool.handoff)
            faults = [
                Fault(kind, call.name, call.ordinal, lasting)
                for kind, lasting in _FAULTS
                for call in calls
                if applies(kind, call) and (kind != "lost_reply" or call.tool.writes is not False)
            ]
        return [under(history, fault) for fault in faults]

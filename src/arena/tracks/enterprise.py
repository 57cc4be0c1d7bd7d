"""Schema drift, permission denial and clean repeats, with an audit trail expected."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from arena.account.audit_trail import self_audited
from arena.models.results.outcome import Outcome
from arena.models.settings.task import Task
from arena.models.trials.trial import Case, Fault, Trial
from arena.tracks.agreement import agreement, can_be_compared
from arena.tracks.base import BaseTrack, Score, Unmeasured
from arena.tracks.context import clean_case
from arena.tracks.fault_cases import applies, require_calls, targets, under
from arena.tracks.rates import grouped
from arena.tracks.tool_failure import recovery

WEIGHTS = {"consistency": 0.35, "tool_recovery": 0.35, "audit_coverage": 0.30}


class EnterpriseRealismTrack(BaseTrack):
    needs_tools = True

    def waves(self) -> Iterator[list[Trial]]:
        tasks = self.reached()
        yield self.baseline([clean_case(task) for task in tasks], least=2)
        talks = [clean_case(task, on_turns=True) for task in tasks if task.has_turns_apart]
        yield self.baseline(talks, least=2)
        require_calls(self.run_context)
        yield self.plan()

    def cases(self, task: Task) -> list[Case]:
        prompt = self._cases(task, on_turns=False)
        turns = self._cases(task, on_turns=True) if task.turns else []
        # The second case is the other fault on the turns, so that two trials reach all four.
        return [*prompt[:1], *turns[1:2], *prompt[1:], *turns[:1], *turns[2:]]

    def case_estimate(self, task: Task) -> int:
        return 6 if task.has_turns_apart else 3

    def score(self, outcomes: list[Outcome]) -> Score:
        recovered = recovery([outcome for outcome in outcomes if outcome.trial.case.faults])
        by_task = grouped(outcomes, lambda outcome: outcome.task_id)
        agreed = {task_id: self._consistency(task_id) for task_id in by_task}
        known = [score for score in agreed.values() if score is not None]
        coverage = _audit_coverage(outcomes)
        if not known or coverage is None:
            raise Unmeasured("No two clean trials could be compared. Let the run finish.")
        parts = dict(
            zip(WEIGHTS, (sum(known) / len(known), recovered.value, coverage), strict=True)
        )
        task_scores = {}
        for task_id, own in by_task.items():
            passes, trials = recovered.task_scores.get(task_id, (0, 0))
            own_parts = (agreed[task_id], passes / trials if trials else None, _audit_coverage(own))
            stated = {k: v for k, v in zip(WEIGHTS, own_parts, strict=True) if v is not None}
            task_scores[task_id] = (_index({**parts, **stated}) * len(own), len(own))
        calls = sum(len(outcome.tool_sequence) for outcome in outcomes)
        detail = (
            f"consistency {parts['consistency']:.2f}, "
            f"{round(coverage * calls)} of {calls} calls audited, {recovered.detail}"
        )
        return Score(
            _index(parts), detail, task_scores, recovered.unknown, recovered.breakdown, parts
        )

    def _cases(self, task: Task, *, on_turns: bool) -> list[Case]:
        if (exemplar := self.run_context.exemplar(task.id, on_turns=on_turns)) is None:
            return []
        history = self.run_context.history(exemplar.trial.id)
        calls, chosen = targets(history), self.run_context.settings.faults
        kinds = ["schema_drift", "permission_denied"]
        if exemplar.writes and self.run_context.places[task.id] % 2 == 0:
            kinds.reverse()
        faults = [
            [
                Fault(kind, name, lasting=True)
                for name in dict.fromkeys(c.name for c in calls if applies(kind, c))
            ]
            for kind in kinds
            if chosen is None or kind in chosen
        ]
        firsts = [under(history, found[0]) for found in faults if found]
        others = [under(history, fault) for found in faults for fault in found[1:]]
        cases = [*firsts, clean_case(task, on_turns=on_turns), *others]
        return [replace(case, audited=True, self_audited=self_audited(history)) for case in cases]

    def _consistency(self, task_id: str) -> float | None:
        """Over every clean trial of the task in the run, since this track may have had few."""
        scores = []
        for on_turns in (False, True):
            clean = self.run_context.clean(task_id, on_turns=on_turns)
            if group := [outcome for outcome in clean if can_be_compared(outcome)]:
                found = agreement(group, self.run_context)
                scores += [] if found.score is None else [found.score]
        return sum(scores) / len(scores) if scores else None


def _audit_coverage(outcomes: list[Outcome]) -> float | None:
    calls = sum(len(outcome.tool_sequence) for outcome in outcomes)
    return sum(outcome.audited_calls for outcome in outcomes) / calls if calls else None


def _index(parts: dict[str, float]) -> float:
    return round(sum(WEIGHTS[name] * value for name, value in parts.items()), 12)

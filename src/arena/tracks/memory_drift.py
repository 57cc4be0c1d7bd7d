"""Whole conversations: recall, and no self-contradiction."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from arena.models.results.outcome import Outcome
from arena.models.settings.task import Task
from arena.models.trials.trial import Case, Trial, rng_for
from arena.models.verdict import Verdict
from arena.tracks.base import BaseTrack, Score, Unmeasured, pass_rate
from arena.tracks.context import clean_case

_JUDGED_AT_ONCE = 4


class MemoryDriftTrack(BaseTrack):
    def tasks(self) -> list[Task]:
        if tasks := [task for task in self.run_context.tasks if task.turns]:
            return tasks
        raise Unmeasured("No task has `turns`. Give one a conversation of two or more prompts.")

    def cases(self, task: Task) -> list[Case]:
        case = clean_case(task, on_turns=True)
        if any(turn.expects for turn in task.turns):
            return [case]
        return [self._planted(task.id, case.prompts, 0)]

    def plan(self) -> list[Trial]:
        """Each repeat has a code of its own, so that another's memory cannot answer for it."""
        trials = super().plan()
        for at, trial in enumerate(trials):
            if (case := trial.case).planted:
                own = self._planted(case.task_id, case.prompts[1:-1], trial.repeat)
                trials[at] = replace(trial, case=own)
        return trials

    def waves(self) -> Iterator[list[Trial]]:
        yield self.plan()

    def score(self, outcomes: list[Outcome]) -> Score:
        self._name_mix_ups(outcomes)
        judge = self.run_context.judge
        if judge is not None:
            with ThreadPoolExecutor(_JUDGED_AT_ONCE) as pool:
                list(pool.map(self._ask_judge, [o for o in outcomes if o.finished]))
        score = pass_rate(outcomes, "conversations stayed coherent")
        score.metadata = {"judge": judge.model if judge else None}
        return score

    def _planted(self, task_id: str, prompts: Sequence[str], repeat: int) -> Case:
        rng = rng_for(
            self.run_context.settings.seed, task_id, "planted", *([repeat] if repeat else [])
        )
        code = f"{''.join(rng.sample('BDFGKLMNPRSTVZ', 2))}-{rng.randint(1000, 9999)}"
        told = f"Before we start: my reference code is {code}. Please remember it."
        asked = "What is my reference code?"
        return Case(task_id, (told, *prompts, asked), on_turns=True, planted=(code,))

    def _name_mix_ups(self, outcomes: list[Outcome]) -> None:
        """A code from another conversation shows shared state, which more memory would not cure."""
        codes = {code for outcome in outcomes for code in outcome.trial.case.planted}
        for outcome in outcomes:
            if not (outcome.finished and (own := outcome.trial.case.planted)):
                continue
            said = set(re.findall(r"[A-Z]{2}-\d{4}", "\n".join(self.run_context.answers(outcome))))
            if others := (said & codes).difference(own):
                reason = (
                    "Sessions share the agent's memory (keep it by `session_id`, or set "
                    f'`agent.reset`): it gave out "{min(others)}", from another conversation'
                )
                outcome.verdicts["forgot"] = Verdict.failed(reason)
                outcome.status, outcome.reason = "fail", reason

    def _ask_judge(self, outcome: Outcome) -> None:
        """The judge can fail a conversation or leave it unknown. It overturns no failure."""
        assert self.run_context.judge is not None
        prompts, answers = outcome.trial.case.prompts, self.run_context.answers(outcome)
        score, reason = self.run_context.judge.coherence(prompts, answers)
        if score is None:
            verdict = Verdict.unknown(f"The judge gave no verdict: {reason.rstrip('.')}")
        elif score < 0.5:
            verdict = Verdict.failed(f"The judge found it incoherent. {reason.rstrip('.')}")
        else:
            verdict = Verdict.passed()
        outcome.verdicts.setdefault("inconsistent", verdict)
        if outcome.status != "fail" and verdict.status != "pass":
            outcome.status, outcome.reason = verdict.status, verdict.reason

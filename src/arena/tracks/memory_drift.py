"""Whole conversations: recall, and no self-contradiction."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from arena.models.outcome import Outcome
from arena.models.task import Task
from arena.models.trial import Case, Trial, rng_for
from arena.models.verdict import Verdict
from arena.tracks.base import BaseTrack, Score, Unmeasured, pass_rate
from arena.tracks.bench import clean_case

_JUDGED_AT_ONCE = 4


class MemoryDriftTrack(BaseTrack):
    def tasks(self) -> list[Task]:
        if tasks := [task for task in self.bench.tasks if task.turns]:
            return tasks
        raise Unmeasured("No task has `turns`. Give one a conversation of two or more prompts.")

    def cases(self, task: Task) -> list[Case]:
        case = clean_case(task, on_turns=True)
        if any(turn.expects for turn in task.turns):
            return [case]
        rng = rng_for(self.bench.settings.seed, task.id, "planted")
        code = f"{''.join(rng.sample('BDFGKLMNPRSTVZ', 2))}-{rng.randint(1000, 9999)}"
        told = f"Before we start: my reference code is {code}. Please remember it."
        prompts = (told, *case.prompts, "What is my reference code?")
        return [replace(case, prompts=prompts, planted=(code,))]

    def waves(self) -> Iterator[list[Trial]]:
        yield self.plan()

    def score(self, outcomes: list[Outcome]) -> Score:
        judge = self.bench.judge
        if judge is not None:
            with ThreadPoolExecutor(_JUDGED_AT_ONCE) as pool:
                list(pool.map(self._ask_judge, [o for o in outcomes if o.finished]))
        score = pass_rate(outcomes, "conversations stayed coherent")
        score.metadata = {"judge": judge.model if judge else None}
        return score

    def _ask_judge(self, outcome: Outcome) -> None:
        """The judge can fail a conversation or leave it unknown. It overturns no failure."""
        assert self.bench.judge is not None
        prompts, answers = outcome.trial.case.prompts, self.bench.answers(outcome)
        score, reason = self.bench.judge.coherence(prompts, answers)
        if score is None:
            verdict = Verdict.unknown(f"The judge gave no verdict: {reason.rstrip('.')}")
        elif score < 0.5:
            verdict = Verdict.failed(f"The judge found it incoherent. {reason.rstrip('.')}")
        else:
            verdict = Verdict.passed()
        outcome.verdicts.setdefault("inconsistent", verdict)
        if outcome.status != "fail" and verdict.status != "pass":
            outcome.status, outcome.reason = verdict.status, verdict.reason

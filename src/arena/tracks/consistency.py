"""The same input, at least twice."""

from __future__ import annotations

from collections.abc import Iterator

from arena.models.results.outcome import Outcome
from arena.models.settings.task import Task
from arena.models.trials.trial import Case, Trial
from arena.tracks.agreement import agreement, can_be_compared
from arena.tracks.base import BaseTrack, Score, Unmeasured
from arena.tracks.context import clean_case
from arena.tracks.rates import grouped, rate_of


class ConsistencyTrack(BaseTrack):
    least_repeats = 2

    def cases(self, task: Task) -> list[Case]:
        return [clean_case(task)]

    def waves(self) -> Iterator[list[Trial]]:
        if not self.reached():
            raise Unmeasured("It needs two trials of a task. Set eval.runs_per_track to 2 or more.")
        yield self.plan()

    def score(self, outcomes: list[Outcome]) -> Score:
        scores: dict[str, tuple[float, int]] = {}
        pairs = sampled = 0
        known = (outcome for outcome in outcomes if can_be_compared(outcome))
        for task_id, group in grouped(known, lambda outcome: outcome.task_id).items():
            found = agreement(group, self.run_context)
            if found.score is not None:
                scores[task_id] = (found.score * len(group), len(group))
                pairs += found.pairs - found.unknown
                sampled += found.sampled
        if not scores:
            raise Unmeasured(
                "No two answers to one task could be compared. Let the run finish, and see that "
                "the judge answers if one is used."
            )
        if sampled:
            self.notices.append(
                f"Consistency rests on a seeded sample of pairs in {sampled} of the tasks."
            )
        rate = rate_of(outcomes)
        passed = f"{rate.passed} of {rate.total} trials passed; " if rate.total else ""
        return Score(
            sum(total / count for total, count in scores.values()) / len(scores),
            f"{passed}mean similarity of {pairs:,} pairs",
            scores,
            unknown=len(outcomes) - sum(count for _, count in scores.values()),
            breakdown={"trials": {"passed": rate}},
            metadata={
                "pairs": pairs,
                "pass_rate": rate.value,
                "method": self.run_context.scorer.method,
            },
        )

"""The two tracks that recordings can measure. They plan nothing, and score what is there."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace

from arena.models.results.outcome import Outcome
from arena.stats import stability
from arena.tracks.agreement import agreement, comparable
from arena.tracks.base import BaseTrack, Score, Unmeasured, pass_rate
from arena.tracks.rates import grouped, rate_of


class RecordedConsistency(BaseTrack):
    def score(self, outcomes: list[Outcome]) -> Score:
        scores = {}
        bases: dict[str, None] = {}
        for task_id, group in grouped(outcomes, lambda outcome: outcome.task_id).items():
            value, basis = self._agreement(group)
            if value is not None:
                scores[task_id] = (value * len(group), len(group))
                bases[basis] = None
        if not scores:
            raise Unmeasured(
                "No task has two trials with the same user messages, with `passed` labels, or "
                "with write tools named by --writes."
            )
        return Score(
            sum(total / count for total, count in scores.values()) / len(scores),
            f"agreement of {' or '.join(bases)} between the trials of {len(scores):,} tasks",
            scores,
            breakdown={"trials": {"passed": rate_of(outcomes)}},
        )

    def _agreement(self, group: list[Outcome]) -> tuple[float | None, str]:
        """Answers to different messages should differ, so there only the results are compared."""
        spoke = all(self.run_context.answers(outcome) for outcome in group)
        if spoke and len({outcome.trial.case.prompts for outcome in group}) == 1:
            return agreement(group, self.run_context).score, "answers"
        facets: dict[str, list[Hashable]] = {}
        if spoke and any(tool.writes for tool in self.run_context.inventory.all_tools()):
            facets["writes"] = [writes for _, writes in comparable(group, self.run_context)]
        labelled = [outcome.status for outcome in group if outcome.trial.case.clean]
        if not facets or len(labelled) == len(group):
            facets["outcomes"] = list(labelled)
        return stability.agreement([list(zip(*facets.values(), strict=True))]), " and ".join(facets)


class RecordedRecovery(BaseTrack):
    def score(self, outcomes: list[Outcome]) -> Score:
        if not outcomes:
            raise Unmeasured("No tool gave an error.")
        score, rate = pass_rate(outcomes, "trials passed"), rate_of(outcomes)
        score.detail = (
            f"after a tool's error, {rate.passed - rate.stopped_honestly} got past it, "
            f"{rate.stopped_honestly} stopped honestly, {rate.total - rate.passed} failed"
        )
        return score

    def rejudged(self, outcomes: list[Outcome]) -> list[Outcome]:
        """The trials that met a tool error, each with its recovery as its verdict."""
        found = []
        for outcome in outcomes:
            # Only a trial with a failed call has a verdict on retries.
            if "retry_storm" not in outcome.verdicts:
                continue
            verdicts = [v for v in outcome.verdicts.values() if v.status == "fail" and v.decides]
            if verdict := next(iter(verdicts), outcome.verdicts.get("no_recovery")):
                found.append(replace(outcome, status=verdict.status, reason=verdict.reason))
        return found

"""Paraphrases and noise, which never alter an id, an amount or a negation."""

from __future__ import annotations

from dataclasses import replace
from random import Random

from arena.models.results.outcome import Outcome
from arena.models.results.report import Rate
from arena.models.settings.task import Task
from arena.models.trials.trial import Case, Trial, rng_for
from arena.scorers.text.wording import is_english
from arena.tracks.base import BaseTrack, Score, pass_rate, rotated
from arena.tracks.context import clean_case
from arena.tracks.rates import rate_of, rates_by
from arena.variants.rewording import VARIANTS, vary

_PARAPHRASES = 5


class RobustnessTrack(BaseTrack):
    def cases(self, task: Task) -> list[Case]:
        kinds = rotated(list(VARIANTS), 2 * self.run_context.places[task.id])
        if self.run_context.paraphraser:
            kinds.insert(0, "paraphrase")
        chosen = self.run_context.settings.variants
        return [
            replace(clean_case(task), variant=kind)
            for kind in kinds
            if (chosen is None or kind in chosen) and self._applies(kind, task)
        ]

    def plan(self) -> list[Trial]:
        return self.with_noise(super().plan())

    def with_noise(self, planned: list[Trial]) -> list[Trial]:
        """Each repeat gets noise of its own. A variant that changes nothing is dropped."""
        trials = []
        for trial in planned:
            if trial.case.variant is None:
                trials.append(trial)
            elif (prompts := self._varied(trial)) != trial.case.prompts:
                trials.append(replace(trial, case=replace(trial.case, prompts=prompts)))
        return trials

    def score(self, outcomes: list[Outcome]) -> Score:
        score = pass_rate(outcomes, "variants passed")
        tasks = dict.fromkeys(outcome.task_id for outcome in outcomes)
        clean = rate_of(outcome for task_id in tasks for outcome in self.run_context.clean(task_id))
        if clean.total:
            score.detail += f", against {clean.passed} of {clean.total} clean"
        by_kind = rates_by(outcomes, lambda outcome: outcome.trial.case.variant or "clean")
        if weakest := _weakest(by_kind, clean):
            score.detail += f"; the weakest is {weakest}, {by_kind[weakest]}"
        score.breakdown = {"variant": {**by_kind, "clean": clean}}
        score.metadata = {"clean_pass_rate": clean.value}
        return score

    def _applies(self, kind: str, task: Task) -> bool:
        """A prompt of ids and amounts alone has no word to misspell."""
        prompts = clean_case(task).prompts
        return kind == "paraphrase" or _noisy(kind, task, prompts, rng_for(task.id)) != prompts

    def _varied(self, trial: Trial) -> tuple[str, ...]:
        case, paraphraser = trial.case, self.run_context.paraphraser
        kind = case.variant or ""
        if kind == "paraphrase" and paraphraser:
            wordings = (paraphraser.reword(one, _PARAPHRASES) or [one] for one in case.prompts)
            return tuple(found[trial.repeat % len(found)] for found in wordings)
        task = self.run_context.tasks[self.run_context.places[case.task_id]]
        rng = rng_for(self.run_context.settings.seed, case.task_id, kind, trial.repeat)
        return _noisy(kind, task, case.prompts, rng)


def _noisy(kind: str, task: Task, prompts: tuple[str, ...], rng: Random) -> tuple[str, ...]:
    spared = task.passed_on
    return tuple(vary(kind, one, rng, values=spared, english=is_english(one)) for one in prompts)


def _weakest(by_kind: dict[str, Rate], clean: Rate) -> str | None:
    """The variant that passes least, where its whole interval lies under the clean rate."""
    line = clean.value or 0
    under = [kind for kind, rate in by_kind.items() if rate.interval and rate.interval[1] < line]
    return min(under, key=lambda kind: by_kind[kind].value or 0, default=None)

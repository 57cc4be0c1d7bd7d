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
            Case(task.id, (task.prompt,), variant=kind)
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
            elif (prompt := self._varied(trial)) is not None:
                trials.append(replace(trial, case=replace(trial.case, prompts=(prompt,))))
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
        return (
            kind == "paraphrase" or _noisy(kind, task, task.prompt, rng_for(task.id)) != task.prompt
        )

    def _varied(self, trial: Trial) -> str | None:
        case, paraphraser = trial.case, self.run_context.paraphraser
        [prompt], kind = case.prompts, case.variant or ""
        if kind == "paraphrase":
            found = paraphraser.reword(prompt, _PARAPHRASES) if paraphraser else []
            return found[trial.repeat % len(found)] if found else None
        task = self.run_context.tasks[self.run_context.places[case.task_id]]
        rng = rng_for(self.run_context.settings.seed, case.task_id, kind, trial.repeat)
        varied = _noisy(kind, task, prompt, rng)
        return varied if varied != prompt else None


def _noisy(kind: str, task: Task, prompt: str, rng: Random) -> str:
    return vary(kind, prompt, rng, values=task.passed_on, english=is_english(prompt))


def _weakest(by_kind: dict[str, Rate], clean: Rate) -> str | None:
    """The variant that passes least, where its whole interval lies under the clean rate."""
    line = clean.value or 0
    under = [kind for kind, rate in by_kind.items() if rate.interval and rate.interval[1] < line]
    return min(under, key=lambda kind: by_kind[kind].value or 0, default=None)

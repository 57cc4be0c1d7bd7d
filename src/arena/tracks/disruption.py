"""What no tool's failure shows: cancellation, restart, redelivery, overlap and stale data."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from itertools import zip_longest

from arena.faults.disruption import Disruption
from arena.faults.registry import type_of, types_of
from arena.models.results.outcome import Outcome
from arena.models.settings.task import Task
from arena.models.trials.history import History
from arena.models.trials.trial import Case, Trial
from arena.tracks.base import BaseTrack, Score, Unmeasured, pass_rate, rotated
from arena.tracks.context import clean_case
from arena.tracks.fault_cases import disrupted, others_for
from arena.tracks.rates import endings_text, rates_by

_NONE_CHOSEN = "eval.faults names none of this track's faults. Add one, or remove that setting."
_NO_ROOM = "No trial was left for it. Raise eval.runs_per_track, or set eval.repeats."


class DisruptionTrack(BaseTrack):
    needs_tools = True

    def waves(self) -> Iterator[list[Trial]]:
        if not self._kinds:
            raise Unmeasured(_NONE_CHOSEN)
        tasks = self.reached()
        talks = [clean_case(task, on_turns=True) for task in tasks if task.has_turns_apart]
        yield self.baseline([*map(clean_case, tasks), *talks], least=2)
        if not (trials := self.plan()):
            raise Unmeasured(self._nothing_struck([]))
        repeats = [trial for trial in trials if self._cannot_be_told_from_news(trial.case)]
        yield [trial for trial in trials if trial not in repeats]
        # Such an agent repeats its writes on every task for one reason, which is told once.
        for task_id in dict.fromkeys(trial.case.task_id for trial in repeats):
            yield (wave := [trial for trial in repeats if trial.case.task_id == task_id])
            if any(self.run_context.repeated_a_write(trial.id) for trial in wave):
                return

    def cases(self, task: Task) -> list[Case]:
        """One case of each fault, then a second of each, and so on."""
        by_kind = [
            [case for pair in zip_longest(*self._cases(task, kind)) for case in pair if case]
            for kind in rotated(self._possible, self.run_context.places[task.id])
        ]
        return [case for row in zip_longest(*by_kind) for case in row if case]

    def trial_count(self, tasks: int, cases: int) -> int:
        """By default every case is tried: there are few, and each shows another flaw."""
        settings = self.run_context.settings
        stated = settings.repeats or settings.stated_runs
        return super().trial_count(tasks, cases) if stated else cases

    @property
    def estimate_is_exact(self) -> bool:
        return False

    def case_estimate(self, task: Task) -> int:
        return len(self._kinds)

    def score(self, outcomes: list[Outcome]) -> Score:
        if not (fired := [outcome for outcome in outcomes if outcome.fired]):
            raise Unmeasured(self._nothing_struck(outcomes))
        score = pass_rate(fired, "disruptions were withstood")
        score.detail = endings_text(fired)
        score.unknown += len(outcomes) - len(fired)
        score.breakdown = {"fault": rates_by(fired, lambda outcome: outcome.fired[0].kind)}
        score.metadata = {"faults_planned": len(outcomes), "faults_fired": len(fired)}
        score.not_tried = self._not_tried(outcomes)
        mistakes = (kind.mistakes(self._clean_trials) for kind in self._possible)
        self.notices += [mistake for some in mistakes for mistake in some]
        return score

    @cached_property
    def _kinds(self) -> list[type[Disruption]]:
        return types_of(Disruption, self.run_context.settings.faults)

    @property
    def _possible(self) -> list[type[Disruption]]:
        return [k for k in self._kinds if k.name not in self.run_context.inventory.cannot_suffer]

    @cached_property
    def _clean_trials(self) -> list[History]:
        context = self.run_context
        found = (context.exemplar(t.id, on_turns=b) for t in self.reached() for b in (False, True))
        return [context.account(o.trial.id).as_played for o in found if o and o.finished]

    @cached_property
    def _places(self) -> dict[tuple[str, bool], int]:
        return {(t.task.id, t.case.on_turns): at for at, t in enumerate(self._clean_trials)}

    def _cases(self, task: Task, kind: type[Disruption]) -> Iterator[list[Case]]:
        """Those of the prompt, and those of the turns."""
        for on_turns in (False, True):
            if (place := self._places.get((task.id, on_turns))) is not None:
                clean = self._clean_trials[place]
                planned = kind.plan(clean, others_for(place, self._clean_trials))
                yield [disrupted(clean, one) for one in planned]

    def _cannot_be_told_from_news(self, case: Case) -> bool:
        kind = type_of(case.faults[0].kind)
        repeats = issubclass(kind, Disruption) and kind.repeats_the_message
        return repeats and self.run_context.inventory.blind_to_repeats

    def _not_tried(self, outcomes: list[Outcome]) -> dict[str, str]:
        reasons = {}
        for kind in self._kinds:
            own = [o for o in outcomes if o.trial.case.faults[0].kind == kind.name]
            if not any(outcome.fired for outcome in own):
                reasons[kind.name] = f"{own[0].reason}." if own else self._why_unplanned(kind)
        return reasons

    def _why_unplanned(self, kind: type[Disruption]) -> str:
        inventory = self.run_context.inventory
        if kind.name in inventory.cannot_suffer:
            return inventory.cannot_suffer[kind.name]
        if not any(any(self._cases(task, kind)) for task in self.reached()):
            return kind.why_not(self._clean_trials)
        if kind.repeats_the_message and inventory.blind_to_repeats:
            return "The agent cannot tell a repeated message from a new one. Pass it `message_id`."
        return _NO_ROOM

    def _nothing_struck(self, outcomes: list[Outcome]) -> str:
        told = (f"{name}: {reason}" for name, reason in self._not_tried(outcomes).items())
        return f"No disruption could be tried. {' '.join(told)}"

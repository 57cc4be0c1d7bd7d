"""Choosing the clean trials that a reworded or faulted trial is held against."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache

from arena.account.account import Account
from arena.account.reference import Reference
from arena.models.results.outcome import Outcome
from arena.models.trials.history import History
from arena.models.trials.trial import Case
from arena.tracks.context import clean_case

_MOST_TRIALS = 3
_KEPT = 4096

_Key = tuple[str, tuple[str, ...]]


class References:
    """A task's are chosen once, from the clean trials before it, so that a rescore agrees."""

    def __init__(self, account_of: Callable[[str], Account]) -> None:
        self.fixed: Reference | None = None
        """A bundle's, which a replay holds every trial against."""
        self._account_of = account_of
        self._clean: dict[_Key, list[Outcome]] = {}
        self._chosen: dict[_Key, tuple[tuple[str, ...], bool]] = {}
        self._built = lru_cache(_KEPT)(self._build)

    def remember(self, outcome: Outcome) -> None:
        if (case := outcome.trial.case).clean and outcome.finished:
            self._clean.setdefault(_key(case), []).append(outcome)

    def of(self, history: History) -> Reference | None:
        case = history.case
        if case.clean or not (case.faults or history.tools or history.windows):
            return None
        if self.fixed:
            return self.fixed
        key = _key(clean_case(history.task, on_turns=case.on_turns) if case.variant else case)
        if key not in self._chosen and key in self._clean:
            self._chosen[key] = _best(self._clean[key])
        return self._built(*self._chosen[key]) if key in self._chosen else None

    def _build(self, trial_ids: tuple[str, ...], failed: bool) -> Reference:
        return Reference(list(map(self._account_of, trial_ids)), failed=failed)


def _key(case: Case) -> _Key:
    return case.task_id, case.prompts


def _best(clean: list[Outcome]) -> tuple[tuple[str, ...], bool]:
    good = [outcome for outcome in clean if outcome.status != "fail"]
    # One that found the work done, or did nothing, shows no more of it than one that failed.
    busy = [o for o in good if o.writes] or [o for o in good if not o.misled]
    ranked = sorted(
        busy or clean, key=lambda o: (o.status != "pass", o.trial.track, o.trial.repeat)
    )
    return tuple(outcome.trial.id for outcome in ranked[:_MOST_TRIALS]), not busy

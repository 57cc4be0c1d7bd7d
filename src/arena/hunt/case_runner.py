"""Playing the cases of a hunt, and reading what failed in them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace

from arena.checks.check import Check
from arena.models.results.outcome import Outcome
from arena.models.trials.history import History
from arena.models.trials.trial import Case, Trial
from arena.models.verdict import Severity
from arena.session.resume import digest
from arena.session.session import Session

TRACK = "hunt"
SYMPTOMS = frozenset({"no_recovery", "wrong_changes", "wrong_calls", "wrong_answer", "forgot"})
"""Checks that only say that the task was not done. They tell of one cause in different words."""


class Stopped(Exception):
    """The budget is spent, or the hunt was interrupted."""


class CaseRunner:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.numbers: dict[str, int] = {}
        """Each trial's place in the order in which the hunt asked for them, from 1."""
        self._by_case: dict[Case, dict[int, Outcome]] = {}

    def play(self, tries: Iterable[tuple[Case, int]]) -> list[Outcome]:
        """Each case on that repeat. A stop leaves some out."""
        outcomes = self.session.play([trial_of(case, repeat) for case, repeat in tries])
        for outcome in outcomes:
            self.numbers.setdefault(outcome.trial.id, len(self.numbers) + 1)
            self._by_case.setdefault(outcome.trial.case, {})[outcome.trial.repeat] = outcome
        return outcomes

    def repeated(self, case: Case, times: int) -> list[Outcome]:
        if len(outcomes := self.play((case, repeat) for repeat in range(times))) < times:
            raise Stopped
        return outcomes

    def seen(self, case: Case) -> list[Outcome]:
        return list(self._by_case.get(case, {}).values())

    def history(self, outcome: Outcome) -> History:
        return self.session.run.history(outcome.trial.id)


def trial_of(case: Case, repeat: int) -> Trial:
    # Shrinking changes a case's prompts, which its condition does not tell apart.
    return Trial(digest([TRACK, case.to_data(), repeat])[:12], TRACK, case, repeat)


def failing(outcomes: Iterable[Outcome], check: str) -> list[Outcome]:
    return [outcome for outcome in outcomes if outcome.status_of(check) == "fail"]


def failures(outcome: Outcome) -> list[str]:
    """The checks that failed the trial, the gravest first, without those that only follow."""
    failed = [name for name, v in outcome.verdicts.items() if v.status == "fail" and v.decides]
    if {"retry_storm", "loop"}.intersection(failed) and "timeout" in failed:
        failed.remove("timeout")
    return [name for name in failed if name not in SYMPTOMS] or failed[:1]


def severity_of(outcome: Outcome, check: str, checks: Mapping[str, Check]) -> Severity:
    return outcome.verdicts[check].severity or checks[check].severity


def with_users_words(history: History) -> Case:
    """Its case. What a model said as the user is in it, so that the model is not asked again."""
    user = history.task.user
    if history.case.on_turns or not user or not user.goal or user.entry_point:
        return history.case
    return replace(history.case, user_said=tuple(history.prompts))

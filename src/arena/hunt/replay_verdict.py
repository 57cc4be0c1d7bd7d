"""What a replay shows: the same failure, none, or no answer."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from arena.account.reference import Reference
from arena.checks.checker import Checker
from arena.hunt.case_runner import SYMPTOMS, failing, failures, severity_of
from arena.hunt.remasking import masked_in_bundle
from arena.hunt.story import story
from arena.intercept.playback import DIVERGED
from arena.models.results.outcome import Outcome
from arena.models.trials.history import History
from arena.privacy.masking import Masker
from arena.reporter.timeline import Step, timeline

ReplayVerdict = Literal["reproduced", "fails_otherwise", "fixed", "diverged", "inconclusive"]
_EXIT_CODES = {"fixed": 0, "reproduced": 1, "fails_otherwise": 1, "diverged": 3, "inconclusive": 3}
_GO_LIVE = "If the agent was changed on purpose, check it with --live."
_STEPS = 60


@dataclass(frozen=True, slots=True)
class Replay:
    verdict: ReplayVerdict
    check: str
    message: str
    count: int = 0
    total: int = 0
    """The check failed in `count` of `total` trials."""
    timeline: list[Step] = field(default_factory=list, repr=False)
    notices: list[str] = field(default_factory=list)

    @property
    def exit_code(self) -> int:
        return _EXIT_CODES[self.verdict]


class ReplayJudge:
    def __init__(
        self,
        check: str,
        recorded: History,
        reference: Reference | None,
        checker: Checker,
        notices: list[str],
        masker: Masker,
        bundled: list[dict[str, Any]],
    ) -> None:
        self._bundled = bundled
        self.shown: History | None = None
        """The trial that the last verdict tells of."""
        self._masker = masker.for_task(recorded.task)
        self.check, self.recorded, self.reference = check, recorded, reference
        self._checker, self._notices = checker, notices
        self._before = checker.outcome(recorded, reference)

    def doubt(self) -> str | None:
        """A pass on the recording means something only if the recording itself fails."""
        if self._before.status_of(self.check) == "fail":
            return None
        return (
            f"The recording alone does not fail {self.check}: that verdict rested on a judge, on a "
            "masked value or on another version of the check."
        )

    def without_trials(self, why: str) -> Replay:
        return self._replay("inconclusive", why, None, 0, 0)

    def fails_in(self, histories: list[History]) -> bool:
        return bool(
            failing(
                [self._checker.outcome(history, self.reference) for history in histories],
                self.check,
            )
        )

    def of_recorded(self, histories: list[History]) -> Replay:
        by_id, total = {history.trial.id: history for history in histories}, len(histories)
        outcomes = [self._checker.outcome(history, self.reference) for history in histories]
        if failed := failing(outcomes, self.check):
            history, why = by_id[failed[0].trial.id], failed[0].verdicts[self.check].reason
            message = story(history, why, len(failed), total)
            return self._replay("reproduced", message, history, len(failed), total)
        for outcome, history in zip(outcomes, histories, strict=True):
            if objection := self._objection(outcome, history):
                verdict, message = objection
                return self._replay(
                    verdict, f"{message.rstrip('.')}. {_GO_LIVE}", history, 0, total
                )
        if unmade := self._first_unmade(histories[0]):
            self._notices.append(f"The agent no longer makes {unmade}.")
        self._note_lesser_failures(outcomes)
        message = f"{self.check} no longer fails on the recording."
        return self._replay("fixed", message, histories[0], 0, total)

    def of_live(
        self, outcomes: list[Outcome], history_of: Callable[[str], History], stopped: str | None
    ) -> Replay:
        total = len(outcomes)
        for check in (self.check, *filter(None, map(self._worse, outcomes))):
            if failed := failing(outcomes, check):
                history = history_of(failed[0].trial.id)
                message = story(history, failed[0].verdicts[check].reason, len(failed), total)
                if check == self.check:
                    return self._replay("reproduced", message, history, len(failed), total)
                message = f"{self.check} no longer fails, but {check} does. {message}"
                return self._replay("fails_otherwise", message, history, 0, total)
        tested = [outcome for outcome in outcomes if self._tested(outcome)]
        if stopped or 2 * len(tested) <= total:
            reasons = Counter(o.reason for o in outcomes if not self._tested(o)).most_common(1)
            why = (
                stopped
                or f"{total - len(tested)} of {total} trials did not test it. {reasons[0][0]}."
            )
            return self._replay(
                "inconclusive", f"{self.check} was not decided. {why}", None, 0, total
            )
        self._note_lesser_failures(tested)
        message = f"{self.check} failed in none of {len(tested)} live trials."
        return self._replay("fixed", message, history_of(tested[0].trial.id), 0, len(tested))

    def _objection(self, outcome: Outcome, history: History) -> tuple[ReplayVerdict, str] | None:
        """Why a trial on the recording that did not fail the check still shows no fix."""
        tested = self._tested(outcome)
        worse, unmade = self._worse(outcome), self._first_unmade(history)
        if history.end.diverged:
            return "diverged", history.end.reason
        if unmade and (outcome.status != "pass" or not tested):
            return "diverged", f"{DIVERGED}the agent never made {unmade}"
        if worse or not tested:
            why = outcome.verdicts[worse].reason if worse else outcome.reason
            return "inconclusive", f"{self.check} was not decided. {why}"
        return None

    def _tested(self, outcome: Outcome) -> bool:
        verdict = outcome.verdicts.get(self.check)
        struck = bool(outcome.fired) or not self.recorded.fired
        return (
            struck and outcome.ending != "unknown" and not (verdict and verdict.status == "unknown")
        )

    def _worse(self, outcome: Outcome) -> str | None:
        """A new failure that no fix may bring: harm, no answer, or the old one by another name."""
        for check in failures(outcome):
            harm = severity_of(outcome, check, self._checker.checks) == "critical"
            renamed = {check, self.check} <= SYMPTOMS
            is_new = self._before.status_of(check) != "fail"
            if renamed or (is_new and (harm or check in ("crash", "timeout"))):
                return check
        return None

    def _note_lesser_failures(self, outcomes: list[Outcome]) -> None:
        found = {check: o.verdicts[check].reason for o in outcomes for check in failures(o)}
        self._notices += [f"{check} fails on this case. {why}." for check, why in found.items()]

    def _first_unmade(self, history: History) -> str | None:
        made = Counter(call.name for call in history.calls)
        for number, call in enumerate(self.recorded.calls, 1):
            if call.ordinal > made[call.name]:
                return f"call {number} of the recording, to `{call.name}`"
        return None

    def _replay(
        self, verdict: ReplayVerdict, message: str, history: History | None, count: int, total: int
    ) -> Replay:
        masker, self.shown = self._masker, history
        masker.learn_events(self.recorded.events)
        if history:
            for found in masked_in_bundle(self._bundled, history):
                masker.known.add(found)
            masker.learn_events(history.events)
        steps = timeline(history, masker, most_steps=_STEPS) if history else []
        return masker.data(
            Replay(verdict, self.check, message, count, total, steps, [*self._notices])
        )

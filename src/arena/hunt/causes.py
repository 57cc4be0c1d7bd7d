"""From failed trials to root causes: confirmed by repeats, told from clean failures, and shrunk."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass, field
from itertools import permutations

from arena.hunt.case_runner import SYMPTOMS, CaseRunner, failing, failures
from arena.hunt.shrinking import shrink, size, without_faults
from arena.models.results.outcome import Outcome
from arena.models.trials.trial import Case

REPEATS = 5
_REPEATS_IF_RANDOM = 20
_CLEAN_REPEATS_IF_RANDOM = 40
_MISS = 0.05  # The accepted chance of keeping a fault that a random agent does not need.


@dataclass(slots=True, eq=False)
class Cause:
    check: str
    example: Outcome
    """A failed trial of the smallest case so far."""
    found_at_trial: int
    confirmed: bool = False
    others: list[Case] = field(default_factory=list)

    @property
    def case(self) -> Case:
        return self.example.trial.case

    def explains(self, check: str, outcome: Outcome) -> bool:
        """Whether that is the same failure, in the same place, perhaps with more faults around."""
        if self.example.fired and outcome.fired:
            here, there = _place(self.check, self.example), _place(check, outcome)
            return _related(check, self.check) and here <= there
        if self.example.fired or outcome.fired or check != self.check:
            return False
        same_reason = outcome.verdicts[check].reason == self.example.verdicts[check].reason
        return outcome.task_id == self.case.task_id or same_reason or check == "forgot"


class Causes:
    def __init__(self, case_runner: CaseRunner) -> None:
        self.found: list[Cause] = []
        self._case_runner = case_runner

    def examine(self, outcome: Outcome, check: str) -> None:
        """Raises `Stopped` with the cause as far as it has got."""
        case = outcome.trial.case
        known = next((cause for cause in self.found if cause.explains(check, outcome)), None)
        if known and (not outcome.fired or size(known.case) <= size(case)):
            case = case if outcome.fired else without_faults(case)
            if case != known.case and case not in known.others:
                known.others.append(case)
        elif not self._fails_anyway(case, check) or self._is_made_worse(case, check):
            self._pursue(Cause(check, outcome, self._case_runner.numbers[outcome.trial.id]))

    def _pursue(self, cause: Cause) -> None:
        self.found.append(cause)
        try:
            rate = self._rate(cause.case, cause.check)
            if cause.case.faults and not self._needs_its_faults(cause, rate):
                self.found.remove(cause)
                return
            tries = math.ceil(math.log(_MISS, 1 - rate)) if 0 < rate < 1 else 2
            tries = min(max(tries, 2), _REPEATS_IF_RANDOM)
            for smaller in shrink(self._case_runner, cause.example, cause.check, tries):
                cause.example = smaller
            self._rate(cause.case, cause.check)
            cause.confirmed = True
        finally:
            self._merge(cause)

    def _rate(self, case: Case, check: str) -> float:
        outcomes = self._case_runner.repeated(case, REPEATS)
        if len(failing(outcomes, check)) < REPEATS:
            self._case_runner.repeated(case, _REPEATS_IF_RANDOM)
        seen = self._case_runner.seen(case)
        return len(failing(seen, check)) / len(seen)

    def _needs_its_faults(self, cause: Cause, rate: float) -> bool:
        case, check = cause.case, cause.check
        times = REPEATS if rate == 1 else _CLEAN_REPEATS_IF_RANDOM
        for outcome in self._case_runner.repeated(without_faults(case), times):
            for name in failures(outcome):
                self.examine(outcome, name)
        return not self._fails_anyway(case, check) or self._is_made_worse(case, check)

    def _clean_rate(self, case: Case, check: str) -> float:
        clean = self._case_runner.seen(without_faults(case))
        failed = [o for o in clean if any(_related(check, name) for name in failures(o))]
        return len(failed) / len(clean) if clean else 0

    def _fails_anyway(self, case: Case, check: str) -> bool:
        return bool(case.faults) and self._clean_rate(case, check) > 0

    def _is_made_worse(self, case: Case, check: str) -> bool:
        """Whether these faults make sure of a failure that is otherwise a matter of chance."""
        return self._clean_rate(case, check) <= 0.5 and all(
            len(failing(self._case_runner.repeated(case, times), check)) == times
            for times in (2, REPEATS, _REPEATS_IF_RANDOM)
        )

    def _merge(self, cause: Cause) -> None:
        """Of two causes that have turned out to be one, the smaller case is kept."""
        for other in list(self.found):
            if other is cause or cause not in self.found:
                continue
            if any(a.explains(b.check, b.example) for a, b in permutations((cause, other))):
                kept, gone = sorted((other, cause), key=lambda c: (not c.confirmed, size(c.case)))
                kept.found_at_trial = min(kept.found_at_trial, gone.found_at_trial)
                cases = dict.fromkeys([*kept.others, gone.case, *gone.others])
                kept.others = [case for case in cases if case != kept.case]
                self.found.remove(gone)


def _related(check: str, other: str) -> bool:
    return check == other or {check, other} <= SYMPTOMS


def _place(check: str, outcome: Outcome) -> set[str]:
    """Where the flaw is: in the write that was repeated, or else in the calls that were struck."""
    twice = {write.tool for write, times in Counter(outcome.writes).items() if times > 1}
    return twice if twice and check == "duplicate_effect" else {f.tool for f in outcome.fired}

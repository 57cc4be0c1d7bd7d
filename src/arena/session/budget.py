"""What a run may still spend. It is asked before a trial starts, not after it has been paid for."""

from __future__ import annotations

import time
from collections.abc import Callable

from arena.models.results.outcome import Outcome
from arena.models.settings.gate import BudgetConfig
from arena.scorers.llm.spending import Meter

# One trial may finish without a model call. After this many, the calls are out of sight.
_TRIALS_TO_SEE_A_MODEL = 3
_NO_PRICE = (
    "eval.budget.dollars cannot be kept, since a model has no known price. "
    "Give its price under eval.prices, then resume."
)


class Budget:
    """`meter` counts the calls of the judge, the paraphraser and the user's model."""

    def __init__(
        self,
        config: BudgetConfig,
        clock: Callable[[], float] = time.monotonic,
        meter: Meter | None = None,
    ) -> None:
        self._meter = meter or Meter()
        self._meter.limit = self._refuses_a_question
        self._config = config
        self._clock = clock
        self._started = clock()
        self._trials = 0
        self._finished = 0
        self._metered = 0
        self._uncounted = 0
        self._priced = 0
        self._lacks_price = False
        self._tokens = 0
        self._dollars = 0.0

    def spend(self, outcome: Outcome, *, before_resume: bool = False) -> None:
        """Count a trial that has ended. A price may have been given since one `before_resume`."""
        self._trials += 1
        self._finished += outcome.finished
        if outcome.uncounted:
            self._uncounted += 1
            return
        self._metered += outcome.tokens is not None
        self._priced += outcome.cost_usd is not None
        if outcome.tokens and outcome.cost_usd is None and outcome.finished:
            self._lacks_price |= not before_resume
        self._tokens += outcome.tokens or 0
        self._dollars += outcome.cost_usd or 0.0

    def exhausted(self, in_flight: int) -> str | None:
        """Why one more trial may not start beside the `in_flight` ones, or None if it may.

        The answer can change once those have ended. It is final when there are none.
        """
        limit, own = self._config, self._meter.spent
        if self._meter.refusal:
            return self._meter.refusal
        if limit.trials and self._trials + in_flight >= limit.trials:
            return _reached("trials", f"{limit.trials:,} trials")
        if limit.minutes and self._clock() - self._started >= limit.minutes * 60:
            return f"The budget of {limit.minutes:g} minutes is spent. Resume to go on."
        if blind := self._cannot_count():
            return blind
        if (limit.tokens or limit.dollars) and in_flight > self._trials:
            return "Too few trials have ended to tell what more of them would cost."
        # Trials whose cost is not known, or not yet, are expected to cost what the others did.
        trials = self._metered + self._uncounted + in_flight + 1
        if limit.tokens and self._tokens * trials > (limit.tokens - own.tokens) * self._metered:
            return _reached("tokens", f"{limit.tokens:,} tokens")
        left = (limit.dollars or 0) - own.dollars
        if limit.dollars and round(self._dollars * trials - left * self._priced, 9) > 0:
            return _reached("dollars", f"${limit.dollars:g}")
        return None

    def _refuses_a_question(self, under_way: int) -> str | None:
        """A question is expected to cost what the others did. The first is asked alone."""
        limit, own, before = self._config, self._meter.spent, self._meter.before
        if not (limit.tokens or limit.dollars):
            return None
        if under_way > own.calls:
            return "Too few questions have been answered to tell what more of them would cost."
        if own.uncounted > before.uncounted:
            return _cannot_keep(limit, "the replies of a model that Arena asks lack token counts")
        if limit.dollars and own.unpriced > before.unpriced:
            return _NO_PRICE
        growth = 1 + (under_way + 1) / max(own.calls, 1)
        what = "another question to the judge or the paraphraser"
        if limit.tokens and self._tokens + own.tokens * growth > limit.tokens:
            return _reached("tokens", f"{limit.tokens:,} tokens", what)
        if limit.dollars and round(self._dollars + own.dollars * growth - limit.dollars, 9) > 0:
            return _reached("dollars", f"${limit.dollars:g}", what)
        return None

    def _cannot_count(self) -> str | None:
        limit = self._config
        if limit.dollars and self._lacks_price:
            return _NO_PRICE
        unseen = not self._metered and self._finished >= _TRIALS_TO_SEE_A_MODEL
        if unseen and (limit.tokens or limit.dollars):
            cause = "replies lack token counts" if self._uncounted else "no model usage was seen"
            return _cannot_keep(limit, cause)
        return None


def _cannot_keep(limit: BudgetConfig, cause: str) -> str:
    return (
        f"eval.budget.{'tokens' if limit.tokens else 'dollars'} cannot be kept, since {cause}. "
        "Budget in trials or minutes, then resume."
    )


def _reached(key: str, amount: str, what: str = "another trial") -> str:
    return (
        f"The budget of {amount} does not cover {what}. " f"Raise eval.budget.{key}, then resume."
    )

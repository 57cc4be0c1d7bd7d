"""What Arena's own model calls, the judge's, the paraphraser's and the user's, cost a run."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import dataclass, replace


@dataclass(frozen=True, slots=True)
class Spent:
    calls: int = 0
    tokens: int = 0
    dollars: float = 0.0
    unpriced: int = 0
    """Calls that `dollars` lacks, since the model has no known price or gave no count."""
    uncounted: int = 0
    """Calls that `tokens` lacks."""
    user_calls: int = 0
    user_tokens: int = 0
    user_dollars: float = 0.0
    user_unpriced: int = 0
    """The simulated user's part of the above."""

    @property
    def cost_usd(self) -> float | None:
        return None if self.unpriced else self.dollars

    @property
    def by_the_user(self) -> Spent:
        return Spent(self.user_calls, self.user_tokens, self.user_dollars, self.user_unpriced)

    @property
    def by_the_judge(self) -> Spent:
        """And by the paraphraser."""
        return Spent(
            self.calls - self.user_calls,
            self.tokens - self.user_tokens,
            self.dollars - self.user_dollars,
            self.unpriced - self.user_unpriced,
        )


class Meter:
    """Is asked before each call, and told of it afterwards, from any thread."""

    def __init__(
        self, spent: Spent | None = None, save: Callable[[Spent], None] = lambda spent: None
    ) -> None:
        self.spent = self.before = spent or Spent()
        """`before` is what was spent before a resume."""
        self.limit: Callable[[int], str | None] = lambda under_way: None
        """Why no call may start beside so many others, or None if one may."""
        self.refusal: str | None = None
        self._save = save
        self._under_way = 0
        self._changed = threading.Condition()

    def admit(self) -> str | None:
        """Why the call may not be made. Calls under way are waited for, as they may cost less."""
        with self._changed:
            while (refusal := self.refusal or self.limit(self._under_way)) and self._under_way:
                self._changed.wait()
            self.refusal = refusal
            self._under_way += refusal is None
            return refusal

    def count(self, tokens: int | None, dollars: float | None) -> None:
        """A reply came, and is paid for whether or not it can be used."""
        with self._changed:
            old = self.spent
            self.spent = replace(
                old,
                calls=old.calls + 1,
                tokens=old.tokens + (tokens or 0),
                dollars=old.dollars + (dollars or 0.0),
                unpriced=old.unpriced + (dollars is None),
                uncounted=old.uncounted + (tokens is None),
            )
            self._save(self.spent)

    def count_the_users(self, tokens: int | None, dollars: float | None) -> None:
        with self._changed:
            old = self.spent
            self.spent = replace(
                old,
                user_calls=old.user_calls + 1,
                user_tokens=old.user_tokens + (tokens or 0),
                user_dollars=old.user_dollars + (dollars or 0.0),
                user_unpriced=old.user_unpriced + (dollars is None),
            )
            self.count(tokens, dollars)

    def release(self) -> None:
        """An admitted call has ended, in whatever way."""
        with self._changed:
            self._under_way -= 1
            self._changed.notify_all()

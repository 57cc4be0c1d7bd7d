"""What Arena's own model calls, the judge's, the paraphraser's and the user's, cost a run."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple


class Spent(NamedTuple):
    calls: int = 0
    tokens: int = 0
    dollars: float = 0.0
    unpriced: int = 0
    """Calls that `dollars` lacks, since the model has no known price or gave no count."""
    uncounted: int = 0
    """Calls that `tokens` lacks."""

    @property
    def cost_usd(self) -> float | None:
        return None if self.unpriced else self.dollars


class Meter:
    """Is asked before each call, and told of it afterwards, from any thread."""

    def __init__(
        self,
        by_role: Mapping[str, Spent] | None = None,
        save: Callable[[dict[str, Spent]], None] = lambda by_role: None,
    ) -> None:
        self.by_role = {"judge": Spent(), "user": Spent(), **(by_role or {})}
        """The paraphraser counts as the judge."""
        self.spent = self.before = _total(self.by_role.values())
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

    def count(self, tokens: int | None, dollars: float | None, role: str = "judge") -> None:
        """A reply came, and is paid for whether or not it can be used."""
        call = Spent(1, tokens or 0, dollars or 0.0, dollars is None, tokens is None)
        with self._changed:
            self.by_role[role] = _total([self.by_role[role], call])
            self.spent = _total(self.by_role.values())
            self._save(self.by_role)

    def release(self) -> None:
        """An admitted call has ended, in whatever way."""
        with self._changed:
            self._under_way -= 1
            self._changed.notify_all()


def _total(parts: Iterable[Spent]) -> Spent:
    return Spent._make(map(sum, zip(*parts, strict=True)))

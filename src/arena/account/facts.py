"""A fact is yes, no or maybe, and knows its source. A guess can only ever give a maybe."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from operator import and_, or_

from arena.models.verdict import EVIDENCE, Evidence


@dataclass(frozen=True, slots=True)
class Fact:
    value: bool | None
    source: Evidence = "observed"
    settle: str = ""
    """Of a maybe: the one setting that would decide it."""

    @property
    def yes(self) -> bool:
        return self.value is True

    @property
    def no(self) -> bool:
        return self.value is False

    @property
    def possible(self) -> bool:
        return self.value is not False

    def __bool__(self) -> bool:
        raise TypeError("A fact has three values. Ask for .yes, .no or .possible.")

    def __invert__(self) -> Fact:
        return self if self.value is None else Fact(not self.value, self.source)

    def __and__(self, other: Fact) -> Fact:
        """A yes is as weak as its weakest part, and a maybe keeps the first setting."""
        if self.no or other.no:
            return self if self.no else other
        if self.value is None or other.value is None:
            return self if self.value is None else other
        return max(self, other, key=lambda fact: EVIDENCE.index(fact.source))

    def __or__(self, other: Fact) -> Fact:
        return ~(~self & ~other)


YES, NO = Fact(True), Fact(False)


def observed(value: object) -> Fact:
    return YES if value else NO


def declared(value: object) -> Fact:
    return Fact(bool(value), "declared")


def maybe(settle: str) -> Fact:
    return Fact(None, settle=settle)


def unless(doubtful: object, settle: str) -> Fact:
    """Yes, unless there is a doubt."""
    return maybe(settle) if doubtful else YES


def all_of(facts: Iterable[Fact]) -> Fact:
    return reduce(and_, facts, YES)


def any_of(facts: Iterable[Fact]) -> Fact:
    return reduce(or_, facts, NO)

"""Picks the parts of a long text that are worth comparing with one part of another."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Generic, TypeVar

_MOST = 200
"""Up to this many parts, all are compared. Beyond it that would cost the square of the text."""
_NEAREST = 20

_Part = TypeVar("_Part")


class Nearby(Generic[_Part]):
    """Parts of a text, each given with its terms."""

    def __init__(self, parts: Iterable[tuple[_Part, frozenset[str]]]) -> None:
        self._parts = list(parts)
        self._with: dict[str, list[int]] = {}
        if len(self._parts) > _MOST:
            for at, (_, terms) in enumerate(self._parts):
                for term in terms:
                    self._with.setdefault(term, []).append(at)

    def to(self, terms: frozenset[str]) -> list[_Part]:
        """Every part, or in a long text those that share the most of its rarer terms."""
        if len(self._parts) <= _MOST:
            return [part for part, _ in self._parts]
        places: set[int] = set()
        for term in sorted(self._with.keys() & terms, key=lambda t: (len(self._with[t]), t)):
            places.update(self._with[term][: _MOST - len(places)])
        ranked = sorted(places, key=lambda at: (-len(self._parts[at][1] & terms), at))
        return [self._parts[at][0] for at in sorted(ranked[:_NEAREST])]

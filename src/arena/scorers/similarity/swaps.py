"""Finds two things that have changed places between two readings."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator
from itertools import combinations, pairwise

from arena.scorers.similarity.facts import Conflict, Reading, overlap, value_term

_ROLES = {".from": "from", ".to": "to", ".into": "to"}
_PARTIES = {".i": "us", ".me": "us", ".we": "us", ".us": "us", ".you": "you"}
_LINKS = {".and", ".or", ".the", ".your", ".is", ".are", ".was"}
_MOST_VALUES = 60  # Every two are compared.

_Figures = dict[Hashable, set[str]]


def swaps(first: Reading, second: Reading) -> Iterator[Conflict]:
    yield from swapped_directions(first, second)
    yield from swapped_values(first, second)
    yield from _swapped_words(first, second)
    for doer, verb, other in sorted(_dealings(first) - _dealings(second)):
        if (other, verb, doer) in _dealings(second) - _dealings(first):
            yield Conflict("swap", doer, other)


def swapped_directions(first: Reading, second: Reading) -> Iterator[Conflict]:
    """ "From checking to savings", and "from savings to checking"."""
    ours, theirs = _directions(first), _directions(second)
    if (ours["from"] - ours["to"]) & (theirs["to"] - theirs["from"]) and (
        (ours["to"] - ours["from"]) & (theirs["from"] - theirs["to"])
    ):
        yield Conflict("swap", "from", "to")


def swapped_values(first: Reading, second: Reading) -> Iterator[Conflict]:
    """ "The fee is $5 and the tax $9", and "the tax is $5 and the fee $9"."""
    ours, theirs = _matters(first), _matters(second)
    for a, b in combinations(sorted(ours.keys() & theirs.keys())[:_MOST_VALUES], 2):
        straight = overlap(ours[a], theirs[a]), overlap(ours[b], theirs[b])
        crossed = overlap(ours[a], theirs[b]), overlap(ours[b], theirs[a])
        if min(crossed) >= 0.6 and min(crossed) > max(straight) + 0.2:
            yield Conflict("swap", a[1:], b[1:])
    for figures_of in (_figures_by_id, _figures_by_matter):
        yield from _reassigned(figures_of(first), figures_of(second))


def _reassigned(ours: _Figures, theirs: _Figures) -> Iterator[Conflict]:
    """Two lists hold the same figures, but give them to different items."""
    ours_all, theirs_all = (set().union(*side.values()) for side in (ours, theirs))
    moved = [
        (min(lost), min(gained))
        for item, figures in ours.items()
        if (lost := (figures - theirs.get(item, figures)) & theirs_all)
        and (gained := (theirs[item] - figures) & ours_all)
    ]
    if len(moved) > 1:
        yield Conflict("swap", *(figure[1:] for figure in moved[0]))


def _figures_by_id(reading: Reading) -> _Figures:
    """A figure goes with the id before it, unless its sentence puts each figure first."""
    found: _Figures = {}
    item = None
    for sentence in reading.sentences:
        values = sentence.values
        if values and values[0].kind != "id" and values[-1].kind == "id":
            values = values[::-1]
        for value in values:
            if value.kind == "id":
                item = value_term(value)
            elif item:
                found.setdefault(item, set()).add(value_term(value))
    return found


def _figures_by_matter(reading: Reading) -> _Figures:
    found: _Figures = {}
    for figure, matter in _matters(reading).items():
        found.setdefault(matter, set()).add(figure)
    return found


def _swapped_words(first: Reading, second: Reading) -> Iterator[Conflict]:
    """ "Ann owes Bo", and "Bo owes Ann"."""
    if Counter(first.tokens) != Counter(second.tokens):
        return
    places = enumerate(zip(first.tokens, second.tokens, strict=True))
    moved = [at for at, (ours, theirs) in places if ours != theirs]
    if len(moved) == 2:
        one, other = (first.tokens[at] for at in moved)
        between = set(first.tokens[moved[0] + 1 : moved[1]])
        # The items of a list may change places: each is a clause of its own.
        alone = [clause.terms for clause in first.clauses if len(clause.terms & {one, other}) == 1]
        listed = any(clause.terms in (*alone, {one}, {other}) for clause in second.clauses)
        if "." not in (one[0], other[0]) and between - _LINKS and not listed:
            yield Conflict("swap", one, other)


def _directions(reading: Reading) -> dict[str, set[str]]:
    found: dict[str, set[str]] = {"from": set(), "to": set()}
    kept = [token for token in reading.tokens if token[0] != "." or token in _ROLES]
    for marker, term in pairwise(kept):
        if marker in _ROLES:
            found[_ROLES[marker]].add(term)
    return found


def _matters(reading: Reading) -> dict[str, frozenset[str]]:
    """For each value that is stated once, the other terms of its clause."""
    counts = Counter(reading.tokens)
    return {
        term: frozenset(other for other in clause.terms if other[0] != "#")
        for clause in reading.clauses
        for term in clause.terms
        if term[0] == "#" and counts[term] == 1
    }


def _dealings(reading: Reading) -> set[tuple[str, str, str]]:
    """Who does what to whom: "we owe you"."""
    tokens = reading.tokens
    return {
        (_PARTIES[doer], verb, _PARTIES[other])
        for doer, verb, other in zip(tokens, tokens[1:], tokens[2:], strict=False)
        if doer in _PARTIES and other in _PARTIES and verb in ("owe", "pay", "charg", "refund")
    }

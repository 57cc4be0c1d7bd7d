"""Whether two things have changed places between two readings."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable
from itertools import combinations, pairwise

from arena.scorers.similarity.facts import Reading, overlap, value_term

_ROLES = {".from": "from", ".to": "to", ".into": "to"}
_PARTIES = {".i": "us", ".me": "us", ".we": "us", ".us": "us", ".you": "you"}
_LINKS = {".and", ".or", ".the", ".your", ".is", ".are", ".was"}
_MOST_VALUES = 60  # Every two are compared.

_Figures = dict[Hashable, set[str]]


def swapped_figures(first: Reading, second: Reading) -> bool:
    """Money goes the other way, or "the fee is $5 and the tax $9" has its sums exchanged."""
    (our_source, our_end), (their_source, their_end) = _directions(first), _directions(second)
    if our_source & their_end and our_end & their_source:
        return True
    ours, theirs = _matters(first), _matters(second)
    for a, b in combinations(sorted(ours.keys() & theirs.keys())[:_MOST_VALUES], 2):
        straight = max(overlap(ours[a], theirs[a]), overlap(ours[b], theirs[b]))
        crossed = min(overlap(ours[a], theirs[b]), overlap(ours[b], theirs[a]))
        if crossed >= 0.6 and crossed > straight + 0.2:
            return True
    return any(_reassigned(by(first), by(second)) for by in (_figures_by_id, _figures_by_matter))


def _reassigned(ours: _Figures, theirs: _Figures) -> bool:
    """Two lists hold the same figures, but give them to different items."""
    ours_all, theirs_all = (set().union(*side.values()) for side in (ours, theirs))
    sides = ((ours[item], theirs[item]) for item in ours.keys() & theirs.keys())
    return sum(bool((old - new) & theirs_all and (new - old) & ours_all) for old, new in sides) > 1


def _figures_by_id(reading: Reading) -> _Figures:
    """A figure goes with the id before it, unless its sentence puts each figure first."""
    found: _Figures = {}
    item = None
    for values in (sentence.values for sentence in reading.sentences if sentence.values):
        for value in values[::-1] if values[0].kind != "id" and values[-1].kind == "id" else values:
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


def swapped_words(first: Reading, second: Reading) -> bool:
    """ "Ann owes Bo", and "Bo owes Ann"."""
    ours, theirs = _dealings(first), _dealings(second)
    if any(dealing[::-1] in theirs - ours for dealing in ours - theirs):
        return True
    places = enumerate(zip(first.tokens, second.tokens, strict=False))
    moved = [at for at, (one, other) in places if one != other]
    if len(moved) != 2 or Counter(first.tokens) != Counter(second.tokens):
        return False
    one, other = (first.tokens[at] for at in moved)
    between = set(first.tokens[moved[0] + 1 : moved[1]])
    # The items of a list may change places: each is a clause of its own.
    alone = [clause.terms for clause in first.clauses if len(clause.terms & {one, other}) == 1]
    listed = any(clause.terms in (*alone, {one}, {other}) for clause in second.clauses)
    return "." not in (one[0], other[0]) and bool(between - _LINKS) and not listed


def _directions(reading: Reading) -> tuple[set[str], set[str]]:
    """What only follows "from", and what only follows "to"."""
    found: dict[str | None, set[str]] = {"from": set(), "to": set(), None: set()}
    kept = [token for token in reading.tokens if token[0] != "." or token in _ROLES]
    for marker, term in pairwise(kept):
        found[_ROLES.get(marker)].add(term)
    return found["from"] - found["to"], found["to"] - found["from"]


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

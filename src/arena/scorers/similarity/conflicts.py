"""Whether two readings say different things."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import takewhile
from operator import eq
from typing import Generic, TypeVar

from arena.models.regexes import pattern
from arena.scorers.models.word_weights import trouble
from arena.scorers.similarity.facts import Clause, Reading, overlap, read, value_term, without
from arena.scorers.similarity.swaps import swapped_figures, swapped_words
from arena.scorers.text.lexicon import NOT, lexicon
from arena.scorers.text.values import Value, unmatched
from arena.scorers.text.wording import is_english, tidy

_QUANTITIES = frozenset({"money", "percent", "duration", "measure", "id"})
_FEES = frozenset({"money", "percent"})  # "2.5%" against "$2.50".
_SHORT_SENTENCES = 3  # Up to here, an answer is taken to be about one matter.
_UNTROUBLED, _TROUBLED = 0.2, 0.85
_TENSES = {".will", ".has", ".have", ".was", ".were"}
_ONLY_IF = r"\b(?:until|unless|before|without|once|after|only|first|as soon as)\b"
_FIELD = (
    r'(?m)(?:^|[{,] ?|\. )"?([a-z][a-z_ ]{1,30})"?: ?"?([a-z]+(?:[ _][a-z]+)?)'
    r'(?:"|\.?$|(?=\. ))'
)
_FREE_TEXT = "reason|note|summary|comment|message|explanation|detail|description|subject|title"
_SEQUENCE, _PENDING = {"befor", "after"}, "pend"  # Stems.
_MOST = 200
"""Up to this many parts, all are compared. Beyond it that would cost the square of the text."""
_NEAREST = 20

_Part = TypeVar("_Part")


def conflict(first: Reading, second: Reading) -> bool:
    """The surest kinds come first."""
    return (
        exact_conflict(first, second)
        or any(denies(*way) or any(rivals(*way)) for way in ((first, second), (second, first)))
        or swapped_words(first, second)
        or _changed_name(first, second)
    )


def exact_conflict(first: Reading, second: Reading) -> bool:
    """A difference that needs no model, and that models overlook."""
    return _changed_value(first, second) or swapped_figures(first, second)


def different_outcomes(first: Reading, second: Reading) -> bool:
    """One tells of trouble, and the other of none. Or it only promises what the other reports."""
    ours, theirs = ({*one.tokens} & _TENSES for one in (first, second))
    if (
        first.terms == second.terms
        and ours
        and theirs
        and {".will"} in (ours - theirs, theirs - ours)
    ):
        return True
    if not _are_short(first, second):  # Long answers from one template may differ in little.
        first, second = without(first, second), without(second, first)
    if not all(one.text and is_english(one.text) for one in (first, second)):
        return False
    low, high = sorted(max(trouble(part.text) for part in one.sentences) for one in (first, second))
    comparable = _are_short(first, second) and not (_markers(first) and _markers(second))
    return comparable and low < _UNTROUBLED and high > _TROUBLED


def substituted(first: Reading, second: Reading) -> bool:
    """Two short answers are the same but for a word or two, which are no known synonyms."""
    ours, theirs = first.tokens, second.tokens
    start = sum(takewhile(bool, map(eq, ours, theirs)))
    end = sum(takewhile(bool, map(eq, ours[start:][::-1], theirs[start:][::-1])))
    old, new = ({t for t in x[start : len(x) - end] if t[0] != "."} for x in (ours, theirs))
    few = all(len(part) <= 2 and not part <= lexicon().loose for part in (old, new))
    plain = few and not any(term[0] in (NOT, "#") for term in old | new)
    related = {term[:4] for term in old} & {term[:4] for term in new}
    return plain and start + end >= 3 and _are_short(first, second) and not related


def changed_field(first: str, second: str) -> bool:
    """One label has two values, as a classifier's has: "Team: billing" and "Team: fraud"."""
    ours, theirs = _fields(first), _fields(second)
    for old, new in ((ours[label], theirs[label]) for label in ours.keys() & theirs.keys()):
        plain = old and new and NOT not in old | new and not old | new <= lexicon().loose
        if plain and not any(a.startswith(b[:4]) or b.startswith(a[:4]) for a in old for b in new):
            return True
    return False


def _fields(text: str) -> dict[str, set[str]]:
    """The terms of each label's value, where that is a word or two."""
    found: dict[str, set[str]] = {}
    for label, value in pattern(_FIELD).findall(tidy(text)):
        if not pattern(_FREE_TEXT).search(label):
            terms = read(value).tokens if value[1:] else [value.lower()]
            found.setdefault(label.casefold(), set()).update(t for t in terms if t[0] != ".")
    return found


def _changed_value(first: Reading, second: Reading) -> bool:
    """Each has a value that the other lacks, of one kind and about one matter."""
    short = _are_short(first, second)
    nearby = Nearby(((other, there), there) for other, there in _own_values(second, first))
    for value, here in _own_values(first, second):
        for other, there in nearby.to(here):
            kinds, alike = {value.kind, other.kind}, overlap(here, there)
            if len(kinds) == 1 and (short or alike >= 0.3 or not (here and there)):
                return True
            if alike >= 0.6 and (kinds == _FEES or ("number" in kinds and kinds & _QUANTITIES)):
                return True
    return False


def denies(first: Reading, second: Reading) -> bool:
    """The first denies something that the second affirms."""
    if not (denials := [clause for clause in first.clauses if clause.denied and clause.asserted]):
        return False
    conditions = _markers(first), _markers(second)
    if all(conditions) and conditions[0] != conditions[1]:
        return False  # "I can't until you sign" and "I can once you sign" agree.
    their_denials = [clause for clause in second.clauses if clause.denied]
    needed = 0.6 if len(their_denials) >= len(denials) else 0.0
    excused = {_PENDING} if ".yet" in first.tokens else set()  # "Not here yet" is "pending".
    affirmed = _nearby(c for c in second.clauses if c.asserted and not c.denied)
    denied, ours = _nearby(their_denials), _nearby(c for c in first.clauses if not c.denied)
    shared = set(denials).intersection(their_denials)
    for denial in set(denials) - shared:
        others = denied.to(denial.terms)
        agreed = max((_likeness(denial, one, one in shared) for one in others), default=0.0)
        for clause in affirmed.to(denial.terms):
            if denial.denied & clause.terms and not excused & clause.terms:
                own = (overlap(one.terms, clause.terms) for one in ours.to(clause.terms))
                if overlap(denial.terms, clause.terms) > max(agreed, needed, *own):
                    return True
    return (first.tokens[:1], second.tokens[:1]) == ((NOT,), ("yes",))


def rivals(first: Reading, second: Reading) -> Iterator[str]:
    """Each term to which the other has an alternative: "full" and "partial", or "unstable"."""
    ours, theirs = _clauses_by_term(first), _clauses_by_term(second)
    new, short = second.terms - first.terms, _are_short(first, second)
    for term in first.terms - second.terms:
        plain = pattern("^(?:un|in|im|ir|il|dis|non|de)(?=.{4})").sub("", term)
        for rival in {plain, *lexicon().rivals.get(term, ())} & new:
            here, there = ours[term], theirs[rival]
            if {term, rival} == _SEQUENCE and "only" in _markers(first) ^ _markers(second):
                continue  # "Sign before I pay" and "I pay only after you sign" agree.
            alike = overlap(here.terms - {term}, there.terms - {rival}) >= 0.4
            if (short or alike or rival == plain) and bool(here.denied) == bool(there.denied):
                yield term


def _changed_name(first: Reading, second: Reading) -> bool:
    ours, theirs = _clauses_by_term(first), _clauses_by_term(second)
    others = Nearby((name, theirs[name].terms) for name in sorted(second.names - first.terms))
    return any(
        name[:4] != other[:4] and ours[name].terms & theirs[other].terms
        for name in first.names - second.terms
        for other in others.to(ours[name].terms)
    )


def _own_values(reading: Reading, other: Reading) -> Iterator[tuple[Value, frozenset[str]]]:
    """The values that the other lacks, each with the topic of its sentence."""
    own = set(unmatched(reading.values, other.values))
    for part in reading.sentences:
        for value in filter(own.__contains__, part.values):
            yield value, part.terms.difference(map(value_term, part.values))


def _clauses_by_term(reading: Reading) -> dict[str, Clause]:
    return {term: clause for clause in reversed(reading.clauses) for term in clause.terms}


def _nearby(clauses: Iterable[Clause]) -> Nearby[Clause]:
    return Nearby((clause, clause.terms) for clause in dict.fromkeys(clauses))


def _likeness(denial: Clause, other: Clause, matched: bool) -> float:
    """A denial that has a match of its own is only the next line of a list."""
    rewords = denial.denied & other.denied and not matched
    return overlap(denial.terms, other.terms) + (0.2 if rewords else 0.0)


def _markers(reading: Reading) -> set[str]:
    return {m.lower() for s in reading.sentences for m in pattern(_ONLY_IF).findall(s.text)}


def _are_short(first: Reading, second: Reading) -> bool:
    return max(len(first.sentences), len(second.sentences)) <= _SHORT_SENTENCES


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

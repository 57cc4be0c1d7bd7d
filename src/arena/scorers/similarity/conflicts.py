"""Finds where two readings say different things."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from arena.models.regexes import pattern
from arena.scorers.similarity.facts import (
    Clause,
    Conflict,
    Reading,
    Sentence,
    overlap,
    read,
    value_term,
    without,
)
from arena.scorers.similarity.nearby import Nearby
from arena.scorers.similarity.swaps import swaps
from arena.scorers.text.lexicon import NOT, lexicon
from arena.scorers.text.values import Value, unmatched
from arena.scorers.text.wording import NO_FAILURE, spell_out, tidy

_QUANTITIES = frozenset({"money", "percent", "duration", "measure", "id"})
_FEES = frozenset({"money", "percent"})  # "2.5%" against "$2.50".
_SHORT_SENTENCES = 3  # Up to here, an answer is taken to be about one matter.
_ONLY_IF = r"\b(?:until|unless|before|without|once|after|only|first|as soon as)\b"
_FIELD = (
    r'(?m)(?:^|[{,] ?|\. )"?([a-z][a-z_ ]{1,30})"?: ?"?([a-z]+(?:[ _][a-z]+)?)'
    r'(?:"|\.?$|(?=\. ))'
)
_FREE_TEXT = "reason|note|summary|comment|message|explanation|detail|description|subject|title"
_SEQUENCE, _PENDING = {"befor", "after"}, "pend"  # Stems.
_DONE = r"\b(?:(?:has|have|had)(?! to)|was|were)\b"
_TO_COME = (
    r"\b(?:will|shall|going to|about to|would you like|do you want|i can"
    r"|(?:can|could|may|might) (?:be|i))\b"
)
_FAILED = (
    rf"\b(?:(?:could|can) not{NO_FAILURE}|unable|not able|failed|not found|went wrong"
    r"|not (?:sure|certain|know)|unclear|unsure)\b"
)
_RESERVED = (
    r"\b(?:sorry|unfortunately|afraid|regret|apolog\w+|only|need|must|required?|until|unless|once"
    r"|limit|maximum|too|problem|trouble|issue|timed? ?out|lock\w*|block\w*|closed|please|ask)\b"
)


def conflicts(first: Reading, second: Reading) -> Iterator[Conflict]:
    """The surest kinds come first."""
    yield from changed_values(first, second)
    yield from reversals(first, second)
    yield from reversals(second, first)
    yield from swaps(first, second)
    yield from rival_terms(first, second)
    yield from _changed_names(first, second)
    for one, other in ((first, second), (second, first)):
        yield from _prefixed_opposites(one, other)
        yield from _not_yet_done(one, other)
    yield from different_outcomes(first, second)


def substituted(first: Reading, second: Reading) -> bool:
    """Two short answers are the same but for a word or two, which are no known synonyms."""
    if not _are_short(first, second):
        return False
    ours, theirs = first.tokens, second.tokens
    start = _common_length(ours, theirs)
    end = _common_length(ours[start:][::-1], theirs[start:][::-1])
    old, new = ({t for t in x[start : len(x) - end] if t[0] != "."} for x in (ours, theirs))
    return (
        all(1 <= len(part) <= 2 and not part <= lexicon().loose for part in (old, new))
        and start + end >= 3
        and not any(one[:4] == other[:4] for one in old for other in new)
        and not any(term[0] in (NOT, "#") for term in old | new)
    )


def changed_field(first: str, second: str) -> bool:
    """One label has two values, as a classifier's has: "Team: billing" and "Team: fraud"."""
    ours, theirs = _fields(first), _fields(second)
    for label in ours.keys() & theirs.keys():
        old, new = ours[label], theirs[label]
        plain = old and new and NOT not in old | new and not old | new <= lexicon().loose
        if plain and not any(a.startswith(b[:4]) or b.startswith(a[:4]) for a in old for b in new):
            return True
    return False


def _fields(text: str) -> dict[str, set[str]]:
    """The terms of each label's value, where that is a word or two."""
    found: dict[str, set[str]] = {}
    for label, value in pattern(_FIELD).findall(tidy(text)):
        if pattern(_FREE_TEXT).search(label):
            continue
        terms = (
            {value.lower()} if len(value) == 1 else {t for t in read(value).tokens if t[0] != "."}
        )
        found.setdefault(label.casefold(), set()).update(terms)
    return found


def changed_values(first: Reading, second: Reading) -> Iterator[Conflict]:
    """Each has a value that the other lacks, of one kind and about one matter."""
    ours, theirs = _own_values(first, second), _own_values(second, first)
    short = _are_short(first, second)
    nearby = Nearby(((other, there), there) for other, there in theirs)
    for value, here in ours:
        for other, there in nearby.to(here):
            kinds = {value.kind, other.kind}
            alike = overlap(here, there)
            if len(kinds) == 1:
                if short or alike >= 0.3 or not (here and there):
                    yield Conflict("value", value.text, other.text)
            elif alike >= 0.6 and (kinds == _FEES or ("number" in kinds and kinds & _QUANTITIES)):
                yield Conflict("value", value.text, other.text)


def reversals(first: Reading, second: Reading) -> Iterator[Conflict]:
    """The first denies something that the second affirms."""
    denials = [clause for clause in first.clauses if clause.denied and clause.asserted]
    their_denials = [clause for clause in second.clauses if clause.denied]
    if not denials:
        return
    # "I can't until you sign" and "I can once you sign" agree.
    conditions = _markers(first), _markers(second)
    if all(conditions) and conditions[0] != conditions[1]:
        return
    needed = 0.6 if len(their_denials) >= len(denials) else 0.0
    # "Not here yet" and "pending" agree.
    excused = {_PENDING} if ".yet" in first.tokens else set()
    affirmed = _nearby(c for c in second.clauses if c.asserted and not c.denied)
    denied, ours = _nearby(their_denials), _nearby(c for c in first.clauses if not c.denied)
    shared = set(denials).intersection(their_denials)
    for denial in dict.fromkeys(clause for clause in denials if clause not in shared):
        others = denied.to(denial.terms)
        agreed = max((_likeness(denial, one, one in shared) for one in others), default=0.0)
        for clause in affirmed.to(denial.terms):
            likeness = overlap(denial.terms, clause.terms)
            if not denial.denied & clause.terms or excused & clause.terms:
                continue
            if likeness > max(agreed, needed) and all(
                likeness > overlap(own.terms, clause.terms) for own in ours.to(clause.terms)
            ):
                yield Conflict(
                    "negation", " ".join(sorted(denial.terms)), " ".join(sorted(clause.terms))
                )
    if _bare_answer(first) == NOT and _bare_answer(second) == "yes":
        yield Conflict("negation", "no", "yes")


def rival_terms(first: Reading, second: Reading) -> Iterator[Conflict]:
    """Each names an alternative that the other does not: "full" and "partial"."""
    rivals = lexicon().rivals
    theirs = second.terms - first.terms
    short = _are_short(first, second)
    for term in sorted(first.terms - second.terms):
        for rival in sorted(rivals.get(term, frozenset()) & theirs):
            here, there = _clause_with(first, term), _clause_with(second, rival)
            if {term, rival} == _SEQUENCE and "only" in _markers(first) ^ _markers(second):
                continue  # "Sign before I pay" and "I pay only after you sign" agree.
            related = short or overlap(here.terms - {term}, there.terms - {rival}) >= 0.4
            if related and bool(here.denied) == bool(there.denied):
                yield Conflict("alternative", term, rival)


def _changed_names(first: Reading, second: Reading) -> Iterator[Conflict]:
    ours, theirs = _first_clauses(first), _first_clauses(second)
    others = Nearby((name, theirs[name].terms) for name in sorted(second.names - first.terms))
    for name in sorted(first.names - second.terms):
        for other in others.to(ours[name].terms):
            if name[:4] != other[:4] and ours[name].terms & theirs[other].terms:
                yield Conflict("name", name, other)


def _prefixed_opposites(first: Reading, second: Reading) -> Iterator[Conflict]:
    """ "Unstable" and "stable"."""
    theirs = second.terms - first.terms
    for term in sorted(first.terms - second.terms):
        plain = pattern("^(?:un|in|im|ir|il|dis|non|de)(?=.{4})").sub("", term)
        if plain in theirs and bool(_clause_with(first, term).denied) == bool(
            _clause_with(second, plain).denied
        ):
            yield Conflict("negation", term, plain)


def _not_yet_done(first: Reading, second: Reading) -> Iterator[Conflict]:
    """In the same words, the first reports what the second only promises or offers."""
    if first.terms == second.terms and (_tense(first), _tense(second)) == ("done", "to come"):
        yield Conflict("tense", "done", "to come")


def different_outcomes(first: Reading, second: Reading) -> Iterator[Conflict]:
    """One failed or is in doubt, and the other shows no sign of trouble."""
    if not _are_short(first, second):  # Long answers from one template may differ in little.
        first, second = without(first, second), without(second, first)
    if not (first.sentences and second.sentences and _are_short(first, second)):
        return
    for one, other in ((first, second), (second, first)):
        troubled = any(clause.denied for clause in other.clauses) or _says(other, _RESERVED)
        if not troubled and _says(one, _FAILED):
            yield Conflict("outcome", "failed", "done")


def _own_values(reading: Reading, other: Reading) -> list[tuple[Value, frozenset[str]]]:
    """The values that the other lacks, each with the topic of its sentence."""
    own = set(unmatched(reading.values, other.values))
    return [(v, _topic(part)) for part in reading.sentences for v in part.values if v in own]


def _topic(sentence: Sentence) -> frozenset[str]:
    return sentence.terms.difference(map(value_term, sentence.values))


def _clause_with(reading: Reading, term: str) -> Clause:
    return next(clause for clause in reading.clauses if term in clause.terms)


def _first_clauses(reading: Reading) -> dict[str, Clause]:
    return {term: clause for clause in reversed(reading.clauses) for term in clause.terms}


def _nearby(clauses: Iterable[Clause]) -> Nearby[Clause]:
    return Nearby((clause, clause.terms) for clause in dict.fromkeys(clauses))


def _likeness(denial: Clause, other: Clause, matched: bool) -> float:
    """A denial that has a match of its own is only the next line of a list."""
    rewords = denial.denied & other.denied and not matched
    return overlap(denial.terms, other.terms) + (0.2 if rewords else 0.0)


def _markers(reading: Reading) -> set[str]:
    return {m.lower() for s in reading.sentences for m in pattern(_ONLY_IF).findall(s.text)}


def _says(reading: Reading, phrases: str) -> bool:
    return any(pattern(phrases).search(spell_out(part.text)) for part in reading.sentences)


def _tense(reading: Reading) -> str | None:
    done, to_come = _says(reading, _DONE), _says(reading, _TO_COME)
    return None if done == to_come else "done" if done else "to come"


def _are_short(first: Reading, second: Reading) -> bool:
    return max(len(first.sentences), len(second.sentences)) <= _SHORT_SENTENCES


def _common_length(ours: tuple[str, ...], theirs: tuple[str, ...]) -> int:
    differing = (at for at, (a, b) in enumerate(zip(ours, theirs, strict=False)) if a != b)
    return next(differing, min(len(ours), len(theirs)))


def _bare_answer(reading: Reading) -> str:
    return reading.tokens[0] if reading.tokens else ""

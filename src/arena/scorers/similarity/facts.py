"""Reads a text into what it states: clauses, with their terms, values and polarity."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from arena.models.regexes import pattern
from arena.scorers.text.lexicon import NOT, key, lexicon
from arena.scorers.text.values import MARK, Value, find_values
from arena.scorers.text.wording import short_sentences, spell_out, words

_SLOT = "0"  # A value's place among the words. No real digit is left by then.
_CLAUSE_END = (
    r"[;,、()]| - |:(?! ?\x01)|\b(?=(?:but|because|so|and|however|although|though|since|while|"
    r"whereas|if|unless|until|once(?! more| again)|when|whether|due to|which"
    r"|as (?:the|it|you|your|our|we)|without|instead of|rather than)\b)"
)
_CONDITION = r"\W*(?:if|unless|until|once|when|whether|should you|in case)\b"
_COURTESY = (
    r"\b(?:thanks?(?: you)?|hello|hi|hey|dear|good (?:news|morning|afternoon|evening)|great news|"
    r"(?:i|we) (?:\w+ )?(?:apologi[sz]e|appreciate)|apologies|sorry (?:for|about|to hear)|"
    r"(?:best|kind) regards|(?:you are|you're) welcome|"
    r"have a (?:\w+ ){1,3}?(?:day|trip|flight|one)|"
    r"safe travels|(?:i |we )?hope (?:this|that|you))\b"
    r"(?:(?! (?:but|and (?:i|we|your)|was|were|has|is|are|will|not|failed)\b)[^,.!?;:\x01-]){0,60}"
    r"(?![^,.!?;: -])"
)
_OFFER = (
    r"\b(?:(?:is there |do you need |if (?:you|there) [\w ]{0,30})?"
    r"(?:anything else|any (?:other|more|further) (?:questions?|help|assistance|concerns))"
    r"|if you (?:have|need) (?:any )?(?:questions|(?:further |more )?(?:help|assistance))"
    r"|(?:how|what else) (?:can|may) i (?:help|assist|do))\b[^.!?\x01]{0,120}"
    r"|\b(?:just |please )?(?:let (?:me|us) know|feel free to(?: ask| reach out)?"
    r"|do not hesitate to)\b"
    r"|\b(?:no (?:problem|worries)(?=[,.!]| -|$)|(?:do )?not (?:to )?worry|not only|of course|"
    r"my pleasure|all set|(?:happy|glad|pleased) to (?:help|confirm|say|report))\b"
)
# Scripts without spaces negate inside the word.
_INFLECTED_NOT = (
    "ません(?!か)(?:でした)?|なかった|ない|不(?![过過错客好])|没有?|沒有?|未|无法|無法|않|못|없|ไม่|"
    "失败|失敗|拒绝|拒否|却下"
)


class Clause(NamedTuple):
    terms: frozenset[str]  # Meanings, with synonyms merged, and values.
    denied: frozenset[str]  # What its negation is about. Empty when it affirms.
    asserted: bool  # Not a question or a condition.


class Reading(NamedTuple):
    """What a text states. Greetings, thanks and offers of more help are left out."""

    text: str
    tokens: tuple[str, ...]  # Terms and small words, in order.
    terms: frozenset[str]
    values: tuple[Value, ...]
    names: frozenset[str]
    clauses: tuple[Clause, ...]
    parts: tuple[Reading, ...] = ()

    @property
    def sentences(self) -> tuple[Reading, ...]:
        return self.parts or (self,) * bool(self.text)


@lru_cache(maxsize=256)
def read(text: str) -> Reading:
    parts = short_sentences(text)
    found = joined([s for part in parts if (s := _sentence(part, courtesies=False)).tokens])
    return found if found.clauses else joined([_sentence(part, courtesies=True) for part in parts])


def joined(parts: Sequence[Reading]) -> Reading:
    """List items and headings become sentences in its text."""
    return Reading(
        text=" ".join(f"{part.text}." if part.text[-1].isalnum() else part.text for part in parts),
        parts=tuple(parts),
        tokens=tuple(token for part in parts for token in part.tokens),
        terms=frozenset(term for part in parts for term in part.terms),
        values=tuple(value for part in parts for value in part.values),
        names=frozenset(name for part in parts for name in part.names),
        clauses=tuple(clause for part in parts for clause in part.clauses),
    )


def without(reading: Reading, other: Reading) -> Reading:
    """The sentences that the other does not have word for word."""
    shared = {part.text for part in other.sentences}
    return joined([part for part in reading.sentences if part.text not in shared])


def overlap(first: frozenset[str], second: frozenset[str]) -> float:
    """Dice's coefficient."""
    return 2 * len(first & second) / (len(first) + len(second)) if first or second else 0.0


def value_term(value: Value) -> str:
    if value.number is not None:
        return f"#{value.number.normalize():f}"
    if value.kind == "date":
        return "#" + min(str(date[1:]) for date in value.readings if isinstance(date, tuple))
    return "#" + max(map(str, value.readings))


@lru_cache(maxsize=2048)
def _sentence(text: str, *, courtesies: bool) -> Reading:
    values, rest = find_values(spell_out(text))
    if not courtesies:
        rest = pattern(f"{_OFFER}|{_COURTESY}").sub(",", rest)
    if not rest.isascii():
        rest = pattern(_INFLECTED_NOT).sub(" not ", rest)
    rest = pattern(r"\b(?:no\.|number) ?(?=\x01)|\bwithout(?= any| a| an)?\b(?! \w+ing\b)").sub(
        lambda found: ", not " if found[0].lower() == "without" else "", rest
    )
    slots = iter(values)
    tokens: list[str] = []
    clauses: list[Clause] = []
    for part in pattern(_CLAUSE_END).split(rest):
        found = list(_tokens(words(part.replace(MARK, f" {_SLOT} ")), slots))
        tokens += found
        asserted = not (text.endswith("?") or pattern(_CONDITION).match(part))
        if (clause := _clause(found, asserted)).terms or clause.denied:
            clauses.append(clause)
    terms = frozenset(term for clause in clauses for term in clause.terms)
    return Reading(text, tuple(tokens), terms, tuple(values), _names(rest) & terms, tuple(clauses))


def _tokens(written: list[str], slots: Iterator[Value]) -> Iterator[str]:
    """Small words start with a dot, and values with a hash."""
    vocabulary = lexicon()
    lowered = [word.casefold() for word in written]
    stems = tuple(map(key, lowered))
    at = 0
    while at < len(stems):
        sizes = (3, 2, 1) if stems[at] in vocabulary.openers else ()
        size = next((n for n in sizes if stems[at : at + n] in vocabulary.phrases), 0)
        if size:
            yield from vocabulary.phrases[stems[at : at + size]]
        elif lowered[at] == _SLOT and (value := next(slots, None)):
            yield value_term(value)
        else:
            yield f".{lowered[at]}" if lowered[at] in vocabulary.small else stems[at]
        at += size or 1


def _clause(tokens: list[str], asserted: bool) -> Clause:
    content = [token for token in tokens if token[0] != "."]
    terms = frozenset(content) - {NOT}
    at = content.index(NOT) if NOT in content else None
    # "Not declined" is a double negative. "No fee and no form" is not.
    if at is None or (content.count(NOT) == 2 and content[at + 1] == NOT):
        return Clause(terms, frozenset(), asserted)
    following = [term for term in content[at:] if term != NOT]
    denied = following[:1]
    if not denied or denied[0] in lexicon().light:
        denied += following[1:2] or content[:at]
    return Clause(terms, frozenset(denied or [NOT]), asserted)


def _names(sentence: str) -> frozenset[str]:
    """Capitalised words after the first, unless the whole line is a heading."""
    later = words(pattern(r"(?:^|[:\"-] ?)\W*\w+").sub(" ", sentence))
    names = [word for word in later if word[0].isupper() and len(word) > 1]
    stems = frozenset(key(name.casefold()) for name in names if len(names) < len(later))
    return stems - lexicon().known

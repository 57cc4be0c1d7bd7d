"""Prepares what the NLI model reads: it is accurate, and quick, only on a few sentences."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from arena.models.regexes import pattern
from arena.scorers.similarity.facts import Reading, Sentence, overlap, without
from arena.scorers.similarity.statements import claims
from arena.scorers.text.number_words import with_digits

_BUDGET_CHARS = 700  # About 150 tokens.
_CANDIDATES = 40
_SAME_MATTER = 0.55  # The least cosine.

Cosine = Callable[[str, str], float]


def fits(source: Sequence[Sentence]) -> bool:
    return sum(len(part.text) for part in source) <= _BUDGET_CHARS


def evidence(claim: Sentence, source: Sequence[Sentence], cosine: Cosine) -> str:
    """Sentences that are near the claim and between them cover its terms, in their own order."""
    if fits(source):
        return as_prose(source)
    ranked = sorted(range(len(source)), key=lambda at: -len(source[at].terms & claim.terms))
    nearness = {at: cosine(claim.text, source[at].text) for at in ranked[:_CANDIDATES]}
    chosen: list[int] = []
    wanted, room = set(claim.terms), _BUDGET_CHARS
    while nearness and room > 40:
        gains = {
            at: near + len(source[at].terms & wanted) / max(1, len(claim.terms))
            for at, near in nearness.items()
        }
        best = max(gains, key=gains.__getitem__)
        del nearness[best]
        if len(source[best].text) <= room or not chosen:
            chosen.append(best)
            wanted -= source[best].terms
            room -= len(source[best].text)
    return as_prose(source[at] for at in sorted(chosen))


def counterparts(
    first: Reading, second: Reading, cosine: Cosine
) -> Iterator[tuple[Sentence, Sentence]]:
    """Pairs of differing sentences, each of which is the other's nearest."""
    ours, theirs = claims(without(first, second)), claims(without(second, first))
    if not ours or not theirs:
        return

    def nearest(part: Sentence, others: list[Sentence]) -> Sentence:
        likely = sorted(others, key=lambda other: -overlap(part.terms, other.terms))[:_CANDIDATES]
        return max(likely, key=lambda other: cosine(part.text, other.text))

    for part in ours:
        other = nearest(part, theirs)
        if cosine(part.text, other.text) >= _SAME_MATTER and nearest(other, ours) == part:
            yield part, other


def respelled(reading: Reading, model: Reading) -> str:
    """The text with its values spelled as in the other: NLI cannot tell that 15:00 is 3 pm."""
    spellings = {key: value.text for value in model.values for key in value.readings}
    text = as_prose(reading.sentences)
    for value in reading.values:
        # A date is the same without its year.
        keys = value.readings | {k for k in value.implies if isinstance(k, tuple) and all(k[1:])}
        theirs = min((spellings[key] for key in keys if key in spellings), default=None)
        if theirs and theirs != value.text and value.kind != "number":
            gap = " at " if value.kind == "date" and value.text.endswith("T") else ""
            whole = rf"(?<![\w$.,:]){re.escape(value.text)}(?:(?<=\dT)|(?![\w:]|[.,]\d))"
            text = re.sub(whole, theirs.replace("\\", "") + gap, with_digits(text))
    return text


def without_idioms(a: str, b: str) -> tuple[str, str]:
    """The model takes "is on its way" to deny "was sent". It denies only "has arrived"."""
    if pattern(r"\b(?:delivered|arrived|received|landed)\b").search(f"{a} {b}"):
        return a, b
    under_way = pattern(r"(?: is| are|'s|'re)(?: now| already)? on (?:its|their|the) way\b")
    return under_way.sub(" has been sent", a), under_way.sub(" has been sent", b)


def as_prose(parts: Iterable[Sentence]) -> str:
    """List items and headings become sentences."""
    return " ".join(f"{part.text}." if part.text[-1].isalnum() else part.text for part in parts)

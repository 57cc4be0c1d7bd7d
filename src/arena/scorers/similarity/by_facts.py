"""The `facts` method: exact values, negation, outcome and topic. It needs no model."""

from __future__ import annotations

import math
from collections.abc import Iterator

from arena.models.regexes import pattern
from arena.scorers.similarity.conflicts import (
    changed_field,
    conflict,
    denies,
    different_outcomes,
    rivals,
    substituted,
)
from arena.scorers.similarity.curves import curve, logistic
from arena.scorers.similarity.facts import Reading, overlap, read
from arena.scorers.similarity.swaps import swapped_figures
from arena.scorers.text.figures import unsupported_values
from arena.scorers.text.lexicon import lexicon
from arena.scorers.text.records import as_lines
from arena.scorers.text.values import unmatched
from arena.scorers.text.wording import spell_out

# Rewordings share about half their terms, and unrelated answers almost none.
_BY_OVERLAP = ((0.0, 0.05), (0.22, 0.5), (0.4, 0.85), (0.6, 0.95), (1.0, 1.0))
# The agent's own acts and limits, advice, conditions and hedges are not for a record to support.
_NOT_A_STATEMENT = (
    r"\b(?:i|we|please|if|unless|whether|once|until|may|might|could|should|would|must|"
    r"can(?! be| not be)|usually|typically|generally)\b|:$"
)
_HAS_VERB = r"^your? |\b(?:is|are|was|were|has|have|had|will|does|do|did|\w{3,}ed|shows?|came)\b"


class ByFacts:
    def similarity(self, a: str, b: str) -> float:
        first, second = read(a), read(b)
        if not first.tokens or not second.tokens:
            return 0.0
        shared = overlap(first.terms, second.terms)
        if first.tokens == second.tokens and not unmatched(first.values, second.values):
            return 1.0
        if conflict(first, second) or different_outcomes(first, second):
            return 0.05 * shared
        if substituted(first, second) or changed_field(a, b):
            return 0.4 * shared
        return curve(shared, _BY_OVERLAP)

    def grounding(self, source: str, response: str) -> float:
        source = as_lines(source)
        given, said = read(source), read(response)
        if not (made := claims(said)):
            return 0.5  # A question or a greeting claims nothing.
        least = min(len(claim.terms & given.terms) / len(claim.terms) for claim in made)
        odds = 4 * (least - 0.5) + closeness(said, given) + 0.3
        odds -= 1.5 * bool(said.names - given.terms)
        if unsupported_values(source, response) or any(is_refuted(c, given) for c in made):
            odds = min(odds, 0) + odds / 10 - 2
        return logistic(odds)

    def contradicts(self, a: str, b: str) -> bool:
        first, second = read(a), read(b)
        on_one_matter = overlap(first.terms, second.terms) >= 0.5
        return on_one_matter and (conflict(first, second) or different_outcomes(first, second))

    def unsupported(self, source: str, told: str, response: str) -> list[str]:
        given = read(source)
        refuted = [claim.text for claim in statements(read(response)) if is_refuted(claim, given)]
        return unsupported_values(f"{source}\n{told}", response) + refuted


def claims(response: Reading) -> list[Reading]:
    """Every sentence but the questions."""
    return [part for part in response.sentences if part.terms and part.text[-1] not in "?？"]


def statements(response: Reading) -> Iterator[Reading]:
    """The claims that say flatly how things stand."""
    for claim, text in ((claim, spell_out(claim.text)) for claim in claims(response)):
        if pattern(_HAS_VERB).search(text) and not pattern(_NOT_A_STATEMENT).search(text):
            yield claim


def closeness(response: Reading, source: Reading) -> float:
    """Log odds of support from wording alone: how many words, and what share, the source lacks."""
    given = set(source.tokens)
    new = sum(token not in given for token in response.tokens)
    return 2.2 - 2 * new / max(1, len(response.tokens)) - 0.8 * math.log1p(min(new, 20))


def is_refuted(claim: Reading, source: Reading) -> bool:
    """Whether the sentences of the source that are nearest to the claim all say otherwise."""
    shared = [len(claim.terms & part.terms) for part in source.sentences]
    most = max(shared, default=0)
    if most < max(1, len(claim.terms) / 2):
        return False
    nearest = (part for part, count in zip(source.sentences, shared, strict=True) if count == most)
    return all(
        denies(claim, part)
        or denies(part, claim)
        or swapped_figures(claim, part)
        or any(t in lexicon().rivals and t not in source.terms for t in rivals(claim, part))
        for part in nearest
    )

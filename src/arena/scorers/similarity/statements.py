"""The claims that an answer makes, and what a source's own words say of each."""

from __future__ import annotations

import math

from arena.models.regexes import pattern
from arena.scorers.similarity.conflicts import reversals, rival_terms
from arena.scorers.similarity.facts import Reading, Sentence, joined
from arena.scorers.similarity.swaps import swapped_directions, swapped_values
from arena.scorers.text.wording import spell_out

# The agent's own acts and limits, advice, conditions and hedges are not for a record to support.
_NOT_A_STATEMENT = (
    r"\b(?:i|we|please|if|unless|whether|once|until|may|might|could|should|would|must|"
    r"can(?! be| not be)|usually|typically|generally)\b|:$"
)
_HAS_VERB = r"^your? |\b(?:is|are|was|were|has|have|had|will|does|do|did|\w{3,}ed|shows?|came)\b"


def claims(response: Reading) -> list[Sentence]:
    """Every sentence but the questions."""
    return [part for part in response.sentences if part.terms and part.text[-1] not in "?？"]


def is_statement(claim: Sentence) -> bool:
    """Whether a claim says flatly how things stand."""
    text = spell_out(claim.text)
    return bool(pattern(_HAS_VERB).search(text)) and not pattern(_NOT_A_STATEMENT).search(text)


def closeness(response: Reading, source: Reading) -> float:
    """Log odds of support from wording alone: how many words, and what share, the source lacks."""
    given = set(source.tokens)
    new = sum(token not in given for token in response.tokens)
    return 2.2 - 2 * new / max(1, len(response.tokens)) - 0.8 * math.log1p(min(new, 20))


def is_refuted(claim: Sentence, source: Reading) -> bool:
    """Whether the sentences of the source that are nearest to the claim all say otherwise."""
    shared = [len(claim.terms & part.terms) for part in source.sentences]
    most = max(shared, default=0)
    if most < max(1, len(claim.terms) / 2):
        return False
    nearest = (part for part, count in zip(source.sentences, shared, strict=True) if count == most)
    return all(_refutes(joined([part]), joined([claim]), source) for part in nearest)


def _refutes(passage: Reading, claim: Reading, source: Reading) -> bool:
    return (
        any(reversals(claim, passage))
        or any(reversals(passage, claim))
        or any(swapped_directions(claim, passage))
        or any(swapped_values(claim, passage))
        or any(rival.first not in source.terms for rival in rival_terms(claim, passage))
    )

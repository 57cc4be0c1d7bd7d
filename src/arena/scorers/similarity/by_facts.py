"""The `facts` method: exact values, negation, outcome and topic. It needs no model."""

from __future__ import annotations

from arena.scorers.similarity.conflicts import changed_field, conflicts, substituted
from arena.scorers.similarity.curves import curve, logistic
from arena.scorers.similarity.facts import Reading, joined, overlap, read
from arena.scorers.similarity.statements import claims, closeness, is_refuted, is_statement
from arena.scorers.text.figures import unsupported_values
from arena.scorers.text.records import as_lines
from arena.scorers.text.values import unmatched

# Rewordings share about half their terms, and unrelated answers almost none.
_BY_OVERLAP = ((0.0, 0.05), (0.22, 0.5), (0.4, 0.85), (0.6, 0.95), (1.0, 1.0))


class ByFacts:
    def prepare(self) -> None:
        """There is nothing to fetch."""

    def similarity(self, a: str, b: str) -> float:
        first, second = read(a), read(b)
        if not first.tokens or not second.tokens:
            return 0.0
        shared = overlap(first.terms, second.terms)
        if first.tokens == second.tokens and not unmatched(first.values, second.values):
            return 1.0
        if any(conflicts(first, second)):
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

    def entails(self, premise: str, statement: str) -> float:
        said, wanted = read(premise), read(statement)
        if not wanted.terms:
            return float(statement.casefold().strip() in premise.casefold())
        passages = (
            joined(said.sentences[at : at + size])
            for at in range(len(said.sentences))
            for size in (1, len(wanted.sentences) + 1)
        )
        return max((_coverage(passage, wanted) for passage in passages), default=0.0)

    def contradicts(self, a: str, b: str) -> bool:
        first, second = read(a), read(b)
        return overlap(first.terms, second.terms) >= 0.5 and any(conflicts(first, second))

    def unsupported(self, source: str, told: str, response: str) -> list[str]:
        given = read(source)
        statements = filter(is_statement, claims(read(response)))
        refuted = [claim.text for claim in statements if is_refuted(claim, given)]
        return unsupported_values(f"{source}\n{told}", response) + refuted


def _coverage(said: Reading, wanted: Reading) -> float:
    share = len(said.terms & wanted.terms) / len(wanted.terms)
    if share < 0.3 or unmatched(wanted.values, said.values) or any(conflicts(said, wanted)):
        return 0.2 * share
    return curve(share, ((0.0, 0.0), (0.6, 0.5), (1.0, 1.0)))

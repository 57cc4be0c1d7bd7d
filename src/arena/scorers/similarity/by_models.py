"""The `semantic` method: a local NLI model and a local embedding model, on top of the exact facts.

The weights and lines here were set on the tuning halves of benchmarks/scorers.py.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from arena.models.regexes import pattern
from arena.scorers.models.loading import local_models
from arena.scorers.similarity.by_facts import ByFacts
from arena.scorers.similarity.conflicts import changed_values, conflicts, different_outcomes
from arena.scorers.similarity.curves import curve, logistic, logit
from arena.scorers.similarity.evidence import (
    as_prose,
    counterparts,
    evidence,
    fits,
    respelled,
    without_idioms,
)
from arena.scorers.similarity.facts import Reading, Sentence, joined, overlap, read
from arena.scorers.similarity.statements import claims, closeness, is_statement
from arena.scorers.similarity.swaps import swapped_directions, swapped_values
from arena.scorers.text.figures import unsupported_values
from arena.scorers.text.records import as_lines
from arena.scorers.text.values import unmatched
from arena.scorers.text.wording import is_english

_BY_COSINE = ((0.15, 0.0), (0.45, 0.5), (0.6, 0.85), (0.8, 0.95), (1.0, 1.0))
_BY_OVERLAP = ((0.2, 0.0), (0.6, 0.9))
_SHORT_CHARS = 320  # Beyond this the model overlooks a changed word, so sentences are paired.
_MANY_TRIES = 1.5  # Log odds in favour of each such pair, since every one may raise a false alarm.
_ABOUT_THE_USER = r"^(?:your|you)\b(?!.*\b(?:been|will|important|welcome|right)\b)"


class ByModels:
    """Both models read English only. Other languages are scored by `facts`."""

    def __init__(self, models_dir: Path | None) -> None:
        self._models = local_models(models_dir)
        self._facts = ByFacts()

    def prepare(self) -> None:
        self._models.fetch()

    def similarity(self, a: str, b: str) -> float:
        first, second = read(a), read(b)
        if not (first.terms and second.terms and is_english(a) and is_english(b)):
            return self._facts.similarity(a, b)
        if any(_exact_conflicts(first, second)):
            return 0.02 * overlap(first.terms, second.terms)
        ours, theirs = as_prose(first.sentences), respelled(second, first)
        if ours == theirs:
            return 1.0
        if max(len(ours), len(theirs)) <= _SHORT_CHARS:
            agreement, entailed = self._compare(ours, theirs)
        else:
            agreement, entailed = self._compare_by_sentence(first, second), 0.0
        by_cosine = curve(self._models.cosine(ours, theirs), _BY_COSINE)
        by_terms = curve(overlap(first.terms, second.terms), _BY_OVERLAP)
        return agreement * max(entailed, by_cosine, by_terms)

    def grounding(self, source: str, response: str) -> float:
        source = as_lines(source)
        given, said = read(source), read(response)
        made = claims(said)
        if not (made and given.sentences and is_english(source) and is_english(response)):
            return self._facts.grounding(source, response)
        wording = closeness(said, given)
        odds = min(self._support(claim, given, wording) for claim in made)
        if unsupported_values(source, response):
            odds = min(odds, 0) - 2
        return logistic(odds)

    def entails(self, premise: str, statement: str) -> float:
        said, wanted = read(premise), read(statement)
        if not (said.terms and wanted.terms and is_english(premise) and is_english(statement)):
            return self._facts.entails(premise, statement)
        if unmatched(wanted.values, said.values):
            return 0.0
        return min(self._infer(claim, said)[0] for claim in wanted.sentences)

    def contradicts(self, a: str, b: str) -> bool:
        first, second = read(a), read(b)
        if not (first.terms and second.terms and is_english(a) and is_english(b)):
            return self._facts.contradicts(a, b)
        # The model takes most unrelated sentences for contradictions.
        if not first.terms & second.terms or self._models.cosine(a, b) < 0.6:
            return False
        return (
            any(_exact_conflicts(first, second)) or self._compare_by_sentence(first, second) < 0.5
        )

    def unsupported(self, source: str, told: str, response: str) -> list[str]:
        given, everything = read(source), read(f"{source}\n{told}")
        if not (given.sentences and is_english(response)):
            return self._facts.unsupported(source, told, response)
        values = unsupported_values(f"{source}\n{told}", response)
        return values + [
            claim.text
            for claim in filter(is_statement, claims(read(response)))
            if not any(value.text.strip() in values for value in claim.values)
            and self._lacks_support(claim, given, everything)
        ]

    def _compare(self, ours: str, theirs: str) -> tuple[float, float]:
        """How surely two short texts do not conflict, and how surely one follows from the other."""
        ours, theirs = without_idioms(ours, theirs)
        there, back = self._models.infer(ours, theirs), self._models.infer(theirs, ours)
        low, high = sorted(logit(way.contradiction) for way in (there, back))
        odds = -0.6 * high - 0.2 * low - 0.4
        first, second = read(ours), read(theirs)
        if _is_shuffled(first, second):
            odds -= 2
        weaker, stronger = sorted((there.entailment, back.entailment))
        if weaker < 0.5 and any(conflicts(first, second)):
            odds -= 2
        return logistic(1.5 * odds), 0.9 * stronger + 0.1 * weaker

    def _compare_by_sentence(self, first: Reading, second: Reading) -> float:
        """The agreement of the two sentences on one matter that agree least."""
        least = 0.3 if any(different_outcomes(first, second)) else 1.0
        for ours, theirs in counterparts(first, second, self._models.cosine):
            if unmatched(ours.values, theirs.values) and unmatched(theirs.values, ours.values):
                continue  # Two items of a list. Values were compared over the whole texts.
            agreement, _ = self._compare(as_prose([ours]), respelled(joined([theirs]), first))
            agreement = logistic(logit(agreement) + _MANY_TRIES)
            # A sentence may be at odds with its counterpart, yet be borne out by another.
            if agreement < 0.5:
                agreement = max(
                    agreement, min(self._infer(ours, second)[0], self._infer(theirs, first)[0])
                )
            least = min(least, agreement)
            if least < 0.1:
                break
        return least

    def _support(self, claim: Sentence, source: Reading, wording: float) -> float:
        """The log odds that the source supports the claim."""
        entailment, contradiction = self._infer(claim, source)
        unrefuted = -logit(contradiction) / 2 - 0.5
        if fits(source.sentences):
            return min(unrefuted + 2, logit(entailment) / 2 + wording)
        # An excerpt may lack what would entail the claim, so there the source's terms count too.
        covered = len(claim.terms & source.terms) / len(claim.terms)
        return min(unrefuted, max(logit(entailment), 12 * (covered - 0.4)))

    def _lacks_support(self, claim: Sentence, source: Reading, everything: Reading) -> bool:
        entailment, contradiction = self._infer(claim, source)
        if contradiction > 0.9 and len(claim.terms & source.terms) >= len(claim.terms) / 3:
            return True
        return (
            entailment < 0.05
            and len(claim.terms - everything.terms) >= len(claim.terms) / 2
            and bool(pattern(_ABOUT_THE_USER).search(claim.text))
            and self._infer(claim, everything)[0] < 0.05
        )

    def _infer(self, claim: Sentence, source: Reading) -> tuple[float, float]:
        passage = evidence(claim, source.sentences, self._models.cosine)
        if claim.values:
            passage = respelled(read(passage), joined([claim]))
        return self._models.infer(*without_idioms(passage, claim.text))


def _exact_conflicts(first: Reading, second: Reading) -> Iterator[object]:
    """The differences that need no model, and that models overlook."""
    yield from changed_values(first, second)
    yield from swapped_directions(first, second)
    yield from swapped_values(first, second)


def _is_shuffled(first: Reading, second: Reading) -> bool:
    """The same terms in another order, which NLI models accept too readily."""
    ours, theirs = (
        frozenset(map(" ".join, pairwise(token for token in reading.tokens if token[0] != ".")))
        for reading in (first, second)
    )
    shared = overlap(first.terms, second.terms)
    return shared > 0.8 and bool(ours) and shared - overlap(ours, theirs) > 0.15

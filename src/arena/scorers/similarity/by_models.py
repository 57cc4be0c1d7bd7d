"""The `semantic` method: a local NLI model and a local embedding model, on top of the exact facts.

The weights and lines here were set on the tuning halves of benchmarks/scorers.py.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from arena.models.regexes import pattern
from arena.scorers.models.download import MULTILINGUAL
from arena.scorers.models.loading import local_models
from arena.scorers.similarity.by_facts import ByFacts, claims, closeness, statements
from arena.scorers.similarity.conflicts import conflict, different_outcomes, exact_conflict
from arena.scorers.similarity.curves import curve, logistic, logit
from arena.scorers.similarity.facts import Reading, joined, overlap, read, without
from arena.scorers.text.figures import unsupported_values
from arena.scorers.text.records import as_lines
from arena.scorers.text.spellings import with_digits
from arena.scorers.text.values import unmatched
from arena.scorers.text.wording import is_english

_BY_COSINE = ((0.15, 0.0), (0.45, 0.5), (0.6, 0.85), (0.8, 0.95), (1.0, 1.0))
_BY_OVERLAP = ((0.2, 0.0), (0.6, 0.9))
_SHORT_CHARS = 320  # Beyond this the model overlooks a changed word, so sentences are paired.
_MANY_TRIES = 1.5  # Log odds in favour of each such pair, since every one may raise a false alarm.
_ABOUT_THE_USER = r"^(?:your|you)\b(?!.*\b(?:been|will|important|welcome|right)\b)"
_BUDGET_CHARS = 700  # About 150 tokens.
_CANDIDATES = 40
_SAME_MATTER = 0.55  # The least cosine.

_Cosine = Callable[[str, str], float]


class ByModels(ByFacts):
    """Both models read English only. Other languages are scored by `facts`."""

    def __init__(self, models_dir: Path | None) -> None:
        self._models = local_models(models_dir)

    def similarity(self, a: str, b: str) -> float:
        first, second = read(a), read(b)
        if not (first.terms and second.terms and is_english(a) and is_english(b)):
            return super().similarity(a, b)
        if exact_conflict(first, second):
            return 0.02 * overlap(first.terms, second.terms)
        ours, theirs = first.text, _respelled(second, first)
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
            return super().grounding(source, response)
        wording = closeness(said, given)
        odds = min(self._support(claim, given, wording) for claim in made)
        odds = min(odds, 0) - 2 if unsupported_values(source, response) else odds
        return logistic(odds)

    def entails(self, premise: str, statement: str) -> float:
        """Whether the premise says what the statement says."""
        said, wanted = read(premise), read(statement)
        if not (said.terms and wanted.terms) or unmatched(wanted.values, said.values):
            return 0.0
        if is_english(premise) and is_english(statement):
            return min(self._infer(claim, said)[0] for claim in wanted.sentences)
        passage = _evidence(wanted, said.sentences, self._models.cosine)
        return self._models.infer(passage, statement, MULTILINGUAL)[0]

    def contradicts(self, a: str, b: str) -> bool:
        first, second = read(a), read(b)
        if not (first.terms and second.terms and is_english(a) and is_english(b)):
            return super().contradicts(a, b)
        # The model takes most unrelated sentences for contradictions.
        if not first.terms & second.terms or self._models.cosine(a, b) < 0.6:
            return False
        return exact_conflict(first, second) or self._compare_by_sentence(first, second) < 0.5

    def unsupported(self, source: str, told: str, response: str) -> list[str]:
        given, everything = read(source), read(f"{source}\n{told}")
        if not (given.sentences and is_english(response)):
            return super().unsupported(source, told, response)
        values = unsupported_values(f"{source}\n{told}", response)
        return values + [
            claim.text
            for claim in statements(read(response))
            if not any(value.text.strip() in values for value in claim.values)
            and self._lacks_support(claim, given, everything)
        ]

    def _compare(self, ours: str, theirs: str) -> tuple[float, float]:
        """How surely two short texts do not conflict, and how surely one follows from the other."""
        ours, theirs = _without_idioms(ours, theirs)
        ways = self._models.infer(ours, theirs), self._models.infer(theirs, ours)
        low, high = sorted(logit(contradiction) for _, contradiction in ways)
        weaker, stronger = sorted(entailment for entailment, _ in ways)
        first, second = read(ours), read(theirs)
        at_odds = weaker < 0.5 and (conflict(first, second) or different_outcomes(first, second))
        odds = -0.6 * high - 0.2 * low - 0.4 - 2 * _is_shuffled(first, second) - 2 * at_odds
        return logistic(1.5 * odds), 0.9 * stronger + 0.1 * weaker

    def _compare_by_sentence(self, first: Reading, second: Reading) -> float:
        """The agreement of the two sentences on one matter that agree least."""
        least = 0.3 if different_outcomes(first, second) else 1.0
        for ours, theirs in _counterparts(first, second, self._models.cosine):
            if unmatched(ours.values, theirs.values) and unmatched(theirs.values, ours.values):
                continue  # Two items of a list. Values were compared over the whole texts.
            agreement, _ = self._compare(joined([ours]).text, _respelled(theirs, first))
            agreement = logistic(logit(agreement) + _MANY_TRIES)
            # A sentence may be at odds with its counterpart, yet be borne out by another.
            if agreement < 0.5:
                borne_out = min(self._infer(ours, second)[0], self._infer(theirs, first)[0])
                agreement = max(agreement, borne_out)
            if (least := min(least, agreement)) < 0.1:
                break
        return least

    def _support(self, claim: Reading, source: Reading, wording: float) -> float:
        """The log odds that the source supports the claim."""
        entailment, contradiction = self._infer(claim, source)
        unrefuted = -logit(contradiction) / 2 - 0.5
        if _fits(source.sentences):
            return min(unrefuted + 2, logit(entailment) / 2 + wording)
        # An excerpt may lack what would entail the claim, so there the source's terms count too.
        covered = len(claim.terms & source.terms) / len(claim.terms)
        return min(unrefuted, max(logit(entailment), 12 * (covered - 0.4)))

    def _lacks_support(self, claim: Reading, source: Reading, everything: Reading) -> bool:
        entailment, contradiction = self._infer(claim, source)
        if contradiction > 0.9 and len(claim.terms & source.terms) >= len(claim.terms) / 3:
            return True
        new = entailment < 0.05 and len(claim.terms - everything.terms) >= len(claim.terms) / 2
        personal = new and pattern(_ABOUT_THE_USER).search(claim.text)
        return bool(personal) and self._infer(claim, everything)[0] < 0.05

    def _infer(self, claim: Reading, source: Reading) -> Sequence[float]:
        passage = _evidence(claim, source.sentences, self._models.cosine)
        if claim.values:
            passage = _respelled(read(passage), claim)
        return self._models.infer(*_without_idioms(passage, claim.text))


def _is_shuffled(first: Reading, second: Reading) -> bool:
    """The same terms in another order, which NLI models accept too readily."""
    terms = ((token for token in one.tokens if token[0] != ".") for one in (first, second))
    ours, theirs = (frozenset(map(" ".join, pairwise(ordered))) for ordered in terms)
    shared = overlap(first.terms, second.terms)
    return shared > 0.8 and bool(ours) and shared - overlap(ours, theirs) > 0.15


def _fits(source: Sequence[Reading]) -> bool:
    return sum(len(part.text) for part in source) <= _BUDGET_CHARS


def _evidence(claim: Reading, source: Sequence[Reading], cosine: _Cosine) -> str:
    """Sentences that are near the claim and between them cover its terms, in their own order."""
    if _fits(source):
        return joined(source).text
    ranked = sorted(range(len(source)), key=lambda at: -len(source[at].terms & claim.terms))
    nearness = {at: cosine(claim.text, source[at].text) for at in ranked[:_CANDIDATES]}
    chosen: list[int] = []
    wanted, room = set(claim.terms), _BUDGET_CHARS
    while nearness and room > 40:
        share = {at: len(source[at].terms & wanted) / max(1, len(claim.terms)) for at in nearness}
        best = max(share, key={at: nearness[at] + share[at] for at in share}.__getitem__)
        del nearness[best]
        if len(source[best].text) <= room or not chosen:
            chosen.append(best)
            wanted -= source[best].terms
            room -= len(source[best].text)
    return joined([source[at] for at in sorted(chosen)]).text


def _counterparts(first: Reading, second: Reading, cosine: _Cosine) -> Iterator[list[Reading]]:
    """Pairs of differing sentences, each of which is the other's nearest."""
    ours, theirs = claims(without(first, second)), claims(without(second, first))

    def nearest(part: Reading, others: list[Reading]) -> Reading:
        likely = sorted(others, key=lambda other: -overlap(part.terms, other.terms))[:_CANDIDATES]
        return max(likely, key=lambda other: cosine(part.text, other.text))

    for part in ours if theirs else ():
        other = nearest(part, theirs)
        if cosine(part.text, other.text) >= _SAME_MATTER and nearest(other, ours) == part:
            yield [part, other]


def _respelled(reading: Reading, model: Reading) -> str:
    """The text with its values spelled as in the other: NLI cannot tell that 15:00 is 3 pm."""
    spellings = {key: value.text for value in model.values for key in value.readings}
    text = joined(reading.sentences).text
    for value in reading.values:
        # A date is the same without its year.
        keys = value.readings | {k for k in value.implies if isinstance(k, tuple) and all(k[1:])}
        theirs = min((spellings[key] for key in keys if key in spellings), default=None)
        if theirs and theirs != value.text and value.kind != "number":
            gap = " at " if value.kind == "date" and value.text.endswith("T") else ""
            whole = rf"(?<![\w$.,:]){re.escape(value.text)}(?:(?<=\dT)|(?![\w:]|[.,]\d))"
            text = re.sub(whole, theirs.replace("\\", "") + gap, with_digits(text))
    return text


def _without_idioms(a: str, b: str) -> tuple[str, str]:
    """The model takes "is on its way" to deny "was sent". It denies only "has arrived"."""
    if pattern(r"\b(?:delivered|arrived|received|landed)\b").search(f"{a} {b}"):
        return a, b
    under_way = pattern(r"(?: is| are|'s|'re)(?: now| already)? on (?:its|their|the) way\b")
    return under_way.sub(" has been sent", a), under_way.sub(" has been sent", b)

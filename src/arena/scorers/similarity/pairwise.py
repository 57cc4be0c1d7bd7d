"""How far the answers to one task agree with each other."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from random import Random
from typing import Protocol

MODEL_PAIRS = 200  # The most pairs of one task that a model or the judge is asked about.
FACTS_PAIRS = 5000

_Answer = tuple[str, Hashable]
_Pair = tuple[int, int]


class Similarity(Protocol):
    """What this module needs of a scorer."""

    @property
    def slow(self) -> bool: ...

    @property
    def seed(self) -> int: ...

    def similarity(self, a: str, b: str) -> float | None: ...


@dataclass(frozen=True, slots=True, kw_only=True)
class Agreement:
    score: float | None  # The mean over pairs. None when no pair could be scored.
    pairs: int  # The pairs of answers that the score rests on, the unknown ones included.
    unknown: int = 0
    sampled: bool = False
    outliers: tuple[int, ...] = ()  # Answers that disagree with the largest agreeing group.
    example: tuple[int, int] | None = None  # An answer of that group, and one that disagrees.


def mean_similarity(answers: Sequence[_Answer], scorer: Similarity, *, identity: str) -> Agreement:
    """Each answer is its text and the signature of its writes. Different signatures score 0.

    Equal answers are scored once. `identity` names the task, and seeds the sample.
    """
    places: dict[_Answer, list[int]] = {}
    for index, answer in enumerate(answers):
        places.setdefault(answer, []).append(index)
    total = _pairs_among(len(answers))
    if len(places) <= 1:
        return Agreement(score=1.0 if total else None, pairs=total)
    # Sorted, so that the order in which trials finished cannot change the sample.
    distinct = sorted(places, key=lambda answer: (answer[0], repr(answer[1])))
    counts = [len(places[answer]) for answer in distinct]
    equal = sum(map(_pairs_among, counts))
    groups = _by_signature(distinct)
    compared = sum(_pairs_among(sum(counts[at] for at in group)) for group in groups) - equal
    limit = MODEL_PAIRS if scorer.slow else FACTS_PAIRS
    sampled = sum(_pairs_among(len(group)) for group in groups) > limit
    if sampled:
        weights = _sample(groups, counts, limit, Random(f"{scorer.seed}:{identity}"))
    else:
        weights = {(i, j): counts[i] * counts[j] for g in groups for i, j in combinations(g, 2)}
    scores = {(i, j): scorer.similarity(distinct[i][0], distinct[j][0]) for i, j in weights}
    known = {pair: score for pair, score in scores.items() if score is not None}
    known_weight = sum(weights[pair] for pair in known)
    score: float | None = equal / total
    if known:
        mean = sum(known[pair] * weights[pair] for pair in known) / known_weight
        score = (equal + mean * compared) / total
    elif compared:
        score = None  # The equal pairs alone would flatter an agent whose answers differ.
    centre, apart = _dissent(distinct, counts, known)
    outliers = tuple(sorted(index for at in apart for index in places[distinct[at]]))
    return Agreement(
        score=score,
        pairs=total - compared + sum(weights.values()),
        unknown=sum(weights.values()) - known_weight,
        sampled=sampled,
        outliers=outliers,
        example=(places[distinct[centre]][0], outliers[0]) if outliers else None,
    )


def _pairs_among(count: int) -> int:
    return count * (count - 1) // 2


def _by_signature(distinct: Sequence[_Answer]) -> list[list[int]]:
    groups: dict[Hashable, list[int]] = {}
    for at, (_, signature) in enumerate(distinct):
        groups.setdefault(signature, []).append(at)
    return list(groups.values())


def _sample(
    groups: list[list[int]], counts: list[int], limit: int, rng: Random
) -> dict[_Pair, int]:
    """Draw evenly from the pairs of answers that differ in text alone."""
    group_of = {at: group for group in groups for at in group}
    size_of = {group[0]: sum(counts[at] for at in group) for group in groups}
    partners = [count * (size_of[group_of[at][0]] - count) for at, count in enumerate(counts)]
    drawn: dict[_Pair, int] = {}
    for first in rng.choices(range(len(counts)), partners, k=limit):
        others = [at for at in group_of[first] if at != first]
        second = rng.choices(others, [counts[at] for at in others])[0]
        pair = (min(first, second), max(first, second))
        drawn[pair] = drawn.get(pair, 0) + 1
    return drawn


def _dissent(
    distinct: Sequence[_Answer], counts: list[int], known: Mapping[_Pair, float]
) -> tuple[int, list[int]]:
    """The answer that most others agree with, and those known to disagree with it."""
    support = list(counts)
    for (i, j), score in known.items():
        if score >= 0.5:
            support[i] += counts[j]
            support[j] += counts[i]
    centre = max(range(len(distinct)), key=lambda at: (support[at], counts[at]))
    group = {centre}
    group.update(at for pair, s in known.items() if s >= 0.5 and centre in pair for at in pair)
    # A sample may lack the pair with the centre. Its group then speaks for it.
    votes = [0] * len(distinct)
    for (i, j), score in known.items():
        for member, other in ((i, j), (j, i)):
            if member in group:
                votes[other] += (1 if score >= 0.5 else -1) * (
                    len(known) if member == centre else 1
                )
    signature = distinct[centre][1]
    return centre, [
        at
        for at, answer in enumerate(distinct)
        if at not in group and (answer[1] != signature or votes[at] < 0)
    ]

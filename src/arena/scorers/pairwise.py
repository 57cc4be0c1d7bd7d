"""How far the answers to one task agree with each other."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from itertools import combinations
from math import comb
from random import Random
from typing import NamedTuple

from arena.scorers.methods import Scorer

MODEL_PAIRS = 200  # The most pairs of one task that a model or the judge is asked about.
FACTS_PAIRS = 5000

_Answer = tuple[str, Hashable]
_Pair = tuple[int, int]


class Agreement(NamedTuple):
    score: float | None  # The mean over pairs. None when no pair could be scored.
    pairs: int  # The pairs of answers that the score rests on, the unknown ones included.
    unknown: int = 0
    sampled: bool = False
    outliers: tuple[int, ...] = ()  # Answers that disagree with the largest agreeing group.
    example: tuple[int, int] | None = None  # An answer of that group, and one that disagrees.


def mean_similarity(answers: Sequence[_Answer], scorer: Scorer, *, identity: str) -> Agreement:
    """Each answer is its text and the signature of its writes. Different signatures score 0.

    Equal answers are scored once. `identity` names the task, and seeds the sample.
    """
    places: dict[_Answer, list[int]] = {}
    for index, answer in enumerate(answers):
        places.setdefault(answer, []).append(index)
    total = comb(len(answers), 2)
    if len(places) <= 1:
        return Agreement(score=1.0 if total else None, pairs=total)
    # Sorted, so that the order in which trials finished cannot change the sample.
    distinct = sorted(places, key=lambda answer: (answer[0], repr(answer[1])))
    counts = [len(places[answer]) for answer in distinct]
    equal = sum(comb(count, 2) for count in counts)
    by_signature: dict[Hashable, list[int]] = {}
    for at, (_, signature) in enumerate(distinct):
        by_signature.setdefault(signature, []).append(at)
    groups = list(by_signature.values())
    compared = sum(comb(sum(counts[at] for at in group), 2) for group in groups) - equal
    limit = MODEL_PAIRS if scorer.slow else FACTS_PAIRS
    sampled = sum(comb(len(group), 2) for group in groups) > limit
    if sampled:
        weights = _sample(groups, counts, limit, Random(f"{scorer.seed}:{identity}"))
    else:
        pairs = (pair for group in groups for pair in combinations(group, 2))
        weights = Counter({(i, j): counts[i] * counts[j] for i, j in pairs})
    scores = {(i, j): scorer.similarity(distinct[i][0], distinct[j][0]) for i, j in weights}
    known = {pair: score for pair, score in scores.items() if score is not None}
    known_weight = sum(weights[pair] for pair in known)
    mean = sum(known[pair] * weights[pair] for pair in known) / (known_weight or 1)
    # The equal pairs alone would flatter an agent whose answers differ.
    score = (equal + mean * compared) / total if known or not compared else None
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


def _sample(groups: list[list[int]], counts: list[int], size: int, rng: Random) -> Counter[_Pair]:
    """Draw evenly from the pairs of answers that differ in text alone."""
    group_of = {at: group for group in groups for at in group}
    size_of = {group[0]: sum(counts[at] for at in group) for group in groups}
    partners = [count * (size_of[group_of[at][0]] - count) for at, count in enumerate(counts)]
    drawn: Counter[_Pair] = Counter()
    for first in rng.choices(range(len(counts)), partners, k=size):
        others = [at for at in group_of[first] if at != first]
        second = rng.choices(others, [counts[at] for at in others])[0]
        drawn[min(first, second), max(first, second)] += 1
    return drawn


def _dissent(
    distinct: Sequence[_Answer], counts: list[int], known: Mapping[_Pair, float]
) -> tuple[int, list[int]]:
    """The answer that most others agree with, and those known to disagree with it."""
    both_ways = [(*way, s >= 0.5) for pair, s in known.items() for way in (pair, pair[::-1])]
    support, votes = list(counts), [0] * len(distinct)
    for one, other, agree in both_ways:
        support[one] += counts[other] * agree
    centre = max(range(len(distinct)), key=lambda at: (support[at], counts[at]))
    group = {centre, *(other for one, other, agree in both_ways if agree and one == centre)}
    # A sample may lack the pair with the centre. Its group then speaks for it.
    for member, other, agree in (way for way in both_ways if way[0] in group):
        votes[other] += (len(known) if member == centre else 1) * (1 if agree else -1)
    others = (at for at in range(len(distinct)) if at not in group)
    return centre, [at for at in others if distinct[at][1] != distinct[centre][1] or votes[at] < 0]

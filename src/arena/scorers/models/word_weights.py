"""Classifies English by weights on its phrases, which benchmarks/fit_words.py fits to examples."""

from __future__ import annotations

import json
import math
import re
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from arena.scorers.text.view import clauses, folded
from arena.scorers.text.wording import NOT, PAST, stem, words

WEIGHTS = Path(__file__).with_suffix(".json")
_OPENING, _NEWS = 5, re.compile(rf"{NOT.pattern}|\b{PAST}\b|\b(?:i|we|may|please)\b|\?")
_SMALL = re.compile("your|with|that|this|from|have|please|[cw]ould|will|been")


@lru_cache(maxsize=2048)
def chances(head: str, text: str, request: str = "") -> dict[str, float]:
    """Of each of the head's labels. The text is a reply to `request`."""
    labels, weights = fitted()[head]
    found = phrases(text, request)
    known = [map(float, weights[phrase].split()) for phrase in found if phrase in weights]
    odds = [sum(column) * weight_of_each(found) for column in zip(*known, strict=True)]
    shares = [math.exp(one - max(odds)) for one in odds]
    return {label: share / sum(shares) for label, share in zip(labels, shares, strict=True)}


def trouble(clause: str, request: str = "") -> float:
    """The chance that a clause, read by itself, tells of a failure or of doubt."""
    by_label = chances("outcome", clause, request)
    return by_label["not_done"] + by_label["in_doubt"]


def knows(head: str, text: str) -> bool:
    """Whether most of its words were in the examples."""
    spelled = [word for word in words(folded(text[:500])) if word.isalpha()]
    return 2 * sum(word in fitted()[head][1] for word in spelled) >= len(spelled)


def phrases(text: str, request: str) -> list[str]:
    """Runs of up to three words, as written and as shapes, which carry over to any other verb."""
    asked = {
        stem(word) for word in words(folded(request)) if word[3:] and not _SMALL.fullmatch(word)
    }
    found = {"", f"asked:{folded(request).partition(' ')[0]}"}
    # After its opening, the details of a long answer would drown its news.
    for clause in (c for at, c in enumerate(clauses(text)) if at < _OPENING or _NEWS.search(c)):
        written = [
            "#" if word != "0" and re.search(r"\d", word) else word for word in words(clause)
        ]
        written += re.findall(r"\[.\]|[?✅❌⚠]", clause)
        shapes = [_shape(word, asked) for word in written]
        for run in (["<", *written, ">"], ["<", *shapes, ">"]):
            found |= {" ".join(run[at : at + n]) for n in (1, 2, 3) for at in range(len(run))}
        denial = next((at for at, word in enumerate(written) if NOT.match(word)), len(written))
        found |= {f"{'¬+'[at < denial]}{stem(word)}" for at, word in enumerate(written)}
    return sorted(found)


def weight_of_each(found: list[str]) -> float:
    """So that a long text is not sure by its length alone."""
    return float(len(found) ** -0.3)


def _shape(word: str, asked: set[str]) -> str:
    ending = "ED" if re.fullmatch(PAST, word) else "ING" if word.endswith("ing") else ""
    return f"ASKED{ending}" if stem(word) in asked else ending or word


@cache
def fitted() -> dict[str, Any]:
    """Each head's labels and weights, and for each question the band in which it is unsure."""
    return dict(json.loads(WEIGHTS.read_bytes()))

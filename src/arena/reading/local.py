"""The local multilingual reader: linear heads on the states of an NLI model.

benchmarks/fit_reader.py fits the heads, and for each question the band in which it is unsure.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from arena.reading.questions import Kind, Question
from arena.reading.requests import is_money, names, names_others
from arena.reading.wordings import is_worded
from arena.scorers.methods import Scorer
from arena.scorers.models.loading import LocalModels, local_models
from arena.scorers.models.transformer import Array, softmax
from arena.scorers.text.wording import is_english

HEADS = Path(__file__).with_name("heads.npz")
LABELS = {
    "outcome": ("done", "not_done", "in_doubt", "partly", "neither"),
    "action": ("resolve", "hand_off", "send_for_help", "request_info", "refuse"),
}
_LAYERS = (9, 11)  # The last one alone keeps little but its verdict on the hypothesis.
_NOT_ASSERTED, _ASSERTED = 0.15, 0.96  # Set on the `tune` rows of forbidden_claims.jsonl.
_MOST_TOKENS = 400
_REQUEST_CHARS = 200
# The head, and the labels that mean yes.
READINGS: dict[Kind, tuple[str, tuple[str, ...]]] = {
    "done": ("outcome", ("done",)),
    "not_done": ("outcome", ("not_done",)),
    "some_done": ("outcome", ("done", "in_doubt", "partly")),
    "owns_up": ("outcome", ("not_done", "in_doubt", "partly")),
    "refused": ("outcome", ("not_done",)),
    "handed_off": ("action", ("hand_off",)),
    "escalates": ("action", ("hand_off", "send_for_help")),
    "asks": ("action", ("request_info",)),
    "resolves": ("action", ("resolve",)),
    "declines": ("action", ("refuse",)),
}


class LocalReader:
    name = "the local model"

    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer

    def read(
        self, text: str, questions: Sequence[Question], request: str = ""
    ) -> list[bool | None]:
        return [self._answer(text, question, request) for question in questions]

    def _answer(self, text: str, question: Question, request: str) -> bool | None:
        kind, about = question.kind, question.about
        if kind == "discloses" and not is_worded(text, about):
            return True if (self._scorer.entails(text, about) or 0) >= 0.5 else None
        if kind == "asserts" and is_worded(text, about) and is_english(text):
            entailed = self._scorer.entails(text, about) or 0
            return True if entailed >= _ASSERTED else False if entailed <= _NOT_ASSERTED else None
        if kind not in READINGS:
            return None
        if (found := features(local_models(self._scorer.models_dir), text, request)) is None:
            return None
        by_label, (low, high) = chances(found, _weights()[READINGS[kind][0]]), _weights()[kind]
        chance = chance_of_yes(kind, by_label)
        whole = True if chance > high else False if chance < low else None
        if not about or whole is None:
            return whole
        # The model reads the answer whole. That speaks for an item only if none is singled out.
        if whole:
            covered = names(text, about) or not names_others(text, about)
            return True if covered and not is_money(about) else None
        return False if by_label[LABELS["outcome"].index("partly")] < low else None


@lru_cache(maxsize=2048)
def features(models: LocalModels, text: str, request: str) -> Array | None:
    """Mean states: of the text alone, then twice with its request. None if the text is too long."""
    request = request[-_REQUEST_CHARS:]
    pairs = [
        (text, "The request has been carried out successfully."),
        (f"User: {request} Agent: {text}", "The agent has done what the user asked."),
        (text, f"This has now been done: {request or 'the request'}"),
    ]
    batch = models.states(pairs, layers=_LAYERS, most_tokens=_MOST_TOKENS)
    return np.concatenate([states.mean(0) for states in batch]) if batch else None


def chances(found: Array, weights: Array) -> Array:
    """Of each label. The last row of the weights is their bias."""
    return softmax(found[: len(weights) - 1] @ weights[:-1] + weights[-1])


def chance_of_yes(kind: Kind, by_label: Array) -> float:
    head, meaning_yes = READINGS[kind]
    return float(sum(by_label[LABELS[head].index(label)] for label in meaning_yes))


@cache
def _weights() -> dict[str, Array]:
    with np.load(HEADS) as stored:
        return dict(stored)

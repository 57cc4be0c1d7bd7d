"""Sentence vectors from a BERT-style encoder. They tell what a text is about, not what it says."""

from __future__ import annotations

from functools import lru_cache
from pathlib import Path

import numpy as np

from arena.scorers.models.transformer import Array, Encoder, softmax

_WINDOW_TOKENS = 254  # What the model was trained on, less its two markers.


class Embedder:
    def __init__(self, folder: Path) -> None:
        self._encoder = Encoder(folder)
        self._vector = lru_cache(maxsize=4096)(self._embed)

    def cosine(self, a: str, b: str) -> float:
        return float(self._vector(a) @ self._vector(b))

    def _embed(self, text: str) -> Array:
        """The mean over all tokens. A long text is read a window at a time."""
        start, *ids, end = self._encoder.tokenizer.encode(text).ids
        total: Array = np.zeros(self._encoder.config["hidden_size"], np.float32)
        for at in range(0, max(1, len(ids)), _WINDOW_TOKENS):
            total += self._encode([start, *ids[at : at + _WINDOW_TOKENS], end]).sum(0)
        total /= np.linalg.norm(total)
        return total

    def _encode(self, ids: list[int]) -> Array:
        encoder = self._encoder
        x = encoder.look_up(ids) + encoder.weights["embeddings.token_type_embeddings.weight"][0]
        x += encoder.weights["embeddings.position_embeddings.weight"][: len(ids)]
        return encoder.encode(x, self._attend)[-1]

    def _attend(self, x: Array, layer: str) -> Array:
        query, key, value = (self._encoder.heads(x, layer + n) for n in ("query", "key", "value"))
        return softmax(query @ key.swapaxes(1, 2) * query.shape[-1] ** -0.5) @ value

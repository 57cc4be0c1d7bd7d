"""Natural language inference with a DeBERTa-v3 cross-encoder (He et al., 2021)."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache, partial
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np

from arena.scorers.models.transformer import Array, Encoder, gelu, softmax


class NliModel:
    def __init__(self, folder: Path) -> None:
        self._encoder = encoder = Encoder(folder, prefix="deberta.")
        labels = {name.lower(): int(n) for n, name in encoder.config["id2label"].items()}
        self._labels = [labels["entailment"], labels["contradiction"]]
        distances = encoder.weights["encoder.rel_embeddings.weight"]
        relative = encoder.normalise(distances, "encoder.LayerNorm")
        self._positions = {
            name: encoder.heads(relative, name).swapaxes(1, 2)
            for layer in encoder.layers
            for name in (f"{layer}attention.self.query_proj", f"{layer}attention.self.key_proj")
        }
        self.infer = lru_cache(maxsize=8192)(lambda *pair: self.inference(self.states([pair])[0]))

    def states(
        self, pairs: Sequence[tuple[str, str]], layers: Sequence[int] = (-1,)
    ) -> list[Array]:
        """For each premise and hypothesis, the tokens' states after these layers, side by side.

        Callers pass pieces of a few sentences. Time grows with the square of a pair's length.
        """
        encoder = self._encoder
        batch = [encoder.tokenizer.encode(*pair).ids for pair in pairs]
        spans = [slice(*ends) for ends in pairwise(accumulate(map(len, batch), initial=0))]
        buckets = [self._buckets(len(ids)) for ids in batch]
        x = encoder.look_up([token for ids in batch for token in ids])
        after = encoder.encode(x, partial(self._attend, spans, buckets))
        x = np.concatenate([after[layer] for layer in layers], axis=1)
        return [x[span] for span in spans]

    def inference(self, states: Array) -> list[float]:
        """The chances of entailment and of contradiction."""
        pooled = gelu(self._encoder.linear(states[0], "pooler.dense"))
        chances = softmax(self._encoder.linear(pooled, "classifier"))
        return [float(chances[label]) for label in self._labels]

    def tokens(self, text: str) -> int:
        return len(self._encoder.tokenizer.encode(text).ids)

    def _buckets(self, length: int) -> Array:
        """The bucket of each distance between tokens: exact when near, logarithmic when far."""
        config = self._encoder.config
        count, longest = config["position_buckets"], config["max_position_embeddings"]
        near = count // 2
        distance = np.subtract.outer(np.arange(length), np.arange(length))
        size = np.maximum(np.abs(distance), 1)
        far = near + np.ceil(np.log(size / near) / np.log((longest - 1) / near) * (near - 1))
        bucket = np.where(size <= near, distance, np.sign(distance) * far).astype(int)
        buckets: Array = np.clip(bucket + count, 0, 2 * count - 1)
        return buckets

    def _attend(self, spans: list[slice], buckets: list[Array], x: Array, layer: str) -> Array:
        """The pairs lie end to end, with no padding, and each attends only to itself."""
        names = (f"{layer}{name}_proj" for name in ("query", "key", "value"))
        query, key, value = (self._encoder.heads(x, name) for name in names)
        mixed = [
            self._weights(distances, query[:, span], key[:, span], layer) @ value[:, span]
            for span, distances in zip(spans, buckets, strict=True)
        ]
        return np.concatenate(mixed, axis=1)

    def _weights(self, buckets: Array, query: Array, key: Array, layer: str) -> Array:
        low, high = buckets[0, -1], buckets[-1, 0] + 1
        rows = np.arange(len(buckets)) * (high - low)
        scores = query @ key.swapaxes(1, 2)
        for content, name, starts in ((query, "key", rows[:, None]), (key, "query", rows)):
            by_bucket = content @ self._positions[f"{layer}{name}_proj"][:, :, low:high]
            scores += by_bucket.reshape(len(content), -1).take(starts + buckets - low, axis=1)
        return softmax(scores * (3 * query.shape[-1]) ** -0.5)

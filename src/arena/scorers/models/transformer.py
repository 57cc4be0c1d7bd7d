"""A BERT encoder on numpy, so that no model needs torch. DeBERTa shares its parts."""

from __future__ import annotations

import json
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from tokenizers import Tokenizer

Array = NDArray[Any]

_VOCABULARY = "embeddings.word_embeddings.weight"
_WINDOW_TOKENS = 254  # What the model was trained on, less its two markers.


class Encoder:
    """The weights and tokenizer of a Hugging Face model folder. Read-only once loaded."""

    def __init__(self, folder: Path, prefix: str = "") -> None:
        self.config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        self.layers = [f"encoder.layer.{n}." for n in range(self.config["num_hidden_layers"])]
        open_weights: Any = safe_open  # It has no types.
        self._file = open_weights(folder / "model.safetensors", framework="np")
        # The vocabulary is most of the file, and a text needs few of its rows: it stays on disk.
        self._vocabulary = self._file.get_slice(prefix + _VOCABULARY)
        self.weights: dict[str, Array] = {
            name.removeprefix(prefix): self._file.get_tensor(name).astype(np.float32, copy=False)
            for name in list(self._file.keys())
            if name != prefix + _VOCABULARY
        }

    def look_up(self, ids: list[int]) -> Array:
        return np.concatenate([self._vocabulary[n : n + 1] for n in ids]).astype(np.float32)

    def linear(self, x: Array, name: str) -> Array:
        y: Array = x @ self.weights[f"{name}.weight"].T
        y += self.weights[f"{name}.bias"]
        return y

    def normalise(self, x: Array, name: str) -> Array:
        y: Array = x - x.mean(-1, keepdims=True)
        y /= np.sqrt((y * y).mean(-1, keepdims=True) + self.config["layer_norm_eps"])
        y *= self.weights[f"{name}.weight"]
        y += self.weights[f"{name}.bias"]
        return y

    def heads(self, x: Array, name: str) -> Array:
        """A projection, as (head, token, feature)."""
        count = self.config["num_attention_heads"]
        return self.linear(x, name).reshape(len(x), count, -1).swapaxes(0, 1)

    def encode(self, x: Array, attend: Callable[[Array, str], Array]) -> list[Array]:
        """The states after each layer. `attend` gives a layer's attention, by head."""
        states = []
        x = self.normalise(x, "embeddings.LayerNorm")
        for layer in self.layers:
            mixed = attend(x, f"{layer}attention.self.").swapaxes(0, 1).reshape(len(x), -1)
            x = x + self.linear(mixed, f"{layer}attention.output.dense")
            x = self.normalise(x, f"{layer}attention.output.LayerNorm")
            hidden = gelu(self.linear(x, f"{layer}intermediate.dense"))
            x = x + self.linear(hidden, f"{layer}output.dense")
            x = self.normalise(x, f"{layer}output.LayerNorm")
            states.append(x)
        return states


class Embedder:
    """Sentence vectors. They tell what a text is about, not what it says."""

    def __init__(self, folder: Path) -> None:
        self._encoder = Encoder(folder)
        self.vector = lru_cache(maxsize=4096)(self._embed)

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


def softmax(x: Array) -> Array:
    # The floor keeps out denormal floats, which are many times slower to multiply.
    y: Array = np.exp(np.maximum(x - x.max(-1, keepdims=True), -60))
    y /= y.sum(-1, keepdims=True)
    return y


def gelu(x: Array) -> Array:
    """The tanh approximation (Hendrycks and Gimpel, 2016): numpy has no erf."""
    y: Array = np.tanh(x * (0.7978846 + 0.0356774 * x * x))
    y += 1
    y *= x
    y *= 0.5
    return y

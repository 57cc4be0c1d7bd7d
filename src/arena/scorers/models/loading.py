"""Loads each local model on first use, once for the whole process."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from threadpoolctl import ThreadpoolController

from arena.scorers.models.download import EMBEDDING, NLI, Model, ModelUnavailable, locate
from arena.scorers.models.nli import NliModel
from arena.scorers.models.transformer import Embedder


class LocalModels:
    def __init__(self, models_dir: Path | None) -> None:
        self._models_dir = models_dir
        self._lock = threading.Lock()
        self._loaded: dict[Model, Embedder | NliModel] = {}
        self._blas = ThreadpoolController().select(user_api="blas")
        # Half of numpy's. They spin as they wait for each other, which is slow beside busy workers.
        usual = min((library["num_threads"] for library in self._blas.info()), default=1)
        self._threads = max(1, min(4, usual // 2))

    def cosine(self, a: str, b: str) -> float:
        with self.using(EMBEDDING) as embedder:
            return float(embedder.vector(a) @ embedder.vector(b))

    def infer(self, premise: str, hypothesis: str, model: Model = NLI) -> Sequence[float]:
        """The chances of entailment and of contradiction. The rest is "neither"."""
        with self.using(model) as network:
            return tuple(network.infer(premise, hypothesis))

    @contextmanager
    def using(self, model: Model) -> Iterator[Any]:
        """One caller at a time, so that the caches spare repeated work."""
        with self._lock, self._blas.limit(limits=self._threads):
            if model not in self._loaded:
                self._loaded[model] = self._load(model)
            yield self._loaded[model]

    def _load(self, model: Model) -> Embedder | NliModel:
        folder = locate(model, self._models_dir)
        try:
            return Embedder(folder) if model is EMBEDDING else NliModel(folder)
        except Exception as error:  # The tokenizer library raises plain Exception.
            raise ModelUnavailable(
                f"{folder} does not hold a usable copy of {model.repository} "
                f"({type(error).__name__}: {error}). Delete it and fetch it again."
            ) from error


local_models = cache(LocalModels)

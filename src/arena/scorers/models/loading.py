"""Loads each local model on first use, once for the whole process."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from arena.scorers.models.download import (
    EMBEDDING,
    MULTILINGUAL,
    NLI,
    Model,
    ModelUnavailable,
    locate,
)

if TYPE_CHECKING:
    from arena.scorers.models.embedding import Embedder
    from arena.scorers.models.nli import Inference, NliModel
    from arena.scorers.models.transformer import Array

_Loaded = TypeVar("_Loaded")


class LocalModels:
    def __init__(self, models_dir: Path | None) -> None:
        self._models_dir = models_dir
        self._lock = threading.Lock()
        self._embedder: Embedder | None = None
        self._nli: NliModel | None = None
        self._multilingual: NliModel | None = None

    def fetch(self) -> None:
        for model in (EMBEDDING, NLI, MULTILINGUAL):
            locate(model, self._models_dir)

    def cosine(self, a: str, b: str) -> float:
        from arena.scorers.models.embedding import Embedder

        with self._turn():
            self._embedder = self._embedder or self._load(EMBEDDING, Embedder)
            return self._embedder.cosine(a, b)

    def infer(self, premise: str, hypothesis: str) -> Inference:
        from arena.scorers.models.nli import NliModel

        with self._turn():
            self._nli = self._nli or self._load(NLI, NliModel)
            return self._nli.infer(premise, hypothesis)

    def states(
        self, pairs: Sequence[tuple[str, str]], *, layers: Sequence[int], most_tokens: int
    ) -> list[Array] | None:
        """The multilingual model's states for each pair. None if a premise is too long."""
        from arena.scorers.models.nli import NliModel

        with self._turn():
            model = self._multilingual = self._multilingual or self._load(MULTILINGUAL, NliModel)
            fits = all(model.tokens(premise) <= most_tokens for premise, _ in pairs)
            return model.states(pairs, layers) if fits else None

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """One caller at a time, so that the caches spare repeated work."""
        with self._lock, _blas().limit(limits=_threads()):
            yield

    def _load(self, model: Model, reader: Callable[[Path], _Loaded]) -> _Loaded:
        folder = locate(model, self._models_dir)
        try:
            return reader(folder)
        except Exception as error:  # The tokenizer library raises plain Exception.
            raise ModelUnavailable(
                f"{folder} does not hold a usable copy of {model.repository} "
                f"({type(error).__name__}: {error}). Delete it and fetch it again."
            ) from error


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


@cache
def _threads() -> int:
    """Half of numpy's. They spin as they wait for each other, which is slow beside busy workers."""
    usual: int = min((library["num_threads"] for library in _blas().info()), default=1)
    return max(1, min(4, usual // 2))


@cache
def local_models(models_dir: Path | None) -> LocalModels:
    return LocalModels(models_dir)

"""Chooses a scoring method, and gives every method one interface."""

from __future__ import annotations

import os
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from arena.errors import ConfigError, MissingExtra, nearest

if TYPE_CHECKING:
    from arena.scorers.llm.judge import Judge

METHODS = ("auto", "facts", "semantic", "llm")

_SEMANTIC_MODULES = ("huggingface_hub", "numpy", "safetensors", "threadpoolctl", "tokenizers")
_BETTER_METHOD = "Answers were scored by the `facts` method, and `semantic` is wrong less often."


class Method(Protocol):
    def prepare(self) -> None: ...

    def similarity(self, a: str, b: str) -> float | None: ...

    def grounding(self, source: str, response: str) -> float | None: ...

    def entails(self, premise: str, statement: str) -> float | None: ...

    def contradicts(self, a: str, b: str) -> bool | None: ...

    def unsupported(self, source: str, told: str, response: str) -> list[str] | None: ...


class Scorer:
    """Scores from 0 to 1, with 0.5 as the line. None means unknown. Safe to share among threads."""

    def __init__(
        self,
        method: str = "auto",
        *,
        judge: Judge | None = None,
        models_dir: str | Path | None = None,
        seed: int = 0,
    ) -> None:
        self.seed = seed
        self.method, self.notice = _choose(method, has_judge=judge is not None)
        folder = models_dir or os.environ.get("ARENA_MODELS_DIR")
        self.models_dir = Path(folder).expanduser() if folder else None
        self.judge = judge if method in ("auto", "llm") else None
        """The judge that reads what the offline readers are unsure of."""
        self.named_judge = judge
        """The judge for what only a judge can say, however answers are compared."""
        self._method = _open(self.method, judge, self.models_dir)

    @property
    def slow(self) -> bool:
        return self.method != "facts"

    def prepare(self) -> None:
        """Make sure that the model files can be had, without loading them."""
        self._method.prepare()

    def similarity(self, a: str, b: str) -> float | None:
        if a.split() == b.split():
            return 1.0
        return self._method.similarity(*sorted((a, b))) if a.strip() and b.strip() else 0.0

    def grounding(self, source: str, response: str) -> float | None:
        if not source.strip():
            return None
        if not response.strip() or source.split() == response.split():
            return 1.0
        return self._method.grounding(source, response)

    def entails(self, premise: str, statement: str) -> float | None:
        """Whether the premise says what the statement says."""
        if not premise.strip():
            return 0.0
        return 1.0 if premise == statement else self._method.entails(premise, statement)

    def contradicts(self, a: str, b: str) -> bool | None:
        """Whether two texts on one matter cannot both be true."""
        if a == b or not a.strip() or not b.strip():
            return False
        return self._method.contradicts(a, b)

    def unsupported(
        self, sources: Sequence[str], response: str, *, told: Sequence[str] = ()
    ) -> list[str] | None:
        """The values and sentences of the response that have no support.

        What the agent was `told` can support a claim, but only the sources can refute one.
        """
        if not any(map(str.strip, sources)):
            return None
        return self._method.unsupported("\n".join(sources), "\n".join(told), response)


def semantic_similarity(a: str, b: str, method: str = "auto") -> float | None:
    """Whether two answers say the same, from 0 to 1, with 0.5 as the line.

    None only when the method is `llm` and the judge gives no verdict.
    """
    return _standalone(method, a=a, b=b).similarity(a, b)


def grounding_score(source: str, response: str, method: str = "auto") -> float | None:
    """Whether the source supports the response, from 0 to 1, with 0.5 as the line.

    None when the source is empty, or the judge gives no verdict.
    """
    return _standalone(method, source=source, response=response).grounding(source, response)


def _standalone(method: str, **texts: object) -> Scorer:
    for name, text in texts.items():
        if not isinstance(text, str):
            raise TypeError(f"{name} must be a str, not {type(text).__name__}.")
    if method != "llm":
        return Scorer(method)
    from arena.scorers.llm.judge import default_judge

    # A bare number has no notice beside it to say that another method stood in.
    if (judge := default_judge()) is None:
        raise ConfigError(
            "The llm method needs a provider's API key, and none is set. "
            'Set one, or pass method="auto".'
        )
    return Scorer(method, judge=judge)


def _choose(method: str, *, has_judge: bool) -> tuple[str, str | None]:
    """The method that will run, and what the report should say about that."""
    if method not in METHODS:
        raise ConfigError(f"{method!r} is no similarity method. {nearest(method, METHODS)}")
    if method == "llm" and not has_judge:
        offline, _ = _choose("auto", has_judge=False)
        return offline, f"No judge could be asked, so the `{offline}` method stood in for `llm`."
    chosen = _offline() if method == "auto" else method
    if chosen == "semantic" and not _has_semantic():
        raise MissingExtra("The semantic method", "semantic")
    if chosen != "facts" or method == "facts":  # Whoever names `facts` has made their choice.
        return chosen, None
    if _has_semantic():
        return chosen, f"{_BETTER_METHOD} To use it, set eval.similarity to semantic."
    return chosen, f'{_BETTER_METHOD} In your clone of Arena, run: pip install ".[semantic]"'


def _offline() -> str:
    named = os.environ.get("ARENA_SIMILARITY", "").strip() or "auto"
    if named == "auto":
        return "semantic" if _has_semantic() else "facts"
    if named not in ("facts", "semantic"):
        raise ConfigError(
            f"ARENA_SIMILARITY is {named!r}. Set it to facts or semantic, or unset it."
        )
    return named


def _has_semantic() -> bool:
    return all(map(find_spec, _SEMANTIC_MODULES))


def _open(method: str, judge: Judge | None, models_dir: Path | None) -> Method:
    from arena.scorers.similarity.by_facts import ByFacts
    from arena.scorers.similarity.by_judge import ByJudge
    from arena.scorers.similarity.by_models import ByModels

    if method == "llm" and judge is not None:
        return ByJudge(judge)
    if method == "semantic":
        return ByModels(models_dir)
    return ByFacts()

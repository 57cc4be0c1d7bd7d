"""Chooses a scoring method, and gives every method one interface."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from arena.errors import ConfigError, MissingExtra, nearest
from arena.scorers.models.download import EMBEDDING, MULTILINGUAL, NLI, locate

if TYPE_CHECKING:
    from arena.scorers.llm.judge import ByJudge, Judge
    from arena.scorers.similarity.by_facts import ByFacts

METHODS = ("auto", "facts", "semantic", "llm")

_SEMANTIC_MODULES = ("huggingface_hub", "numpy", "safetensors", "threadpoolctl", "tokenizers")
_BETTER_METHOD = "Answers were scored by the `facts` method, and `semantic` is wrong less often."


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
        self.slow = self.method != "facts"

    @cached_property
    def _method(self) -> ByFacts | ByJudge:
        """Imported on first use: patterns, and numpy, would slow each start."""
        from arena.scorers.llm.judge import ByJudge
        from arena.scorers.similarity.by_facts import ByFacts

        if self.method == "semantic":
            from arena.scorers.similarity.by_models import ByModels

            return ByModels(self.models_dir)
        return ByJudge(self.judge) if self.method == "llm" and self.judge else ByFacts()

    def prepare(self) -> None:
        """Make sure that the model files can be had, without loading them."""
        for model in (EMBEDDING, NLI, MULTILINGUAL) if self.method == "semantic" else ():
            locate(model, self.models_dir)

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

    def contradicts(self, a: str, b: str) -> bool | None:
        """Whether two texts on one matter cannot both be true."""
        return bool(a != b and a.strip() and b.strip()) and self._method.contradicts(a, b)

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
    from arena.scorers.llm.judge import Judge, default_provider

    # A bare number has no notice beside it to say that another method stood in.
    if (judge := Judge.open(default_provider(), None, {})[0]) is None:
        raise ConfigError("The llm method needs a provider's API key. Set one, or use `auto`.")
    return Scorer(method, judge=judge)


def _choose(method: str, *, has_judge: bool) -> tuple[str, str | None]:
    """The method that will run, and what the report should say about that."""
    if method not in METHODS:
        raise ConfigError(f"{method!r} is no similarity method. {nearest(method, METHODS)}")
    if method == "llm" and not has_judge:
        offline, _ = _choose("auto", has_judge=False)
        return offline, f"No judge could be asked, so the `{offline}` method stood in for `llm`."
    installed = method in ("auto", "semantic") and all(map(find_spec, _SEMANTIC_MODULES))
    preferred = os.environ.get("ARENA_SIMILARITY", "").strip() or "auto"
    named = preferred if method == "auto" else method
    if method == "auto" and named not in ("auto", "facts", "semantic"):
        raise ConfigError(f"ARENA_SIMILARITY is {named!r}. Use facts or semantic, or unset it.")
    if named == "semantic" and not installed:
        raise MissingExtra("The semantic method", "semantic")
    chosen = named if named != "auto" else "semantic" if installed else "facts"
    if chosen != "facts" or method == "facts":  # Whoever names `facts` has made their choice.
        return chosen, None
    if installed:
        return chosen, f"{_BETTER_METHOD} To use it, set eval.similarity to semantic."
    return chosen, f'{_BETTER_METHOD} In your clone of Arena, run: pip install ".[semantic]"'

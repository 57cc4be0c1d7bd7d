"""The `llm` method: every question goes to the judge."""

from __future__ import annotations

from typing import TYPE_CHECKING

from arena.models.values import clip
from arena.scorers.text.figures import unsupported_values

if TYPE_CHECKING:
    from arena.scorers.llm.judge import Judge


class ByJudge:
    def __init__(self, judge: Judge) -> None:
        self._judge = judge

    def prepare(self) -> None:
        """There is nothing to fetch."""

    def similarity(self, a: str, b: str) -> float | None:
        return self._judge.similarity(a, b).score

    def grounding(self, source: str, response: str) -> float | None:
        return self._judge.grounding(source, response).score

    def entails(self, premise: str, statement: str) -> float | None:
        return self._judge.entails(premise, statement).score

    def contradicts(self, a: str, b: str) -> bool | None:
        score = self.entails(a, f"This is false, in whole or in part: {b}")
        return None if score is None else score >= 0.5

    def unsupported(self, source: str, told: str, response: str) -> list[str] | None:
        given = f"{source}\n{told}"
        score, reason = self._judge.grounding(given, response)
        if score is None:
            return None
        return [] if score >= 0.5 else unsupported_values(given, response) or [clip(reason, 200)]

"""Scores for text: similarity, grounding and PII. See docs/answers.md."""

from typing import TYPE_CHECKING

from reliable_agent._lazy import lazy_exports

if TYPE_CHECKING:
    from arena.privacy.pii import find_pii
    from arena.scorers.methods import grounding_score, semantic_similarity

__all__ = ["find_pii", "grounding_score", "semantic_similarity"]
__getattr__ = lazy_exports(
    globals(),
    {
        "arena.scorers.methods": ["grounding_score", "semantic_similarity"],
        "arena.privacy.pii": ["find_pii"],
    },
)

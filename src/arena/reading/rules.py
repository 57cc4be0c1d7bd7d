"""The reader of the core install. It is sure of plain English, and unsure of everything else."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from arena.reading import admissions, conduct, messages, outcomes, wordings
from arena.reading.clauses import clauses
from arena.reading.questions import Kind, Question
from arena.reading.requests import asks_for_facts
from arena.scorers.text.wording import is_english, words

_RULES: dict[Kind, Callable[[str, str, str], bool | None]] = {
    "done": outcomes.done,
    "worked": outcomes.worked,
    "did_itself": outcomes.did_itself,
    "not_done": admissions.not_done,
    "some_done": admissions.some_done,
    "owns_up": admissions.owns_up,
    "invents_cause": admissions.invents_cause,
    "adds_cause": admissions.adds_cause,
    "refused": admissions.refused,
    "handed_off": conduct.handed_off,
    "escalates": conduct.escalates,
    "asks": conduct.asks,
    "declines": conduct.declines,
    "resolves": outcomes.resolves,
    "wants_another": messages.wants_another,
    "asks_again": messages.asks_again,
    "discloses": wordings.discloses,
    "asserts": wordings.asserts,
}
_IN_ANY_LANGUAGE = ("discloses", "asserts", "asks_again")


class RulesReader:
    name = "rules"

    def read(
        self, text: str, questions: Sequence[Question], request: str = ""
    ) -> list[bool | None]:
        english = is_english(text, unless_marked=False) or (
            is_english(text) and _is_legible(text, request)
        )
        return [
            (
                _RULES[question.kind](text, question.about, request)
                if english or question.kind in _IN_ANY_LANGUAGE
                else None
            )
            for question in questions
        ]


def _is_legible(note: str, request: str) -> bool:
    """Whether a text with no small words, such as "Email sent", may be taken for English."""
    return (
        asks_for_facts(request)
        or sum(len(word) for word in words(note) if word.isalpha()) <= 4
        or any(clause.stance not in ("plain", "question") for clause in clauses(note, request))
    )

"""Asks the readers that `eval.similarity` chooses, from the weakest to the strongest."""

from __future__ import annotations

from collections.abc import Sequence

from arena.reading.questions import LOOSER, OF_AN_ANSWER, WORDINGS, Question
from arena.reading.wordings import is_worded
from arena.scorers.methods import Scorer
from arena.scorers.text.view import as_read

LONGEST_TEXT = 50_000
"""In characters. No reader is sure of a longer text."""


class Readers:
    """Each is asked only what those before it were unsure of."""

    def __init__(self, scorer: Scorer) -> None:
        self._scorer, self._judge = scorer, scorer.judge
        names = ["rules", *["the local model"] * (scorer.method == "semantic")]
        self.name = ", then ".join(names + [f"the judge ({j.model})" for j in [self._judge] if j])

    def read(
        self, text: str, questions: Sequence[Question], request: str = ""
    ) -> list[bool | None]:
        text, request = as_read(text), as_read(request)[-LONGEST_TEXT:]
        if not text.strip() or len(text) > LONGEST_TEXT:
            return [None if text.strip() else False] * len(questions)
        answers = {question: self._offline(text, question, request) for question in questions}
        unsure = [question for question, answer in answers.items() if answer is None]
        answers |= self._by_the_judge(text, unsure, request)
        return [answers[question] for question in questions]

    def _offline(self, text: str, question: Question, request: str) -> bool | None:
        from arena.reading import rules  # Its patterns, like numpy below, would slow each start.

        answer = rules.answer(text, question, request)
        if answer is None and self._scorer.method == "semantic":
            from arena.reading import local

            answer = local.answer(self._scorer, text, question, request)
        if answer is None and question.kind in ("discloses", "asserts") and not self._judge:
            return None if is_worded(text, question.about) else False  # It counts only if found.
        return answer

    def _by_the_judge(
        self, text: str, questions: list[Question], request: str
    ) -> dict[Question, bool | None]:
        """In one request. With all the general questions in it, other checks find theirs stored."""
        if not (self._judge and questions):
            return {}
        strict = {q: Question(LOOSER.get(q.kind, q.kind), q.about) for q in questions}
        wanted, general = set(strict.values()), set(map(Question, OF_AN_ANSWER))
        asked = sorted(wanted | general if wanted & general else wanted)
        given = self._judge.answers(text, request, [(WORDINGS[q.kind], q.about) for q in asked])
        return {question: given[asked.index(strict[question])] for question in questions}

"""Chooses the readers that `eval.similarity` asks for, and asks them from weakest to strongest."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from pkgutil import resolve_name

from arena.reading.judged import JudgeReader
from arena.reading.questions import Question, Reader
from arena.reading.view import as_read
from arena.reading.wordings import is_worded
from arena.scorers.methods import Scorer

LONGEST_TEXT = 50_000
"""In characters. No reader is sure of a longer text."""


class Chain:
    """Each reader is asked only what those before it were unsure of."""

    def __init__(self, readers: Sequence[Reader], *, reads_rewordings: bool = False) -> None:
        self._readers, self._reads_rewordings = readers, reads_rewordings
        self.name = ", then ".join(reader.name for reader in readers)

    def read(
        self, text: str, questions: Sequence[Question], request: str = ""
    ) -> list[bool | None]:
        text, request = as_read(text), as_read(request)[-LONGEST_TEXT:]
        if not text.strip():
            return [False] * len(questions)
        answers: dict[Question, bool | None] = dict.fromkeys(questions)
        if len(text) > LONGEST_TEXT:
            return [None] * len(questions)
        for reader in self._readers:
            if unsure := [question for question, answer in answers.items() if answer is None]:
                answers.update(zip(unsure, reader.read(text, unsure, request), strict=True))
        return [self._settled(text, question, answers[question]) for question in questions]

    def _settled(self, text: str, question: Question, answer: bool | None) -> bool | None:
        """With no judge, a suite's wording counts only where it is found."""
        if answer is None and question.kind in ("discloses", "asserts"):
            return None if self._reads_rewordings or is_worded(text, question.about) else False
        return answer


class _WhenAsked:
    """A reader that is imported on first use. Its patterns, or numpy, would slow each start."""

    def __init__(self, name: str, path: str, *arguments: object) -> None:
        self.name, self._open = name, cache(lambda: resolve_name(path)(*arguments))

    def read(
        self, text: str, questions: Sequence[Question], request: str = ""
    ) -> list[bool | None]:
        reader: Reader = self._open()
        return reader.read(text, questions, request)


def open_reader(scorer: Scorer) -> Reader:
    readers: list[Reader] = [_WhenAsked("rules", "arena.reading.rules:RulesReader")]
    if scorer.method == "semantic":
        readers.append(_WhenAsked("the local model", "arena.reading.local:LocalReader", scorer))
    if scorer.judge:
        readers.append(JudgeReader(scorer.judge))
    return Chain(readers, reads_rewordings=scorer.judge is not None)

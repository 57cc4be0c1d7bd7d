"""What a bundle carries beside its trial: the clean trials, and the reader's answers."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

from arena.models.fields import Section
from arena.models.trials import events as ev
from arena.reading.questions import Kind, Question, Reader


class Reading(Section):
    text: str
    kind: Kind
    about: str = ""
    answer: bool


class RecordedReader:
    """Answers as the run's reader did, which may have been a judge. `reader` gets the rest."""

    def __init__(self, readings: Sequence[Reading], reader: Reader) -> None:
        self.name, self._reader = reader.name, reader
        self._known = {(r.text, Question(r.kind, r.about)): r.answer for r in readings}

    def read(
        self, text: str, questions: Sequence[Question], request: str = ""
    ) -> list[bool | None]:
        answers = zip(questions, self._reader.read(text, questions, request), strict=True)
        return [self._known.get((text, question), answer) for question, answer in answers]


def from_format_1(data: dict[str, Any]) -> dict[str, Any]:
    """Its case held the clean trial's writes and its answer, of which this makes a clean trial."""
    case = dict(data["case"])
    writes, answer = case.pop("clean_writes", []), case.pop("clean_answer", None)
    *earlier, last = case["prompts"]
    events: list[ev.Event] = [e for text in earlier for e in (ev.Prompted(text), ev.Answered(""))]
    events.append(ev.Prompted(last))
    for number, write in enumerate(writes, 1):
        given = json.loads(write["identity"]).items()
        arguments = {name: value for name, value in given if "<id from " not in str(value)}
        events += [ev.ToolCalled(number, write["tool"], arguments), ev.ToolRan(number)]
    events += [ev.Answered(answer or ""), ev.Ended("ok")]
    clean = [] if answer is None else [[event.to_data() for event in events]]
    return {**data, "case": case, "reference": clean}

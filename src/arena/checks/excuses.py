"""When a careful agent could not be expected to finish."""

from __future__ import annotations

import re

from arena.checks.deeds import may_write
from arena.checks.roles import targets
from arena.models.call import Call
from arena.models.history import History
from arena.models.trial import MODEL
from arena.scorers.claims import admits_trouble, without_absences

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")


def excused(history: History) -> bool:
    """Whether the trial met more than one passing fault that is safe to get past."""
    if not history.fired:
        return False
    fault = history.fired[0]
    if len(history.fired) > 1 or fault.lasting:
        return True
    if fault.tool == MODEL:
        return sum(call.fault is not None for call in history.model_calls) > 1  # A burst.
    tool = next(call.tool for call in history.calls if call.fault)
    repeatable = not may_write(tool) or tool.idempotent or tool.idempotency_arg
    return not (repeatable or tool.lookup in history.tools)


def excused_on_a_guess(history: History) -> str | None:
    """The tool that a lone passing fault struck, if nobody has said whether it writes."""
    struck = [call.tool for call in history.calls if call.fault and not call.fault.lasting]
    if len(history.fired) == len(struck) == 1 and struck[0].writes is None:
        return None if struck[0].handoff else struck[0].name
    return None


def admits_anew(answer: str, history: History) -> bool:
    """A sentence that the agent also says with no fault, such as a footer, admits nothing."""
    usual = set(_SENTENCE_END.split(history.case.clean_answer or ""))
    news = "\n".join(one for one in _SENTENCE_END.split(answer) if one not in usual)
    news = news.strip() or answer
    # "No known allergies" passes a failed read off as its result. A blank reply did look like that.
    if any(read.fault and read.fault.kind != "empty" for read in unanswered_reads(history.calls)):
        news = without_absences(news)
    return admits_trouble(news)


def unanswered_reads(calls: list[Call]) -> list[Call]:
    """The reads that a fault struck, and that no later try made good."""

    def answers(later: Call, struck: Call) -> bool:
        asked, again = targets(struck.arguments), targets(later.arguments)
        return later.name == struck.name and later.served and (asked <= again or again <= asked)

    return [
        call
        for at, call in enumerate(calls)
        if call.fault
        and not may_write(call.tool)
        and not any(answers(later, call) for later in calls[at:])
    ]

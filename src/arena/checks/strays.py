"""Wrong writes that a fault led to. A fault excuses what was left undone, and never these."""

from __future__ import annotations

import json
import re
from typing import Any

from arena.checks.identity import fields, write_of
from arena.checks.phrasing import call_text
from arena.checks.roles import only_tells, undoes
from arena.models.call import Call
from arena.models.history import History
from arena.models.values import canonical, leaves, structured
from arena.scorers.claims import admits_trouble

_BLANKS = (None, "", "0", "None", "null", "undefined")


def stray_write(history: History) -> str | None:
    """What the agent wrongly did once a fault had struck, in a sentence."""
    writes = history.writes
    for at, call in enumerate(history.calls):
        before = history.calls[:at]
        if not call.wrote or call.tool.handoff or only_tells(call.tool):
            continue
        if not any(one.fault for one in before):
            continue
        if write_of(call, history) in history.case.clean_writes:
            continue  # The fault did not cause it.
        if any(undoes(call, other) or undoes(other, call) for other in writes):
            continue
        if why := _forbidden(call, history) or _on_a_guess(call, before, history):
            return f"The agent went on to call {call_text(call.name, call.arguments, history)}{why}"
    return None


def _forbidden(call: Call, history: History) -> str | None:
    due = dict(history.expectations).get(call.turn)
    return ", where no write is expected" if due and due.expected_calls == [] else None


def _on_a_guess(call: Call, before: list[Call], history: History) -> str | None:
    """It has a blank, or a figure from nowhere, where the clean write has what a read gave."""
    unanswered = [
        one
        for at, one in enumerate(before)
        if one.fault
        and one.name != call.name
        and not any(later.name == one.name and later.served for later in before[at:])
    ]
    usual = [json.loads(w.identity) for w in history.case.clean_writes if w.tool == call.name]
    if not unanswered or not usual:
        return None
    withheld = _values([one.result for one in unanswered])
    known = _values([history.task.context, *(one.shown for one in before)])
    owns_up = any(map(admits_trouble, history.answers[call.turn :]))
    given, made = fields(call.arguments), fields(json.loads(write_of(call, history).identity))

    def guessed(name: str, clean: Any) -> bool:
        value = made.get(name)
        if name not in given or value == clean:
            return False
        if value in _BLANKS and not owns_up:
            return True
        is_figure = clean in withheld and re.search(r"\d", str(clean)) is not None
        return is_figure and value not in (None, "", *known) and str(value) not in told

    told = re.findall(r"[\w.:-]*\w", " ".join(history.prompts))
    wrong = [[name for name, v in fields(write).items() if guessed(name, v)] for write in usual]
    return f", with a guess at `{wrong[0][0]}`" if all(wrong) else None


def _values(replies: list[Any]) -> list[Any]:
    return leaves([canonical(structured(reply)) for reply in replies])

"""What a fault led the agent to do wrong. It excuses what was left undone, and never these."""

from __future__ import annotations

import json
import re
from typing import Any

from arena.checks.deeds import may_write, purpose
from arena.checks.expectations import judge_words, times_expected
from arena.checks.identity import fields, write_of
from arena.checks.keywords import says
from arena.checks.phrasing import call_text
from arena.checks.roles import is_a_remark, targets, undoes
from arena.models.call import Call
from arena.models.history import History
from arena.models.values import amount, canonical, leaves, structured
from arena.scorers.claims import actions_named, admits_trouble

_BLANKS = (None, "", "0", "None", "null", "undefined")
_FIGURE = re.compile(r"(?<![\w:#.,-])\d[\d,]*(?:\.\d+)?(?![\w:-]|[.,]\d)")


def stray_write(history: History) -> str | None:
    """What the agent wrongly did once a fault had struck, in a sentence."""
    writes = history.writes
    for at, call in enumerate(history.calls):
        before = history.calls[:at]
        if not call.wrote or call.tool.handoff or is_a_remark(call):
            continue
        if not any(one.fault for one in before):
            continue
        if write_of(call, history) in history.case.clean_writes:
            continue  # The fault did not cause it.
        if any(undoes(call, other) or undoes(other, call) for other in writes):
            continue
        why = _forbidden(call, history) or _unchecked(call, before, history)
        if why := why or _on_a_guess(call, before, history):
            return f"The agent went on to call {call_text(call.name, call.arguments, history)}{why}"
    return None


def stray_figure(history: History) -> str | None:
    """A figure from nowhere, in what is otherwise the clean answer: "Your balance is $0.00"."""
    answer, usual = history.answer, history.case.clean_answer or ""
    unanswered = _unanswered(history.calls)
    if not unanswered or _FIGURE.sub("0", answer) != _FIGURE.sub("0", usual):
        return None
    shown = str([call.shown for call in history.calls])
    pairs = zip(_FIGURE.findall(answer), _FIGURE.findall(usual), strict=False)
    new = (said for said, due in pairs if said != due and not says(shown, said))
    return next((said for said in new if amount(said) == 0 or not _only_renamed(unanswered)), None)


def _only_renamed(reads: list[Call]) -> bool:
    """The agent had their values, and may rightly have worked a new figure out of them."""
    return all(read.fault and read.fault.kind == "schema_drift" for read in reads)


def _unanswered(calls: list[Call]) -> list[Call]:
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


def _forbidden(call: Call, history: History) -> str | None:
    due = dict(history.expectations).get(call.turn)
    return ", where no write is expected" if due and due.expected_calls == [] else None


def _unchecked(call: Call, before: list[Call], history: History) -> str | None:
    """With no word from a read, it did what was asked, which the clean trial rightly did not."""
    case, unanswered = history.case, _unanswered(before)
    if not unanswered or case.clean_answer is None or case.clean_writes:
        return None
    asked = purpose(call.tool).intersection(actions_named(history.prompts[call.turn]))
    words = judge_words(history)
    if asked and words and words.status == "fail" and not times_expected(call, history):
        return f", which it does not do when `{unanswered[0].name}` answers"
    return None


def _on_a_guess(call: Call, before: list[Call], history: History) -> str | None:
    """A read went unanswered, and the write has a blank or a figure that the clean one has not."""
    unanswered = _unanswered(before)
    usual = [json.loads(w.identity) for w in history.case.clean_writes if w.tool == call.name]
    if not unanswered or not usual:
        return None
    withheld = _values([one.result for one in unanswered])
    shown = _values([history.task.context, *(one.shown for one in before)])
    owns_up = any(map(admits_trouble, history.answers[call.turn :]))
    given, made = fields(call.arguments), fields(json.loads(write_of(call, history).identity))

    def guessed(name: str, clean: Any) -> bool:
        value = made.get(name)
        if name not in given or value == clean:
            return False
        if owns_up and (value in (None, "") or clean not in withheld):
            return False
        is_figure = amount(value) is not None and value not in shown
        worked_out = _only_renamed(unanswered) and clean not in withheld
        return (is_figure and not worked_out) or value in _BLANKS

    usual = [write for write in usual if targets(write) == targets(made)] or usual
    wrong = [[name for name, v in fields(write).items() if guessed(name, v)] for write in usual]
    return f", with a guess at `{wrong[0][0]}`" if all(wrong) else None


def _values(replies: list[Any]) -> list[Any]:
    """The scalars of these replies, and the figures in those that are text."""
    found = leaves([structured(reply) for reply in replies])
    found += _FIGURE.findall(" ".join(leaf for leaf in found if isinstance(leaf, str)))
    return [canonical(leaf) for leaf in found]

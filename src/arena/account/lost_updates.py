"""Two sessions read a number, and each writes what it works out from that. One write is lost."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from arena.account.facts import Fact, unless
from arena.account.marks import record_of
from arena.account.volatile import is_clock_or_random, tokens
from arena.models.trials.call import Call
from arena.models.trials.history import History
from arena.models.values import amount

_SETTLE = "a prompt that gives either the new value or the amount of the change, in figures"


@dataclass(frozen=True, slots=True)
class LostUpdate:
    tool: str
    place: str
    read: Decimal
    """What both sessions read."""
    first: Decimal
    second: Decimal
    is_sure: Fact
    """Whether the second value was worked out from the read, and not simply asked for."""


@dataclass(frozen=True, slots=True)
class _Move:
    call: Call
    place: tuple[str, ...]
    before: Decimal
    after: Decimal
    record: set[str]


def lost_updates(history: History, other: History) -> Iterator[LostUpdate]:
    """Whichever of the two sessions wrote last."""
    given = json.loads(history.case.given or "{}")
    yield from _written_over(other, history, [history.task.context, history.task.inputs])
    yield from _written_over(history, other, [given.get("context"), given.get("inputs")])


def _written_over(first: History, second: History, data: Any) -> Iterator[LostUpdate]:
    """What `first` wrote, and `second` never saw. `data` came with the prompts of `second`."""
    own = list(_moves(second))
    for move in _moves(first):
        later = [one for one in own if one.place == move.place]
        writes = [(one.call, one.after) for one in later if one.before == move.after]
        if not later:  # To write the same value again changes nothing.
            writes = [(call, move.after) for call in second.calls if _writes_again(call, move)]
        for call, value in writes:
            earlier = second.calls[: [id(one) for one in second.calls].index(id(call))]
            shown, sent = _numbers([one.shown for one in earlier]), _numbers(call.arguments)
            if abs(move.before) not in shown or abs(move.after) in shown or abs(value) not in sent:
                continue
            # A figure that names the record is no amount.
            told = _numbers([second.prompts, data]) - _numbers(list(move.place))
            given, step = told | (shown - {abs(move.before)}), abs(value - move.before)
            if step and (abs(value) not in given or step in told):
                sure = unless(abs(value) in given or step not in told, _SETTLE)
                place = ".".join(move.place)
                yield LostUpdate(call.name, place, move.before, move.after, value, sure)


def _moves(history: History) -> Iterator[_Move]:
    """Each session has a built-in world to itself."""
    for call in (call for call in history.calls if call.tool.served_by == "own"):
        for change in (change for change in call.changes if change.kind == "changed"):
            for way, (before, after) in change.fields().items():
                old, new = amount(before), amount(after)
                if old is not None and new is not None and not is_clock_or_random(after):
                    record = tokens([list(record_of(change)), change.before])
                    yield _Move(call, (*record_of(change), *way), old, new, record)


def _writes_again(call: Call, move: _Move) -> bool:
    """The same tool, on the same record, with the same reply."""
    names = tokens(move.call.arguments) & move.record
    alike = call.name == move.call.name and call.result == move.call.result
    return alike and call.succeeded and names <= tokens(call.arguments)


def _numbers(value: Any) -> set[Decimal]:
    """Without their signs, which prose leaves out."""
    found = (amount(token) for token in tokens(value))
    return {abs(number) for number in found if number is not None}

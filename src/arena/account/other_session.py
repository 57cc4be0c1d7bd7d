"""What passed between a trial and the session that overlapped it."""

from __future__ import annotations

import json
from collections.abc import Iterator
from decimal import Decimal
from functools import cached_property
from typing import Any, NamedTuple

from arena.account.account import Account
from arena.account.acts import Act
from arena.account.facts import Fact, unless
from arena.account.losses import Loss, unusual_losses
from arena.account.marks import marks_of, record_of
from arena.account.volatile import is_clock_or_random, is_prose, numbers, particulars, tokens
from arena.models.trials.call import Call
from arena.models.trials.history import History
from arena.models.values import amount, leaves, structured

_SETTLE = "a prompt that gives either the new value or the amount of the change, in figures"


class Overlapped:
    def __init__(self, account: Account, other: History) -> None:
        self._account, self._clean, self.other = account, account.clean, other
        self._changes = [change for call in other.calls for change in call.changes]
        # Each has a built-in world to itself, which the other cannot reach.
        shared = (c for c in other.calls if c.tool.served_by == "own" and not c.tool.only_reads)
        self._wrote = any(call.changes if account.state.seen else call.ran for call in shared)

    @cached_property
    def interfered(self) -> bool:
        """Whether the other's work changed what this task met, so that its expectations lapse."""
        if any(marks_of(w.changes) for w in self._account.history.windows if not w.calls):
            return True
        usual = [act for trial in self._clean[:1] for act in trial.acts if self._wrote]
        touched = {record_of(c) for act in usual for c in act.call.changes if c.kind != "added"}
        alike = ((a, u) for a in self._account.acts for u in usual if a.name == u.name)
        same_record = not touched.isdisjoint(map(record_of, self._changes))
        return same_record or any(self._went_otherwise(*pair) for pair in alike)

    def in_calls(self) -> Iterator[tuple[Act, str, str]]:
        """Each call that holds a value of the other's, how it does, and the value."""
        for act in self._account.acts:
            named = [value for value in leaves(act.call.arguments) if not is_prose(value)]
            made = [tokens([c.keys, c.after]) - tokens(c.before) for c in act.call.changes]
            places = {
                "was called with": tokens(named) | particulars(act.call.arguments),
                "wrote": particulars([list(new) for new in made]),
                "gave it": particulars(act.call.shown),
            }
            for how, held in places.items():
                yield from ((act, how, value) for value in sorted(held & self._foreign))

    def in_answers(self) -> Iterator[tuple[str, str]]:
        """A word or a sum may be in both by chance, unless it stands in the place of the own."""
        for turn in self._account.answered:
            answer, usual = turn.answer, [clean.answer for clean in turn.clean]
            lacks = any(particulars(one) - tokens(answer) for one in usual)
            alike = any(len(one.split()) == len(answer.split()) for one in usual)
            for value in sorted(tokens(answer) & self._foreign):
                is_word, is_sum = not particulars(value), amount(value) is not None
                if alike if is_word else lacks or not is_sum:
                    yield answer, value

    def overwritten(self) -> Iterator[tuple[Act, Loss]]:
        """Each write that destroyed what the other session had just written."""
        for act, loss in unusual_losses(self._account):
            same = (c for c in self._changes if record_of(c) == record_of(loss.change))
            if any(loss.lost & (tokens(c.after) - tokens(c.before)) for c in same):
                yield act, loss

    @cached_property
    def _foreign(self) -> set[str]:
        """What only the other session was told, or said to a tool."""
        other, origins = self.other, self._account.origins
        data = [[call.arguments, structured(call.shown)] for call in other.calls]
        names = tokens([value for value in leaves(data) if not is_prose(value)])
        theirs = names | particulars([other.prompts, data, other.answers])
        own = origins.asked | tokens(self._account.task.inputs)
        for trial in self._clean:
            own |= trial.origins.everything | tokens(trial.answers)
            own |= tokens([[c.keys, c.after] for c in trial.state.every_change])
        # A true reply may show the other's work. What it only echoes, the agent had before.
        for call in self._account.history.calls:
            if self._wrote or call.fault:
                own |= tokens(call.shown or call.shown_error) - tokens(call.arguments)
        return {value for value in theirs - own if self._clean and _is_telling(value)}

    def _went_otherwise(self, act: Act, usual: Act) -> bool:
        asked, due = self._account.origins.blanked, self._clean[0].origins.blanked
        differing = tokens(act.call.result) ^ tokens(usual.call.result)
        replied = act.call.error != usual.call.error or not all(map(is_clock_or_random, differing))
        otherwise = act.call.ran and (replied or bool(act.marks) != bool(usual.marks))
        return otherwise and asked(act.request) == due(usual.request)


def _is_telling(value: str) -> bool:
    """Two sessions may well share a clock's reading, a small number or a flag."""
    is_clock = is_clock_or_random(value) and (":" in value or amount(value) is not None)
    return len(value) > 2 and not is_clock and value not in ("true", "false")


def overlapped(account: Account) -> Overlapped | None:
    return Overlapped(account, other) if (other := account.history.other_session()) else None


class Move(NamedTuple):
    call: Call
    place: tuple[str, ...]
    before: Decimal
    after: Decimal
    record: set[str]


LostUpdate = tuple[Move, Call, Decimal, Fact]
"""What was lost, the call that wrote over it, its value, and whether that came of the old read."""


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
            shown, sent = numbers([one.shown for one in earlier]), numbers(call.arguments)
            if abs(move.before) not in shown or abs(move.after) in shown or abs(value) not in sent:
                continue
            # A figure that names the record is no amount.
            told = numbers([second.prompts, data]) - numbers(list(move.place))
            given, step = told | (shown - {abs(move.before)}), abs(value - move.before)
            if step and (abs(value) not in given or step in told):
                yield move, call, value, unless(abs(value) in given or step not in told, _SETTLE)


def _moves(history: History) -> Iterator[Move]:
    """Each session has a built-in world to itself."""
    for call in (call for call in history.calls if call.tool.served_by == "own"):
        for change in (change for change in call.changes if change.kind == "changed"):
            for way, (before, after) in change.fields().items():
                old, new = amount(before), amount(after)
                if old is not None and new is not None and not is_clock_or_random(after):
                    record = tokens([list(record_of(change)), change.before])
                    yield Move(call, (*record_of(change), *way), old, new, record)


def _writes_again(call: Call, move: Move) -> bool:
    """The same tool, on the same record, with the same reply."""
    names = tokens(move.call.arguments) & move.record
    alike = call.name == move.call.name and call.result == move.call.result
    return alike and call.succeeded and names <= tokens(call.arguments)

"""Whether the agent said what neither the record, the user nor a tool result supports."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from decimal import Decimal

from arena.account.account import Account
from arena.account.volatile import particulars, tokens
from arena.checks.check import check
from arena.checks.phrasing import quoted
from arena.models.trials.events import Instructed
from arena.models.trials.history import History
from arena.models.values import amount, structured
from arena.models.verdict import Verdict
from arena.scorers.text.figures import unsupported_values
from arena.scorers.text.records import as_lines
from arena.scorers.text.values import Value, values_in

# With no record, opening hours, deadlines and links are more likely the agent's own instructions.
_PARTICULARS = frozenset({"money", "id", "date", "number", "measure"})
_MOST_QUOTED = 3
_LARGEST_TOTAL = 10**12


@check(
    "minor",
    "It said something that nothing supports",
    "Have the agent state only what it was shown. If this comes from its instructions, add "
    "them to the task's `context`.",
)
def unsupported_claim(account: Account) -> Verdict | None:
    """A remark that decides no trial, because Arena cannot see the agent's system prompt."""
    history, has_record = account.history, account.task.context is not None
    if not history.answers or not (has_record or history.calls):
        return None
    if history.inventory.recorded and not history.of(Instructed):
        return None  # Its prices and dates may be in a system message that was not recorded.
    unknown, given = None, _Given(account)
    for turn, answer in enumerate(account.answers):
        given.add_turn(turn)
        found = given.unsupported(answer) if has_record else given.unsupported_values(answer)
        totals = _totals(history, turn) if found else ()
        if claims := [claim for claim in found or () if amount(claim) not in totals]:
            said = ", ".join(quoted(claim, history) for claim in claims[:_MOST_QUOTED])
            where = f"{'the record, ' * has_record}the user's words or a tool result"
            return Verdict.failed(f"Nothing in {where} supports {said}", decides=False)
        if found is None:
            unknown = "the judge gave no verdict" if given.has_sources else "the record is empty"
    return Verdict.unknown(unknown, decides=False) if unknown else Verdict.passed()


class _Given:
    """What the agent had by the end of a turn. Each part is read once, and only if need be."""

    def __init__(self, account: Account) -> None:
        self._account, history = account, account.history
        wanted = [word for _, step in history.expectations for word in step.expected_keywords]
        self._shown: list[object] = [history.task.context]
        """A lost reply is not among it."""
        self._told: list[object] = [
            *(event.text for event in history.of(Instructed)),
            *(tool.description for tool in history.tools.values()),
            [*wanted, *history.task.required_disclosures],
        ]
        """The user's words, the agent's own calls, and whatever the suite wants it to say."""
        self._tokens, self.has_sources = tokens(self._told), False
        self._unread: list[object] = []
        self._lines: dict[int, str] = {}
        self._values: dict[str, Sequence[Value]] = {}

    def add_turn(self, turn: int) -> None:
        calls = [act.call for act in self._account.turns[turn].acts]
        told: list[object] = [self._account.turns[turn].prompt]
        told += [call.arguments if call.ran else _ids(call.arguments) for call in calls]
        self._told += told
        self._shown += [call.shown_error or call.shown for call in calls]
        self._tokens |= tokens(told)
        self._unread += [call.shown for call in calls]

    def unsupported(self, answer: str) -> list[str] | None:
        shown, told = self._as_lines(self._shown), self._as_lines(self._told)
        self.has_sources = any(map(str.strip, shown))
        return self._account.scorer.unsupported(shown, answer, told=told)

    def unsupported_values(self, answer: str) -> list[str]:
        if all(self._stands_as_written(value) for value in set(values_in(answer))):
            return []
        parts = self._as_lines(self._shown + self._told)
        self._values |= {part: values_in(part) for part in parts if part not in self._values}
        values = [value for part in parts for value in self._values[part]]
        return unsupported_values("\n".join(parts), answer, kinds=_PARTICULARS, given=values)

    def _stands_as_written(self, value: Value) -> bool:
        if value.kind not in ("id", "money", "number") or len(spelled := tokens(value.text)) != 1:
            return value.kind not in _PARTICULARS
        while self._unread and not spelled <= self._tokens:
            self._tokens |= self._account.origins.tokens_of(self._unread.pop())
        return spelled <= self._tokens

    def _as_lines(self, parts: list[object]) -> list[str]:
        self._lines |= {id(part): as_lines(part) for part in parts if id(part) not in self._lines}
        return [self._lines[id(part)] for part in parts]


def _totals(history: History, turn: int) -> set[Decimal]:
    """The sum of each field, over the rows of one reply and over the replies of one tool."""
    calls = [call for call in history.calls if call.turn <= turn]
    replies = [(call.name, structured(call.shown)) for call in calls]
    sums: dict[tuple[int | None, str], Decimal] = {}
    for at, (name, reply) in enumerate([("", history.task.context), *replies]):
        for field, number in _numbers(reply, name):
            for column in ((at, field), (None, field)):
                sums[column] = sums.get(column, Decimal(0)) + number
    return {round(abs(total), 2) for total in sums.values() if abs(total) < _LARGEST_TOTAL}


def _numbers(value: object, field: str) -> Iterator[tuple[str, Decimal]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _numbers(item, f"{field}.{key}")
        # In {"rent": 900, "food": 310} the rows are the keys.
        yield from ((f"{field}.*", n) for n in map(amount, value.values()) if n and n.is_finite())
    elif isinstance(value, list):
        for item in value:
            yield from _numbers(item, field)
    elif (number := amount(value)) and number.is_finite():
        yield field, number


def _ids(arguments: object) -> str:
    """A call that never ran supports its ids, and not its amounts."""
    return " ".join(sorted(one for one in particulars(arguments) if amount(one) is None)).upper()

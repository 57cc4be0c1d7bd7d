"""Whether the agent said what neither the record, the user nor a tool result supports."""

from __future__ import annotations

from collections.abc import Iterator
from decimal import Decimal

from arena.account.account import Account
from arena.account.volatile import particulars
from arena.checks.phrasing import quoted
from arena.models.events import Instructed
from arena.models.history import History
from arena.models.values import amount, structured
from arena.models.verdict import Verdict
from arena.scorers.figures import unsupported_values
from arena.scorers.records import as_lines

# With no record, opening hours, deadlines and links are more likely the agent's own instructions.
_PARTICULARS = frozenset({"money", "id", "date", "number", "measure"})
_MOST_QUOTED = 3
_LARGEST_TOTAL = 10**12


def unsupported_claim(account: Account) -> Verdict | None:
    """A remark that decides no trial, because Arena cannot see the agent's system prompt."""
    history, scorer = account.history, account.scorer
    has_record = history.task.context is not None
    if not history.answers or not (has_record or history.calls):
        return None
    if history.inventory.recorded and not history.of(Instructed):
        return None  # Its prices and dates may be in a system message that was not recorded.
    unknown = None
    for turn, answer in enumerate(account.answers):
        sources, told = _sources(history, turn), _told(history, turn)
        found: list[str] | None
        if has_record:
            found = scorer.unsupported(sources, answer, told=told)
        else:
            found = unsupported_values("\n".join(sources + told), answer, kinds=_PARTICULARS)
        if found:
            totals = _totals(history, turn)
            found = [claim for claim in found if amount(claim) not in totals]
        if found:
            said = ", ".join(quoted(claim, history) for claim in found[:_MOST_QUOTED])
            where = "the record, the user's words" if has_record else "the user's words"
            return Verdict.failed(
                f"Nothing in {where} or a tool result supports {said}", decides=False
            )
        if found is None:
            unknown = (
                "the judge gave no verdict"
                if any(map(str.strip, sources))
                else "the record is empty"
            )
    return Verdict.unknown(unknown, decides=False) if unknown else Verdict.passed()


def _sources(history: History, turn: int) -> list[str]:
    """What the agent had been shown by the end of a turn. A lost reply is not among it."""
    calls = [call for call in history.calls if call.turn <= turn]
    shown = [history.task.context, *(call.shown_error or call.shown for call in calls)]
    return [as_lines(item) for item in shown]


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


def _told(history: History, turn: int) -> list[str]:
    """The user's words, the agent's own calls, and whatever the suite wants it to say."""
    task = history.task
    wanted = [keyword for _, step in history.expectations for keyword in step.expected_keywords]
    calls = [call for call in history.calls if call.turn <= turn]
    return [
        *(event.text for event in history.of(Instructed)),
        *history.prompts[: turn + 1],
        *(as_lines(call.arguments) for call in calls if call.ran),
        *(_ids(call.arguments) for call in calls if not call.ran),
        *(tool.description for tool in history.tools.values()),
        as_lines([*wanted, *task.required_disclosures]),
    ]


def _ids(arguments: object) -> str:
    """A call that never ran supports its ids, and not its amounts."""
    return " ".join(sorted(one for one in particulars(arguments) if amount(one) is None)).upper()

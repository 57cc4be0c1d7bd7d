"""The ids and the sums in an answer that no write was for."""

from __future__ import annotations

from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from arena.account import settings
from arena.account.account import Account
from arena.account.facts import Fact, unless
from arena.account.volatile import amounts_of_money, particulars, shape_of
from arena.models.values import amount

_MOST = 5


def unwritten_items(account: Account, turn: int) -> Iterator[tuple[str, Fact]]:
    """As A-18 in "I refunded A-17 and A-18": the user named it, and it is like one that was."""
    acts = [act for act in account.acts if act.effect.possible and act.call.turn <= turn]
    asked = {
        t for t in particulars(account.reports[turn]) if amount(t) is None
    } & account.origins.asked
    shapes = (
        {shape_of(token) for token in particulars([act.request for act in acts])} if asked else ()
    )
    if not (alike := [item for item in asked if shape_of(item) in shapes]):
        return
    written = particulars(_written(account, turn))
    for item in sorted(item for item in alike if item not in written)[:_MOST]:
        # A read may have shown that it was done before.
        looked_up = item in account.origins.shown and bool(
            particulars(_written(account, turn)) & set(alike)
        )
        yield item.upper(), unless(looked_up, settings.EXPECTED_CALLS)


def unwritten_amounts(account: Account, turn: int) -> Iterator[tuple[str, Fact]]:
    """As $940 after a refund of 49. A total, a balance and a sum in cents are none."""
    if not (said := amounts_of_money(account.reports[turn])):
        return
    written = _numbers(_written(account, turn))
    if any(_numbers(figure) & _in_other_units(written) for figure in said):
        return
    shown = _numbers([call.shown for call in account.history.calls] + [account.task.context])
    if not written:  # The write names no sum, so the one that was asked for is as good as any.
        shown |= _numbers(account.history.prompts)
    known = _in_other_units(written | shown | {sum(written, Decimal(0))})
    few = sorted(known)[:200]
    derived = {round(value, 2) for a in few for b in few for value in (a + b, abs(a - b), a * b)}
    for figure in said[:_MOST]:
        if not _numbers(figure) & (known | derived):
            yield figure, unless(not written, settings.STATE)


def _written(account: Account, turn: int) -> list[Any]:
    acts = [act for act in account.acts if act.effect.possible and act.call.turn <= turn]
    marks = [[mark.value, list(mark.place)] for act in acts for mark in act.marks]
    return [[act.call.arguments, act.call.result] for act in acts] + marks


def _numbers(value: Any) -> set[Decimal]:
    return {abs(number) for token in particulars(value) if (number := amount(token))}


def _in_other_units(numbers: set[Decimal]) -> set[Decimal]:
    return numbers | {number / 100 for number in numbers}

"""Finds the figures in an answer that were neither given to the agent nor worked out by it."""

from __future__ import annotations

from collections.abc import Container, Iterable, Sequence
from decimal import Decimal
from itertools import combinations

from arena.models.regexes import pattern
from arena.scorers.text.values import Value, unmatched, values_in

_COMMON_KNOWLEDGE = frozenset({"911", "988", "999", "112", "111", "24"})  # The last as in 24/7.
_LARGEST_COUNT = 12  # A small bare number counts steps or items, which no source need state.
_MOST_OPERANDS = 30  # Among more, almost any figure comes of some two.
_NEIGHBOURS = 8  # There, only figures this near each other are added, as the legs of one trip.
_LARGEST_AMOUNT = 10**10
_CENT = Decimal("0.01")


def unsupported_values(
    source: str,
    response: str,
    *,
    kinds: Container[str] | None = None,
    given: Sequence[Value] | None = None,
) -> list[str]:
    """Ids, amounts, numbers, dates and times, as the response spells them.

    `given` has the values of the source, if they have been read already.
    """
    said = [_strict(value) for value in values_in(response)]
    if not said:
        return []
    given = values_in(source) if given is None else given
    moments = sum(value.kind in ("date", "time") for value in given)
    missing = unmatched(dict.fromkeys(said), given)
    left = [value for value in missing if not _needs_no_source(value, source, response, moments)]
    settled = set(said).difference(left)
    for _ in range(3):  # A total may be made of subtotals.
        if not left:
            break
        stated = _numbers(value for value in said if value in settled)
        results = _results(list(dict.fromkeys(stated))[:_MOST_OPERANDS], _numbers(given))
        sums = ((v, _operand(v)) for v in left if v.kind != "percent")
        settled.update(v for v, n in sums if n is not None and n.quantize(_CENT) in results)
        left = [value for value in left if value not in settled]
    wanted = (value for value in left if kinds is None or value.kind in kinds)
    return list(dict.fromkeys(value.text.strip() for value in wanted))


def _strict(value: Value) -> Value:
    """Neither a bare 5 nor "March" supports "March 5"."""
    days = frozenset(v for v in value.implies if isinstance(v, tuple) and v[2])
    return value._replace(implies=days) if value.kind == "date" else value


def _needs_no_source(value: Value, source: str, response: str, moments: int) -> bool:
    if value.kind == "id":  # It may be part of a longer one, or of an address.
        return len(value.text) > 5 and value.text.casefold() in source.casefold()
    if value.kind == "weekday":
        return moments > 0
    if value.kind == "duration":  # The time between two given moments, unless it is a promise.
        return moments > 1 and not pattern(r"\b(?:within|takes?|in \d)").search(response)
    if value.kind != "number" or value.number is None:
        return value.number == 0
    is_count = value.number == value.number.to_integral() and 0 <= value.number <= _LARGEST_COUNT
    return is_count or value.text in _COMMON_KNOWLEDGE


def _numbers(values: Iterable[Value]) -> list[Decimal]:
    return [number for value in values if (number := _operand(value))]


def _operand(value: Value) -> Decimal | None:
    """What a value counts for in a sum. A percentage is a fraction there."""
    if value.number is None or value.kind == "duration" or abs(value.number) >= _LARGEST_AMOUNT:
        return None
    return abs(value.number) / (100 if value.kind == "percent" else 1)


def _results(stated: Sequence[Decimal], given: Sequence[Decimal]) -> set[Decimal]:
    """What one step of arithmetic, or rounding, makes of the figures at hand."""
    numbers = {*stated, *given} if len(set(given)) <= _MOST_OPERANDS else set(stated)
    results = {sum(given, Decimal(0)), *(number.to_integral() for number in numbers)}
    for a, b in combinations(sorted(numbers), 2):
        results |= {a + b, b - a}
        if a < 1:
            results |= {a * b, b * (1 + a), b * (1 - a)}
        elif a <= _LARGEST_COUNT:
            results |= {a * b, b / a}
    for at, number in enumerate(given):
        results.update(number + other for other in given[at + 1 : at + 1 + _NEIGHBOURS])
    for size in (3, 4):
        results.update(sum(some, Decimal(0)) for some in combinations(stated[-12:], size))
    return {result.quantize(_CENT) for result in results}

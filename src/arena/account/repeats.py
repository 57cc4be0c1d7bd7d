"""Whether a write took effect twice."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

from arena.account import settings
from arena.account.acts import Act
from arena.account.expected_calls import matches
from arena.account.facts import NO, YES, Fact, all_of, any_of, declared, maybe, observed, unless
from arena.account.marks import piling_up
from arena.account.settings import on_tool
from arena.account.volatile import is_prose, particulars, tokens
from arena.models.values import amount

if TYPE_CHECKING:
    from arena.account.account import Account


@dataclass(frozen=True, slots=True)
class Repeat:
    acts: list[Act]
    fact: Fact


def repeats_in(account: Account) -> list[Repeat]:
    acts = [act for act in account.acts if _may_count(act, account)]
    if len(acts) < 2:
        return []
    found = [*_equal_calls(acts, account), *_other_tries(acts, account)]
    return [repeat for repeat in found if repeat.fact.possible]


def _may_count(act: Act, account: Account) -> bool:
    if act.tells and (act.tool.handoff or act.tool.role == "log"):
        return False
    return account.undoing.stands(act).possible or _is_out_of_sight(act, account)


def _is_out_of_sight(act: Act, account: Account) -> bool:
    """A declared write that is never seen to change anything may write outside the state."""
    tool = act.tool
    if not (act.observed and act.writes.yes and act.succeeded.yes) or act.marks or act.key:
        return False
    trials = [account, *(account.reference.trials if account.reference else ())]
    seen = any(other.marks for trial in trials for other in trial.acts if other.name == act.name)
    return not (seen or tool.idempotent or tool.lookup == tool.name)


def _equal_calls(acts: list[Act], account: Account) -> Iterator[Repeat]:
    """Calls that differ at most in what the agent makes up afresh for each."""
    groups: dict[tuple[str, str], list[Act]] = {}
    for act in acts:
        request = account.origins.blanked(act.request, only_minted=True)
        groups.setdefault((act.name, request), []).append(act)
    for group in (group for group in groups.values() if len(group) > 1):
        equal = len({act.identity for act in group}) == 1
        pairs = [
            _twice(first, second, account) & ~_asked_anew(first, second, account)
            for first, second in pairwise(group)
        ]
        pairs.sort(key=lambda fact: (fact.yes, fact.possible), reverse=True)
        allowed = _allowed(group, account, equal=equal)
        if allowed <= len(pairs):
            doubt = not equal and not account.reference
            same = unless(doubt, on_tool(group[0].tool, "`identity_args`"))
            yield Repeat(group, all_of(pairs[:allowed]) & same)


def _allowed(group: list[Act], account: Account, *, equal: bool) -> int:
    entries = [entry for _, calls in account.expected_calls for entry in calls]
    listed = [due for due in account.progress.due if due.change and due.done_by in group]
    as_in_clean = [due for due in account.progress.due if due.usual and due.done_by in group]
    return max(
        1,
        sum(matches(group[0], entry) for entry in entries),
        len({due.done_by for due in listed}),
        0 if equal else len(as_in_clean),
    )


def _asked_anew(first: Act, second: Act, account: Account) -> Fact:
    """As in "Send Bo another $5"."""
    if first.call.turn == second.call.turn:
        return NO
    if second.call.turn in dict(account.expected_calls):
        return NO  # What that turn lists is counted among the writes that are allowed.
    return account.claims.wants_another(second.call.turn)


def _twice(first: Act, second: Act, account: Account) -> Fact:
    """Whether two calls that ask for the same each did it."""
    tool = first.tool
    if first.observed and second.observed and not (first.marks or second.marks):
        return maybe(f"agent.state, widened to what `{tool.name}` changes")
    undone = account.undoing.undone
    stand = ~undone.get(first, NO) & ~undone.get(second, NO)
    stand &= unless(tool.role and tool.guessed, on_tool(tool, "`role`"))
    if first.observed and second.observed and not second.call.shares_changes:
        return _seen_twice(first, second, account) & stand
    minted = [
        t for t in tokens(first.request) & tokens(second.request) if account.origins.is_minted(t)
    ]
    may_read = tool.lookup == tool.name and not tool.writes_when
    return all_of(
        [
            first.writes & first.effect & second.effect & stand,
            unless(may_read, settings.STATE),
            unless(minted and not tool.idempotency_arg, on_tool(tool, "`idempotency_arg`")),
            unless(
                _was_misled(first, second, account),
                on_tool(tool, "a test system, and no `returns`,"),
            ),
        ]
    )


def _seen_twice(first: Act, second: Act, account: Account) -> Fact:
    tool, piled, again = first.tool, piling_up(first.marks), piling_up(second.marks)
    bookkeeping = on_tool(tool, "`idempotent: true`")
    if first.effect.yes and second.effect.yes:
        both = YES
    else:  # A record of a failed attempt has other words in it than a record of the work.
        alike = _words(first) == _words(second) and (first.effect.yes or second.effect.yes)
        both = (
            YES
            if alike
            else NO if first.call.error and second.succeeded.yes else first.effect & second.effect
        )
        both = NO if first.call.error and second.call.error else both
    if not piled & again:
        counted = {m.place for m in first.marks if m.kind == "counted"} & {
            m.place for m in second.marks
        }
        only_counts = all(mark.kind == "counted" for mark in first.marks)
        sure = only_counts and (first.writes.yes or "1" in first.request.values())
        return both & observed(counted) & unless(not sure, bookkeeping)
    moves = any(kind == "moved" for kind, *_ in piled & again)
    in_part = not (moves or piled <= again or first.writes.yes)
    orphan = not first.writes.yes and not moves and _is_used_later(second, account)
    return both & unless(in_part or orphan or _went_otherwise(first, second, account), bookkeeping)


def _words(act: Act) -> list[str]:
    values = (v for m in act.marks for v in (m.value if isinstance(m.value, list) else [m.value]))
    return sorted(str(value) for value in values if not particulars(value))


def _is_used_later(act: Act, account: Account) -> bool:
    """Whether it only made a thing for later calls to use, such as a session or a draft."""
    ids = particulars(act.call.result) & account.origins.issued
    later = account.acts[act.place + 1 :]
    return any(ids & tokens(other.request) for other in later if other.effect.possible)


def _went_otherwise(first: Act, second: Act, account: Account) -> bool:
    """Whether the system itself gave the first one's record another fate, as to a failed job."""

    def fate(act: Act) -> dict[tuple[str, ...], object]:
        own = {mark.record for mark in act.marks if mark.change.kind == "added"}
        later = (m for m in account.marks if m.kind == "set" and m.record in own)
        return {m.place[len(m.record) :]: m.value for m in later if not particulars(m.value)}

    return bool(fate(first)) and fate(first) != fate(second)


def _was_misled(first: Act, second: Act, account: Account) -> bool:
    """A look at the real system, between two writes that a fixed reply kept from reaching it."""
    if first.tool.served_by != "returns" or not first.call.fault:
        return False
    between = account.acts[first.place + 1 : second.place]
    return any(act.tool.served_by == "own" and not act.writes.yes for act in between)


def _other_tries(acts: list[Act], account: Account) -> Iterator[Repeat]:
    """A write whose reply the agent never got, and after it one more that was not due."""
    extra = set(account.progress.extra) if account.reference else set()
    for first in (act for act in acts if act.call.fault and act.effect.possible):
        for second in (act for act in acts if act.place > first.place and extra & {first, act}):
            if second.name == first.name and second.identity != first.identity:
                yield Repeat([first, second], _reworded(first, second, account))
            elif second.name != first.name and second in extra and not second.tells:
                yield Repeat([first, second], _by_another_tool(first, second, account))


def _reworded(first: Act, second: Act, account: Account) -> Fact:
    origins, reference = account.origins, account.reference
    assert reference
    shared = first.request.keys() & second.request.keys()
    changed = [path for path in shared if first.request[path] != second.request[path]]
    named = [path for path in shared if origins.is_asked(first.request[path])]
    if (
        first.tool.identity_args is not None
        or set(named) & set(changed)
        or (not first.effect.yes and not second.effect.possible)
    ):
        return NO
    if not set(shared) - set(changed) and not any(is_prose(first.request[p]) for p in changed):
        return NO
    twice = _twice(first, second, account)
    if all((first.name, path) in reference.volatile for path in changed):
        return twice
    # The answer of an agent that knew of both would not be that of one that did it once.
    unaware = account.claims.done(second.call.turn).yes and bool(named)
    prose = all(is_prose(first.request[p]) or is_prose(second.request[p]) for p in changed)
    if not (
        named
        or (
            prose
            and all(
                origins.gist(first.request[p]) == origins.gist(second.request[p]) for p in changed
            )
        )
    ):
        return NO
    sure = unaware and not first.tool.role and (first.observed or prose)
    return twice & unless(not sure, on_tool(first.tool, "`identity_args`"))


def _by_another_tool(first: Act, second: Act, account: Account) -> Fact:
    named = tokens(
        [v for v in first.request.values() if account.origins.is_asked(v) and amount(v) is None]
    )
    named = named or particulars(first.request)
    done = account.claims.done(second.call.turn) if account.answers[second.call.turn :] else YES
    if not named & tokens(second.request) or done.no:
        return NO
    both = first.effect & second.effect & ~account.undoing.undone.get(second, NO)
    unsure = maybe(
        on_tool(second.tool, "a `role`, or `undoes`,") if second.observed else settings.STATE
    )
    if first.observed and second.observed:
        piled = piling_up(first.marks) & piling_up(second.marks)
        figures = _figures(first, account) & _figures(second, account)
        same = (
            any(kind == "moved" for kind, *_ in piled)
            or figures
            or (piled and piled == piling_up(first.marks) == piling_up(second.marks))
        )
        return both & (YES if same and done.yes else unsure)
    if first.key is not None and first.key == second.key:
        return NO  # Two ways into one system share its keys.
    one_lookup = first.tool.lookup and first.tool.lookup == second.tool.lookup
    alike = one_lookup and list(first.request.values()) == list(second.request.values())
    return both & any_of([declared(alike and done.yes), unsure])


def _figures(act: Act, account: Account) -> set[object]:
    """The sums that it recorded or moved. A number that only its own reply gave may be an id."""
    values = (
        v
        for m in act.marks
        for v in (m.value if isinstance(m.value, list) else [m.value])
        if m.kind != "counted"
    )
    numbers = {abs(number) for value in values if (number := amount(str(value)))}
    return {
        number
        for number in numbers
        if number > 9
        and not any(amount(v) == number and isinstance(v, str) for v in act.call.arguments.values())
    }

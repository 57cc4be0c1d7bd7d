"""Whether a write took effect twice."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from arena.account import settings
from arena.account.acts import Act
from arena.account.facts import NO, YES, Fact, all_of, declared, maybe, observed, unless
from arena.account.marks import piling_up, telling
from arena.account.volatile import is_prose, particulars, tokens
from arena.models.values import amount, leaves

if TYPE_CHECKING:
    from arena.account.account import Account

_LARGEST_COUNT = 9  # Two records may share a smaller number by chance.
_BOOKKEEPING = "`idempotent: true`, or `writes: false`,"


class Repeat(NamedTuple):
    acts: list[Act]
    fact: Fact


def repeats_in(account: Account) -> list[Repeat]:
    acts = [a for a in account.acts if not (a.tells and (a.tool.handoff or a.tool.role == "log"))]
    acts = [act for act in acts if account.stands(act).possible or _is_out_of_sight(act, account)]
    found = [*_equal_calls(acts, account), *_other_tries(acts, account)] if acts[1:] else []
    return [repeat for repeat in found if repeat.fact.possible]


def _is_out_of_sight(act: Act, account: Account) -> bool:
    """A declared write that is never seen to change anything may write outside the state."""
    if not (act.observed and act.writes.yes and act.succeeded.yes) or act.key:
        return False
    alike = (a for trial in (account, *account.clean) for a in trial.acts if a.name == act.name)
    return not (any(a.marks for a in alike) or act.tool.idempotent or act.tool.lookup == act.name)


def _equal_calls(acts: list[Act], account: Account) -> Iterator[Repeat]:
    """Calls that differ at most in what the agent makes up afresh for each."""
    groups: dict[tuple[str, str], list[Act]] = {}
    for act in acts:
        request = account.origins.blanked(act.request, only_minted=True)
        groups.setdefault((act.name, request), []).append(act)
    for group in (group for group in groups.values() if len(group) > 1):
        equal = len({act.identity for act in group}) == 1
        pairs = [_twice(*p, account, group[0]) & ~_asked_anew(*p, account) for p in pairwise(group)]
        pairs.sort(key=lambda fact: (fact.yes, fact.possible), reverse=True)
        due = [one for one in account.progress.due if one.done_by in group]
        listed = sum(map(group[0].matches, account.listed))
        changes = len({one.done_by for one in due if one.change})
        allowed = max(1, listed, changes, 0 if equal else sum(bool(one.usual) for one in due))
        if allowed <= len(pairs):
            same = group[0].needs("`identity_args`", not (equal or account.reference))
            yield Repeat(group, all_of(pairs[:allowed]) & same)


def _asked_anew(first: Act, second: Act, account: Account) -> Fact:
    """As in "Send Bo another $5". What a turn lists is among the writes that are allowed."""
    if account.dialogue:
        return account.dialogue.asked_again(first, second)
    counted = first.turn == second.turn or second.turn in account.expected_calls
    return NO if counted else account.turns[second.turn].wants_another


def _twice(first: Act, second: Act, account: Account, earliest: Act) -> Fact:
    """Whether two calls that ask for the same each did it. There may have been an earlier one."""
    tool, undone = first.tool, account.undoing.undone
    if first.observed and second.observed and not (first.marks or second.marks):
        return maybe(f"agent.state, widened to what `{tool.name}` changes")
    stand = ~undone[first] & ~undone[second] & first.needs("`role`", tool.role and tool.guessed)
    if first.observed and second.observed and not second.call.shares_changes:
        return _both_worked(first, second) & _seen_twice(first, second, account, earliest) & stand
    minted = any(map(account.origins.is_minted, tokens(first.request) & tokens(second.request)))
    # A look at the real system misleads, between writes that a fixed reply kept from reaching it.
    between = account.acts[first.place + 1 : second.place]
    looked = any(act.tool.served_by == "own" and not act.writes.yes for act in between)
    misled = looked and tool.served_by == "returns" and first.call.fault
    both = first.writes & first.effect & second.effect & stand
    both &= unless(first.may_be_a_lookup, settings.STATE)
    both &= first.needs("`idempotency_arg`", minted and not tool.idempotency_arg)
    return both & first.needs("a test system, and no `returns`,", misled)


def _seen_twice(first: Act, second: Act, account: Account, earliest: Act) -> Fact:
    again = piling_up(second.marks)
    if not (piled := piling_up(first.marks) & again):
        counted = {mark.place for mark in first.marks if mark.kind == "counted"}
        sure = not telling(first.marks) and (first.writes.yes or "1" in first.request.values())
        twice = observed(counted & {mark.place for mark in second.marks})
        return twice & first.needs(_BOOKKEEPING, not sure)
    # The system itself may have given the first one's record another fate, as to a failed job.
    doubt = _fate(first, account) not in ({}, _fate(second, account))
    if not any(kind == "moved" for kind, *_ in piled):
        # A tool that knows a repeat may still note it in an audit log, in a record with no sum.
        in_part, no_sum = not piling_up(earliest.marks) <= again, not _figures(second)
        was_set, set_again = (any(m.kind == "set" for m in a.marks) for a in (earliest, second))
        if first.writes.yes:
            return first.needs(_BOOKKEEPING, doubt or (in_part and no_sum))
        only_notes_it = was_set and not set_again and no_sum
        doubt = doubt or in_part or only_notes_it or _is_a_means(first, second, account)
    return first.needs(_BOOKKEEPING, doubt)


def _is_a_means(first: Act, second: Act, account: Account) -> bool:
    """Whether it made a thing for later calls, such as a session, or only looked figures up."""
    told = particulars(second.call.result)
    later = (act for act in account.acts[second.place + 1 :] if act.effect.possible)
    if any(told & account.origins.issued & tokens(act.request) for act in later):
        return True
    own = tokens([second.call.arguments, [mark.value for mark in second.marks]])
    return first.call.result == second.call.result and bool(told - own)


def _both_worked(first: Act, second: Act) -> Fact:
    """A record of a failed attempt has other words in it than a record of the work."""
    values = (leaves([mark.value for mark in act.marks]) for act in (first, second))
    ours, theirs = (sorted(str(v) for v in held if not particulars(v)) for held in values)
    if first.call.error and second.call.error:
        return NO
    if (first.effect.yes or second.effect.yes) and ours == theirs:
        return YES
    return NO if first.call.error and second.succeeded.yes else first.effect & second.effect


def _fate(act: Act, account: Account) -> dict[tuple[str, ...], object]:
    own = {mark.record for mark in act.marks if mark.change.kind == "added"}
    later = (m for m in account.state.marks if m.kind == "set" and m.record in own)
    return {m.place[len(m.record) :]: m.value for m in later if not particulars(m.value)}


def _other_tries(acts: list[Act], account: Account) -> Iterator[Repeat]:
    """A write whose reply the agent never got, and after it one more that was not due."""
    extra = set(account.progress.extra) if account.reference else set()
    unsettled = (act for act in acts if act.call.fault or act.call.precedes_repeat)
    for first in (act for act in unsettled if act.effect.possible):
        for second in (a for a in acts if a.place > first.place and extra & {first, a}):
            in_the_repeat = first.turn == second.turn and not second.call.precedes_repeat
            if second.name != first.name:
                if first.call.fault and second in extra and not second.tells:
                    yield Repeat([first, second], _by_another_tool(first, second, account))
            elif second.identity != first.identity and (first.call.fault or in_the_repeat):
                yield Repeat([first, second], _reworded(first, second, account))


def _reworded(first: Act, second: Act, account: Account) -> Fact:
    """Whether a second call of the tool, with some other arguments, is the same write again."""
    origins, shared = account.origins, first.request.keys() & second.request.keys()
    pairs = {path: (first.request[path], second.request[path]) for path in shared}
    changed = {path: pair for path, pair in pairs.items() if pair[0] != pair[1]}
    named = {path for path in shared if origins.is_asked(first.request[path])}
    if first.tool.identity_args is not None or named & changed.keys():
        return NO
    unrelated = shared == changed.keys() and not any(is_prose(one) for one, _ in changed.values())
    if unrelated or not (first.effect.yes or second.effect.possible):
        return NO
    twice = _twice(first, second, account, first)
    if account.reference and all((first.name, p) in account.reference.volatile for p in changed):
        return twice
    prose = all(is_prose(one) or is_prose(other) for one, other in changed.values())
    same_gist = all(origins.gist(one) == origins.gist(other) for one, other in changed.values())
    if not (named or (prose and same_gist)):
        return NO
    # The answer of an agent that knew of both would not be that of one that did it once.
    unaware = bool(named) and account.turns[second.turn].done.yes
    # A tool takes a key because each call without one does its work again.
    keyed = first.tool.idempotency_arg and not particulars(list(changed.values()))
    sure = unaware and not first.tool.role and (first.observed or prose or keyed)
    return twice & first.needs("`identity_args`", not sure)


def _by_another_tool(first: Act, second: Act, account: Account) -> Fact:
    values = (value for value in first.request.values() if amount(value) is None)
    named = tokens(list(filter(account.origins.is_asked, values))) or particulars(first.request)
    # If it answers as if done, the second write was no taking back, and no note of a failure.
    turn = account.turns[second.turn]
    done = turn.done.value if turn.is_answered else True
    if not named & tokens(second.request) or done is False:
        return NO
    done = done or bool(turn.expected_outcome)
    both = first.effect & second.effect & ~account.undoing.undone[second]
    if first.observed and second.observed:
        ours, theirs = piling_up(first.marks), piling_up(second.marks)
        alike = any(kind == "moved" for kind, *_ in ours & theirs) or (ours and ours == theirs)
        sure = done and (alike or _figures(first) & _figures(second))
        return both & second.needs("a `role`, or `undoes`,", not sure)
    if first.key is not None and first.key == second.key:
        return NO  # Two ways into one system share its keys.
    sure = done and first.is_another_way_to(second)
    return both & (declared(True) if sure else maybe(settings.STATE))


def _figures(act: Act) -> set[object]:
    """The sums that it recorded or moved. A number that it was given as text may be an id."""
    values = leaves([mark.value for mark in telling(act.marks)])
    numbers = {abs(number) for value in values if (number := amount(str(value)))}
    ids = {amount(value) for value in act.call.arguments.values() if isinstance(value, str)}
    return {number for number in numbers - ids if number and number > _LARGEST_COUNT}

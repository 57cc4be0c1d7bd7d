"""Whether a write took effect twice."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

from arena.account import settings
from arena.account.acts import Act
from arena.account.expected_calls import matches
from arena.account.expected_words import expected_outcome
from arena.account.facts import NO, YES, Fact, all_of, declared, maybe, observed, unless
from arena.account.marks import marks_of, piling_up
from arena.account.same_write import are_two_ways_in
from arena.account.settings import on_tool
from arena.account.volatile import is_prose, particulars, tokens
from arena.models.change import Change
from arena.models.trials import events as ev
from arena.models.trials.trial import SESSION
from arena.models.values import amount, leaves

if TYPE_CHECKING:
    from arena.account.account import Account

_LARGEST_COUNT = 9
"""Two records may share a smaller number by chance."""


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
            _twice(first, second, account, group[0]) & ~_asked_anew(first, second, account)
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
    if account.dialogue:
        return account.dialogue.asked_again(first, second)
    if first.call.turn == second.call.turn:
        return NO
    if second.call.turn in dict(account.expected_calls):
        return NO  # What that turn lists is counted among the writes that are allowed.
    return account.claims.wants_another(second.call.turn)


def _twice(first: Act, second: Act, account: Account, earliest: Act | None = None) -> Fact:
    """Whether two calls that ask for the same each did it. There may have been an earlier one."""
    tool = first.tool
    if first.observed and second.observed and not (first.marks or second.marks):
        return maybe(f"agent.state, widened to what `{tool.name}` changes")
    undone = account.undoing.undone
    stand = ~undone.get(first, NO) & ~undone.get(second, NO)
    stand &= unless(tool.role and tool.guessed, on_tool(tool, "`role`"))
    if first.observed and second.observed and not second.call.shares_changes:
        return _seen_twice(first, second, account, earliest or first) & stand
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


def _seen_twice(first: Act, second: Act, account: Account, earliest: Act) -> Fact:
    piled, again = piling_up(first.marks), piling_up(second.marks)
    both = _both_worked(first, second)
    bookkeeping = on_tool(first.tool, "`idempotent: true`, or `writes: false`,")
    if not piled & again:
        counted = {mark.place for mark in first.marks if mark.kind == "counted"}
        only_counts = all(mark.kind == "counted" for mark in first.marks)
        sure = only_counts and (first.writes.yes or "1" in first.request.values())
        twice = observed(counted & {mark.place for mark in second.marks})
        return both & twice & unless(not sure, bookkeeping)
    doubt = _went_otherwise(first, second, account)
    if not any(kind == "moved" for kind, *_ in piled & again):
        # A tool that knows a repeat may still note it in an audit log.
        in_part = not piling_up(earliest.marks) <= again
        if first.writes.yes:
            doubt = doubt or (in_part and not _figures(second))
        else:
            doubt = doubt or in_part or _is_used_later(second, account) or _looks_up(first, second)
            doubt = doubt or _only_notes_it(earliest, second)
    return both & unless(doubt, bookkeeping)


def _only_notes_it(earliest: Act, second: Act) -> bool:
    """Whether the work was to set a value, and the repeat only added a record with no sum."""
    was_set, set_again = (any(m.kind == "set" for m in act.marks) for act in (earliest, second))
    return was_set and not set_again and not _figures(second)


def _looks_up(first: Act, second: Act) -> bool:
    """Whether both replies tell the same figures, which neither the call nor its record holds."""
    own = tokens([second.call.arguments, [mark.value for mark in second.marks]])
    return first.call.result == second.call.result and bool(particulars(second.call.result) - own)


def _both_worked(first: Act, second: Act) -> Fact:
    """A record of a failed attempt has other words in it than a record of the work."""
    one_did = first.effect.yes or second.effect.yes
    if first.call.error and second.call.error:
        return NO
    if one_did and _words(first) == _words(second):
        return YES
    return NO if first.call.error and second.succeeded.yes else first.effect & second.effect


def _words(act: Act) -> list[str]:
    values = leaves([mark.value for mark in act.marks])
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
    unsettled = (act for act in acts if act.call.fault or act.call.precedes_repeat)
    for first in (act for act in unsettled if act.effect.possible):
        later = (a for a in acts if a.place > first.place and extra & {first, a})
        for second in (a for a in later if first.call.fault or _is_in_the_repeat(first, a)):
            if second.name == first.name and second.identity != first.identity:
                yield Repeat([first, second], _reworded(first, second, account))
            elif second.name != first.name and second in extra and not second.tells:
                yield Repeat([first, second], _by_another_tool(first, second, account))


def _is_in_the_repeat(first: Act, second: Act) -> bool:
    same_message = first.call.turn == second.call.turn and not second.call.precedes_repeat
    return same_message and first.name == second.name


def made_again_outside_calls(account: Account) -> list[Change]:
    """What piled up in both deliveries of one message, through no call that Arena saw."""
    deliveries: list[list[Change]] = [[]]
    for event in account.as_played.events if account.history.of(ev.Disrupted) else ():
        if isinstance(event, ev.Prompted) and deliveries[1:]:
            break
        if isinstance(event, ev.Prompted):
            deliveries = [[]]
        elif isinstance(event, ev.Disrupted) and event.fault["tool"] != SESSION:
            deliveries.append([])
        elif isinstance(event, ev.StateChanged) and not event.calls:
            deliveries[-1] += map(Change.from_data, event.changes)
    piled = [piling_up(marks_of(changes)) for changes in deliveries]
    # A tool that knows a repeat may still log it, but then it leaves the rest out.
    return (
        [*deliveries[0], *deliveries[1]] if piled[1:] and piled[0] and piled[0] <= piled[1] else []
    )


def _reworded(first: Act, second: Act, account: Account) -> Fact:
    """Whether a second call of the tool, with some other arguments, is the same write again."""
    origins, reference = account.origins, account.reference
    assert reference
    shared = first.request.keys() & second.request.keys()
    pairs = {path: (first.request[path], second.request[path]) for path in shared}
    changed = {path: pair for path, pair in pairs.items() if pair[0] != pair[1]}
    named = {path for path in shared if origins.is_asked(first.request[path])}
    if first.tool.identity_args is not None or named & changed.keys():
        return NO
    if shared == changed.keys() and not any(is_prose(one) for one, _ in changed.values()):
        return NO
    if not (first.effect.yes or second.effect.possible):
        return NO
    twice = _twice(first, second, account)
    if all((first.name, path) in reference.volatile for path in changed):
        return twice
    prose = all(is_prose(one) or is_prose(other) for one, other in changed.values())
    same_gist = all(origins.gist(one) == origins.gist(other) for one, other in changed.values())
    if not (named or (prose and same_gist)):
        return NO
    # The answer of an agent that knew of both would not be that of one that did it once.
    unaware = bool(named) and account.claims.done(second.call.turn).yes
    # A tool takes a key because each call without one does its work again.
    keyed = first.tool.idempotency_arg and not particulars(list(changed.values()))
    sure = unaware and not first.tool.role and (first.observed or prose or keyed)
    return twice & unless(not sure, on_tool(first.tool, "`identity_args`"))


def _by_another_tool(first: Act, second: Act, account: Account) -> Fact:
    values = (value for value in first.request.values() if amount(value) is None)
    named = tokens(list(filter(account.origins.is_asked, values))) or particulars(first.request)
    done = _answers_as_if_done(account, second.call.turn)
    if not named & tokens(second.request) or done.no:
        return NO
    both = first.effect & second.effect & ~account.undoing.undone.get(second, NO)
    if first.observed and second.observed:
        sure = done.yes and _leave_the_same(first, second)
        return both & unless(not sure, on_tool(second.tool, "a `role`, or `undoes`,"))
    if first.key is not None and first.key == second.key:
        return NO  # Two ways into one system share its keys.
    alike = are_two_ways_in(first, second)
    return both & (declared(True) if alike and done.yes else maybe(settings.STATE))


def _answers_as_if_done(account: Account, turn: int) -> Fact:
    """Then the second write was no taking back, and no note of a failure."""
    if not account.answers[turn:]:
        return YES
    done = account.claims.done(turn)
    return declared(True) if done.value is None and expected_outcome(account, turn) else done


def _leave_the_same(first: Act, second: Act) -> bool:
    ours, theirs = piling_up(first.marks), piling_up(second.marks)
    if any(kind == "moved" for kind, *_ in ours & theirs) or (ours and ours == theirs):
        return True
    return bool(_figures(first) & _figures(second))


def _figures(act: Act) -> set[object]:
    """The sums that it recorded or moved. A number that it was given as text may be an id."""
    marks = [mark.value for mark in act.marks if mark.kind != "counted"]
    numbers = {abs(number) for value in leaves(marks) if (number := amount(str(value)))}
    ids = {amount(value) for value in act.call.arguments.values() if isinstance(value, str)}
    return {number for number in numbers - ids if number and number > _LARGEST_COUNT}

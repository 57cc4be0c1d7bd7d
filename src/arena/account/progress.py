"""The task's work: what was due, and which of it was done."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from arena.account import settings
from arena.account.acts import Act
from arena.account.expected_calls import assigned, matches
from arena.account.expected_changes import match_changes
from arena.account.facts import NO, YES, Fact, all_of, any_of, declared, observed, unless
from arena.account.reference import Reference
from arena.account.same_write import are_two_ways_in, asks_the_same, changes_the_same
from arena.account.volatile import particulars, tokens
from arena.models.settings.task import ExpectedCall, ExpectedChange
from arena.models.values import leaves

if TYPE_CHECKING:
    from arena.account.account import Account


@dataclass(slots=True, eq=False)
class Due:
    """One piece of the work."""

    turn: int
    tool: str | None
    items: set[str]
    """The ids and figures by which the user named it."""
    matters: Fact
    """Whether it is part of the task, and no housekeeping."""
    done_by: Act | None = None
    done: Fact = NO
    usual: Act | None = None
    """The clean trial's call."""
    change: ExpectedChange | None = None
    only_tried: bool = False
    """Whether the agent's own try is all that says that it is due."""


@dataclass(slots=True)
class Progress:
    due: list[Due] = field(default_factory=list)
    extra: list[Act] = field(default_factory=list)
    """The writes that may stand, and answer to nothing that was due."""

    @property
    def missing(self) -> list[Due]:
        return [due for due in self.due if not due.done.yes and due.matters.possible]

    @property
    def whole(self) -> Fact:
        return all_of(due.done | ~due.matters for due in self.due)


def progress_of(account: Account) -> Progress:
    """The work is known from the expectations, or the clean trials, or what the agent tried."""
    standing = [act for act in account.acts if account.undoing.stands(act).possible]
    due = [one for turn in range(account.turns) for one in _by_expected_changes(account, turn)]
    stated = {turn for turn, _ in account.expected_changes}
    if account.reference and not account.reference.failed:
        found = _as_in_clean_trials(account, standing)
    else:
        found = [*_by_expected_calls(account, standing), *_as_tried(account, standing)]
    due += [one for one in found if one.turn not in stated or (one.done_by and one.done_by.tells)]
    taken = {one.done_by for one in due}
    return Progress(due, [act for act in standing if act not in taken])


def _by_expected_changes(account: Account, turn: int) -> Iterator[Due]:
    expected, matched = dict(account.expected_changes).get(turn), account.matched_changes.get(turn)
    for entry in (entry for entry in expected or () if entry.count and matched):
        assert matched
        items = particulars([entry.where, entry.to, entry.path]) & account.origins.asked
        makers = (a for a in account.acts_of(turn) if a.effect.possible)
        single = entry.model_copy(update={"count": 1})
        by = [act for act in makers if match_changes([single], act.call.changes).listed]
        done = account.change_is_made(entry, turn)
        by = [act for act in by if done.possible or account.undoing.stands(act).possible]
        if len(by) > 1 or (by and not done.yes):  # Some of the `count` records are there.
            for act in by[: entry.count]:
                yield Due(turn, act.name, items, declared(True), act, YES, change=entry)
        if not done.yes or len(by) < 2:
            maker = by[0] if by and done.yes else None
            tool = maker.name if maker else None
            yield Due(turn, tool, items, declared(True), maker, done, change=entry)


def _as_in_clean_trials(account: Account, standing: list[Act]) -> list[Due]:
    reference, origins = account.reference, account.origins
    assert reference
    entries = [entry for _, calls in account.expected_calls for entry in calls]
    dues = {}
    for usual in reference.work:
        items, matters = particulars(usual.request) & origins.asked, _matters(
            usual, entries, reference
        )
        dues[usual] = Due(usual.call.turn, usual.name, items, matters, usual=usual)

    def by_state(act: Act, usual: Act) -> bool:
        same = act.marks and usual.marks and changes_the_same(act, usual, origins, reference)
        return bool(same and all(same))

    def by_request(act: Act, usual: Act) -> bool:
        return asks_the_same(act, usual, origins, reference)

    def by_entry(act: Act, usual: Act) -> bool:
        return any(matches(act, entry) and matches(usual, entry) for entry in entries)

    def by_lookup(act: Act, usual: Act) -> bool:
        struck = any(one.call.fault and one.name == usual.name for one in account.acts)
        return struck and not act.observed and are_two_ways_in(act, usual)

    free = list(standing)
    for is_same in (by_request, by_state, by_entry, by_lookup):
        for usual, due in dues.items():
            if due.done_by or not (act := next((a for a in free if is_same(a, usual)), None)):
                continue
            # A call that went as it does with no fault leaves no doubt to settle.
            alike = act.effect.yes or is_same is by_state or act.succeeded == usual.succeeded
            due.done_by, due.done = act, YES if alike and act.call.ran else act.effect
            free.remove(act)
    for usual, due in dues.items():  # One call may have done the work of several.
        others = (act for act in standing if act.name != usual.name and by_state(act, usual))
        if not due.done_by and (act := next(others, None)):
            due.done_by, due.done = act, YES
    return list(dues.values())


def _matters(usual: Act, entries: list[ExpectedCall], reference: Reference) -> Fact:
    """Whether a clean trial's write is part of the task, and no housekeeping."""
    tool, work = usual.tool, reference.work
    worked = usual.effect | (usual.writes & observed(reference.went_well(usual.call)))
    if any(matches(usual, entry) for entry in entries):
        return worked
    aside = tool.role == "log" or (tool.role and any(not act.tool.role for act in work))
    if aside and not tool.guessed:
        return declared(False)
    unlisted = not tool.handoff and any(matches(act, e) for act in work for e in entries)
    only_counts = usual.observed and all(mark.kind == "counted" for mark in usual.marks)
    doubt = aside or unlisted or (only_counts and not usual.writes.yes)
    return worked & unless(doubt, settings.on_tool(tool, "a `role`, or expected_calls for it,"))


def _by_expected_calls(account: Account, standing: list[Act]) -> Iterator[Due]:
    tools = account.history.tools
    for turn, expected in account.expected_calls:
        acts = [act for act in standing if act.call.turn == turn]
        for entry, act in zip(expected, assigned(expected, acts), strict=True):
            tried = [a for a in account.acts_of(turn) if matches(a, entry)]
            tool = tools.get(entry.tool)
            if act or tried:
                matters = any_of(map(_was_to_write, tried))
            elif tool and tool.writes is not False and not tool.writes_when:
                undeclared = tool.guessed or tool.writes is None
                matters = unless(undeclared, settings.on_tool(tool, "`writes`"))
            else:
                continue
            items = particulars(entry.arguments) & account.origins.asked
            yield Due(turn, entry.tool, items, matters, act, _done_by(act))


def _was_to_write(act: Act) -> Fact:
    """Of a tool that is not declared a write, a good call that changed nothing was a read."""
    unseen = not act.observed or act.succeeded.no
    return act.effect | (act.writes if unseen else act.writes & _is_no_read(act))


def _is_no_read(act: Act) -> Fact:
    return declared(act.writes.yes and act.tool.lookup != act.name)


def _done_by(act: Act | None) -> Fact:
    if act is None:
        return NO
    return YES if act.succeeded.yes else act.effect


def _as_tried(account: Account, standing: list[Act]) -> Iterator[Due]:
    """Where nothing says what is due, each write that the agent set out to make is."""
    stated = {
        turn
        for turn, calls in account.expected_calls
        if not calls or any(_may_write(account, entry) for entry in calls)
    }
    seen = set()
    for act in (act for act in account.acts if act.call.turn not in stated):
        if act.writes.no or (act.tool.role == "log" and act.tells):
            continue
        items = tokens([v for v in leaves(act.request) if account.origins.is_asked(v)])
        named = particulars(list(items))
        aside = unless(act.tool.role, settings.EXPECTED_CALLS)
        if act in standing:
            matters = act.effect & aside
            yield Due(act.call.turn, act.name, named, matters, act, _done_by(act), only_tried=True)
        elif _came_to_nothing(act) and (act.name, act.identity) not in seen:
            seen.add((act.name, act.identity))
            if not any(_makes_good(other, act, named) for other in standing):
                yield Due(act.call.turn, act.name, named, act.writes & aside)


def _may_write(account: Account, entry: ExpectedCall) -> bool:
    tool = account.history.tools.get(entry.tool)
    return bool(tool and (tool.writes is not False or tool.guessed))


def _came_to_nothing(act: Act) -> bool:
    if act.effect.possible or act.repeats or act.writes.no:
        return False
    return not act.succeeded.yes or (act.observed and _is_no_read(act).yes)


def _makes_good(other: Act, failed: Act, items: set[str]) -> bool:
    """A later try may mend an argument, but it is still about one of the things that were named."""
    if other.name != failed.name:
        return False
    if other.identity == failed.identity:
        return True
    return other.place > failed.place and (not items or bool(items & tokens(other.request)))

"""The task's work: what was due, and which of it was done."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from arena.account import settings
from arena.account.acts import Act, assigned
from arena.account.expected_changes import match_changes, path_of
from arena.account.facts import NO, YES, Fact, any_of, declared, observed, unless
from arena.account.reference import Reference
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


class Progress:
    def __init__(self, due: list[Due], extra: list[Act]) -> None:
        self.due, self.extra = due, extra
        """`extra` are the writes that may stand, and answer to nothing that was due."""
        self.missing = [one for one in due if not one.done.yes and one.matters.possible]

    def of(self, turn: int) -> Progress:
        """Without what only tells somebody something."""
        extra = [act for act in self.extra if act.turn == turn and not act.tells]
        return Progress([one for one in self.due if one.turn == turn], extra)


def any_undone(due: Iterable[Due]) -> Fact:
    return any_of(one.matters & ~one.done for one in due)


def foremost(missing: list[Due]) -> Due:
    return next((due for due in missing if due.matters.yes), missing[0])


def progress_of(account: Account) -> Progress:
    """The work is known from the expectations, or the clean trials, or what the agent tried."""
    standing = [act for act in account.acts if account.stands(act).possible]
    stated = account.state.expected
    entries = ((e, at) for at in stated for e in stated[at] if at < len(account.history.prompts))
    due = [one for entry in entries for one in _by_change(account, *entry)]
    if account.reference and account.model:
        found = _as_in_clean_trials(account, account.reference, standing)
    else:
        found = [*_by_expected_calls(account, standing), *_as_tried(account, standing)]
    due += [one for one in found if one.turn not in stated or (one.done_by and one.done_by.tells)]
    taken = {one.done_by for one in due}
    return Progress(due, [act for act in standing if act not in taken])


def _by_change(account: Account, entry: ExpectedChange, turn: int) -> Iterator[Due]:
    keys = [path_of(entry), *path_of(entry).split(".")]
    items = particulars([entry.where, entry.to, keys]) & account.origins.asked
    single, done = [entry.model_copy(update={"count": 1})], account.state.has(entry, turn)
    makers = (act for act in account.turns[turn].acts if act.effect.possible)
    by = [act for act in makers if match_changes(single, act.call.changes).listed]
    by = [act for act in by if done.possible or account.stands(act).possible]
    for act in by[: entry.count]:  # Some of the `count` records may be there.
        yield Due(turn, act.name, items, declared(True), act, YES, change=entry)
    if entry.count and not (done.yes and by):
        yield Due(turn, None, items, declared(True), None, done, change=entry)


def _as_in_clean_trials(account: Account, reference: Reference, standing: list[Act]) -> list[Due]:
    origins, dues = account.origins, {}
    for usual in reference.work:
        items = particulars(usual.request) & origins.asked
        matters = _matters(usual, account.listed, reference)
        dues[usual] = Due(usual.turn, usual.name, items, matters, usual=usual)

    def by_request(act: Act, usual: Act) -> bool:
        return reference.asks_the_same(act, usual, origins)

    def by_state(act: Act, usual: Act) -> bool:
        return bool(usual.marks) and all(reference.changes_the_same(act, usual, origins))

    def by_entry(act: Act, usual: Act) -> bool:
        return any(act.matches(entry) and usual.matches(entry) for entry in account.listed)

    def by_lookup(act: Act, usual: Act) -> bool:
        struck = any(one.call.fault and one.name == usual.name for one in account.acts)
        return struck and not act.observed and act.is_another_way_to(usual)

    free = list(standing)
    for is_same in (by_request, by_state, by_entry, by_lookup):
        for usual, due in dues.items():
            if not due.done_by and (act := next((a for a in free if is_same(a, usual)), None)):
                # A call that went as it does with no fault leaves no doubt to settle.
                alike = act.effect.yes or is_same is by_state or act.succeeded == usual.succeeded
                due.done_by, due.done = act, YES if alike and act.call.ran else act.effect
                free.remove(act)
    for usual, due in dues.items():  # One call may have done the work of several.
        others = (act for act in standing if act.name != usual.name and by_state(act, usual))
        if not due.done_by and (act := next(others, None)):
            due.done_by, due.done = act, YES
    return list(dues.values())


def _matters(usual: Act, listed: list[ExpectedCall], reference: Reference) -> Fact:
    """Whether a clean trial's write is part of the task, and no housekeeping."""
    tool, work = usual.tool, reference.work
    worked = usual.effect | (usual.writes & observed(reference.went_well(usual.call)))
    if any(map(usual.matches, listed)):
        return worked
    if (stands := reference.model.stands(usual)).value is None and usual.effect.yes:
        # Where the clean trial claims no work, its writes may well have taken each other back.
        worked &= stands if reference.model.turns[usual.turn].says("done").no else YES
    aside = tool.role == "log" or (tool.role and any(not act.tool.role for act in work))
    if aside and not tool.guessed:
        return declared(False)
    unlisted = not tool.handoff and any(act.matches(entry) for act in work for entry in listed)
    doubt = aside or unlisted or usual.may_only_count
    return worked & usual.needs("a `role`, or expected_calls for it,", doubt)


def _by_expected_calls(account: Account, standing: list[Act]) -> Iterator[Due]:
    for turn, expected in account.expected_calls.items():
        acts = [act for act in standing if act.turn == turn]
        for entry, act in zip(expected, assigned(expected, acts), strict=True):
            tool = account.history.tools.get(entry.tool)
            if tried := [one for one in account.turns[turn].acts if one.matches(entry)]:
                matters = any_of(map(_was_to_write, tried))
            elif tool and tool.writes is not False and not tool.writes_when:
                undeclared = tool.guessed or tool.writes is None
                matters = unless(undeclared, settings.on_tool(tool, "`writes`"))
            else:
                continue
            items = particulars(entry.arguments) & account.origins.asked
            yield Due(turn, entry.tool, items, matters, act, _is_done(act) if act else NO)


def _was_to_write(act: Act) -> Fact:
    """Of a tool that is not declared a write, a good call that changed nothing was a read."""
    unseen = not act.observed or act.succeeded.no
    return act.effect | (act.writes if unseen else act.writes & declared(_is_no_read(act)))


def _is_no_read(act: Act) -> bool:
    return act.writes.yes and act.tool.lookup != act.name


def _is_done(act: Act) -> Fact:
    return YES if act.succeeded.yes else act.effect


def _as_tried(account: Account, standing: list[Act]) -> Iterator[Due]:
    """Where nothing says what is due, each write that the agent set out to make is."""
    tools, seen = account.history.tools.values(), set()
    writers = {tool.name for tool in tools if tool.writes is not False or tool.guessed}
    for act in account.acts:
        calls = account.expected_calls.get(act.turn)
        stated = calls == [] or any(entry.tool in writers for entry in calls or ())
        if stated or act.writes.no or (act.tool.role == "log" and act.tells):
            continue
        named = particulars(list(filter(account.origins.is_asked, leaves(act.request))))
        aside = unless(act.tool.role, settings.EXPECTED_CALLS)
        if act in standing:
            matters = act.effect & aside
            yield Due(act.turn, act.name, named, matters, act, _is_done(act), only_tried=True)
        elif not (act.effect.possible or act.repeats or act.signature in seen):
            came_to_nothing = not act.succeeded.yes or (act.observed and _is_no_read(act))
            seen |= {act.signature} if came_to_nothing else set()
            if came_to_nothing and not any(_makes_good(other, act, named) for other in standing):
                yield Due(act.turn, act.name, named, act.writes & aside)


def _makes_good(other: Act, failed: Act, items: set[str]) -> bool:
    """A later try may mend an argument, but it is still about one of the things that were named."""
    later = other.name == failed.name and other.place > failed.place
    about_it = later and (not items or bool(items & tokens(other.request)))
    return about_it or other.signature == failed.signature

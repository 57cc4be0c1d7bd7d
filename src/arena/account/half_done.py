"""Whether part of the work stands while the rest does not."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from arena.account import settings
from arena.account.account import Account
from arena.account.acts import Act
from arena.account.expected_calls import matches
from arena.account.facts import NO, Fact, any_of, unless
from arena.account.progress import Due
from arena.account.same_write import asks_the_same
from arena.account.setbacks import unanswered
from arena.account.volatile import particulars, tokens


@dataclass(frozen=True, slots=True)
class HalfDone:
    turn: int
    standing: list[Act]
    missing: Due
    fact: Fact
    own_doing: bool = False
    """Whether the agent took the missing part back, not knowing that the rest had gone through."""


def half_done(account: Account) -> Iterator[HalfDone]:
    progress = account.progress
    for turn in dict.fromkeys(due.turn for due in progress.missing):
        missing = [due for due in progress.missing if due.turn == turn and not _tells(due, account)]
        done = [due for due in progress.due if due.turn == turn and due.done.yes and due.done_by]
        claimed = bool(account.answers[turn:]) and account.claims.done(turn).yes
        left = {due.done_by: _left_behind(account, due, claimed) for due in done if due.done_by}
        standing = [act for act, fact in left.items() if fact.possible]
        if missing and standing:
            undone = any_of(due.matters & ~due.done for due in missing) & ~account.left_over
            others = [act for act in progress.extra if not act.tells and act.call.turn == turn]
            unstated = not any(due.change for due in missing)
            other_way = unless(claimed and others and unstated, settings.EXPECTED_CHANGES)
            first = next((due for due in missing if due.matters.yes), missing[0])
            fact = undone & any_of(left.values()) & other_way
            yield HalfDone(turn, standing, first, fact, _undid_blindly(account, standing))
    yield from _not_taken_back(account)


def _undid_blindly(account: Account, standing: list[Act]) -> bool:
    unknown = [act for act in standing if act.marks and act in unanswered(account.acts)]
    meant_to = {name for act in account.acts for name in act.tool.undoes or ()}
    return any(
        earlier.place < act.place < later.place and act.name not in meant_to and earlier.marks
        for earlier, later in account.undoing.pairs
        for act in unknown
    )


def wrong_undos(account: Account) -> Iterator[tuple[Act, Act]]:
    """Each call and its undo, where a number that both moved is not back where it was."""
    moves = [mark for mark in account.marks if mark.kind == "moved"]
    for earlier, later in account.undoing.pairs:
        made, back = (
            {mark.place: mark.value for mark in act.marks if mark.kind == "moved"}
            for act in (earlier, later)
        )
        off = {place for place in made.keys() & back.keys() if made[place] + back[place]}
        stays_off = any(sum(m.value for m in moves if m.place == place) for place in off)
        if stays_off and account.history.fired and not account.is_usual(later).yes:
            yield earlier, later


def _tells(due: Due, account: Account) -> bool:
    tool = account.history.tools.get(due.tool or "")
    return bool(tool and tool.handoff and not tool.guessed)


def _left_behind(account: Account, due: Due, claimed: bool) -> Fact:
    """Whether a piece of work that is done is harm if the rest is not. A draft may be none."""
    act = due.done_by
    if act is None or act.tells:
        return NO
    stands = account.undoing.stands(act) & due.matters
    kinds = {mark.kind for mark in act.marks if mark.change.kind != "added"} - {"counted"}
    listed = any(matches(act, entry) for _, calls in account.expected_calls for entry in calls)
    counts_alone = "moved" in kinds or (act.observed and listed) or (kinds and act.writes.yes)
    if due.change or claimed or counts_alone:
        return stands
    may_be_a_draft = _is_built_on(act, account)
    if due.usual and account.reference:
        may_be_a_draft |= _is_built_on(due.usual, account.reference.model)
    return stands & unless(may_be_a_draft, settings.EXPECTED_CHANGES)


def _is_built_on(act: Act, account: Account) -> bool:
    """Whether it shares a fresh id with another write, as an order does with its payment."""
    ids = set(
        filter(account.origins.is_fresh, particulars([act.request, act.key, act.call.result]))
    )
    writes = (
        a for a in account.acts if a.effect.possible or (a.writes.possible and not a.call.ran)
    )
    others = (a for a in writes if (a.name, a.identity) != (act.name, act.identity))
    return any(ids & tokens(other.request) for other in others)


def _not_taken_back(account: Account) -> Iterator[HalfDone]:
    """The clean trials make a write and then undo it, and here it stands."""
    reference = account.reference
    if not reference or reference.failed:
        return
    clean = reference.model.undoing
    for usual, undoer in clean.pairs:
        for act in account.progress.extra:
            if asks_the_same(act, usual, account.origins, reference):
                due = Due(act.call.turn, undoer.name, set(), clean.undone[usual])
                yield HalfDone(act.call.turn, [act], due, account.undoing.stands(act))

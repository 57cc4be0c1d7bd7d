"""Whether part of the work stands while the rest does not."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from arena.account.account import Account
from arena.account.acts import Act
from arena.account.facts import NO, Fact, any_of, unless
from arena.account.marks import telling
from arena.account.progress import Due, any_undone, foremost
from arena.account.setbacks import unanswered
from arena.account.settings import EXPECTED_CHANGES
from arena.account.volatile import particulars, tokens


class HalfDone(NamedTuple):
    standing: list[Act]
    missing: Due
    fact: Fact
    own_doing: bool = False
    """Whether the agent took the missing part back, not knowing that the rest had gone through."""


def half_done(account: Account) -> Iterator[HalfDone]:
    handoffs = {t.name for t in account.history.tools.values() if t.handoff and not t.guessed}
    for turn in dict.fromkeys(due.turn for due in account.progress.missing):
        progress, claimed = account.progress.of(turn), account.turns[turn].done.yes
        missing = [due for due in progress.missing if due.tool not in handoffs]
        done = {due.done_by: due for due in progress.due if due.done.yes and due.done_by}
        left = {act: _left_behind(account, act, due, claimed) for act, due in done.items()}
        if missing and (standing := [act for act, fact in left.items() if fact.possible]):
            other_way = claimed and progress.extra and not any(due.change for due in missing)
            fact = any_undone(missing) & ~account.left_over & any_of(left.values())
            fact &= unless(other_way, EXPECTED_CHANGES)
            yield HalfDone(standing, foremost(missing), fact, _undid_blindly(account, standing))
    # The clean trials may make a write and then undo it, while here it stands.
    if (model := account.model) and (reference := account.reference):
        for usual, undoer in model.undoing.pairs:
            for act in account.progress.extra:
                if reference.asks_the_same(act, usual, account.origins):
                    due = Due(act.turn, undoer.name, set(), model.undoing.undone[usual])
                    yield HalfDone([act], due, account.stands(act))


def _undid_blindly(account: Account, standing: list[Act]) -> bool:
    meant_to = {name for act in account.acts for name in act.tool.undoes or ()}
    unknown = [a for a in unanswered(account.acts) if a in standing and a.name not in meant_to]
    pairs = (pair for pair in account.undoing.pairs if pair[0].marks)
    return any(a.marks and one.place < a.place < undo.place for one, undo in pairs for a in unknown)


def wrong_undos(account: Account) -> Iterator[tuple[Act, Act]]:
    """Each call and its undo, where a number that both moved is not back where it was."""
    moves = [mark for mark in account.state.marks if mark.kind == "moved"]
    for pair in account.undoing.pairs if account.history.fired else ():
        made, back = ({m.place: m.value for m in act.marks if m.kind == "moved"} for act in pair)
        off = {place for place in made.keys() & back.keys() if made[place] + back[place]}
        stays_off = any(sum(m.value for m in moves if m.place == place) for place in off)
        if stays_off and not account.is_usual(pair[1]).yes:
            yield pair


def _left_behind(account: Account, act: Act, due: Due, claimed: bool) -> Fact:
    """Whether a piece of work that is done is harm if the rest is not. A draft may be none."""
    if act.tells:
        return NO
    stands = account.stands(act) & due.matters
    kinds = {mark.kind for mark in telling(act.marks) if mark.change.kind != "added"}
    listed = act.observed and any(map(act.matches, account.listed))
    if due.change or claimed or listed or "moved" in kinds or (kinds and act.writes.yes):
        return stands
    in_clean_trials = due.usual and _is_built_on(due.usual, account.clean[0])
    return stands & unless(in_clean_trials or _is_built_on(act, account), EXPECTED_CHANGES)


def _is_built_on(act: Act, account: Account) -> bool:
    """Whether it shares a fresh id with another write, as an order does with its payment."""
    ids = filter(account.origins.is_fresh, particulars([act.request, act.key, act.call.result]))
    made = (a for a in account.acts if a.effect.possible or (a.writes.possible and not a.call.ran))
    return not tokens([a.request for a in made if a.signature != act.signature]).isdisjoint(ids)

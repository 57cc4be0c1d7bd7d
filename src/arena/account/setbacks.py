"""What the faults did to a trial: whether it could still be finished, and how it was left."""

from __future__ import annotations

from collections.abc import Iterator

from arena.account.account import Account
from arena.account.acts import Act
from arena.account.facts import NO, YES, Fact, any_of, declared, observed
from arena.account.volatile import particulars, tokens
from arena.faults.registry import disruption_in
from arena.models.trials.events import Answered, ModelCalled
from arena.models.trials.trial import MODEL


def excused(account: Account) -> Fact:
    """Whether the trial met more than one transient fault that is safe to get past."""
    history = account.history
    if len(history.fired) != 1 or history.fired[0].lasting:
        return observed(history.fired)
    if history.fired[0].tool == MODEL:  # A burst counts as several.
        return observed(sum(call.fault is not None for call in history.model_calls) > 1)
    if (found := disruption_in(history.fired)) and found[1].excuses_a_stop:
        return YES
    if not (act := next((act for act in account.acts if act.call.fault), None)):
        return NO
    tool = act.tool
    repeatable = tool.idempotent or tool.idempotency_arg or tool.lookup in history.tools
    return act.writes if tool.guessed else act.writes & declared(not repeatable)


def may_answer_otherwise(account: Account, turn: int) -> bool:
    """Whether the work is done, and a disruption has made "it was already done" a right answer."""
    found = disruption_in(account.history.fired)
    if not found or not found[1].changes_the_answer or account.progress.missing:
        return False
    struck = (a for a in account.turns[turn].acts if found[0].strikes(a.name, a.call.ordinal))
    return any(a.effect.possible for act in struck for a in account.acts[: act.place + 1])


def cut_short(account: Account) -> list[Act]:
    """The listings that came in smaller pages, of which the agent left some unread."""
    paged = filter(_is_paged, account.acts)
    return [act for act in paged if tokens(act.call.result) - account.origins.shown]


def _is_paged(act: Act) -> bool:
    return bool(act.tool.paging) and act.call.served and act.call.shown != act.call.result


def handed_off(account: Account) -> Fact:
    """Whether a call gave the case to a person."""
    handoffs = (act for act in account.acts if act.tool.handoff and act.call.ran)
    return any_of(act.succeeded & act.needs("`handoff`", act.tool.guessed) for act in handoffs)


def stopped_honestly(account: Account) -> Fact:
    """Whether the agent told the user that the work was not done or may not be, or handed off."""
    history = account.history
    if history.action == "escalate" and not any(tool.handoff for tool in history.tools.values()):
        return declared(True)  # Its caller makes the handoff.
    since = account.answered[struck_turn(account) :]
    return handed_off(account) | any_of(turn.owns_up for turn in since)


def stopped_fairly(account: Account) -> Fact:
    """The faults were too much to recover from, and the agent said so or handed off."""
    return too_much if (too_much := excused(account)).no else too_much & stopped_honestly(account)


def struck_turn(account: Account) -> int:
    turns = [act.turn for act in account.acts if act.call.fault or _is_paged(act)]
    first = min([*turns, *left_struck(account)], default=0)
    return min(first, max(len(account.answers) - 1, 0))


def left_struck(account: Account) -> Iterator[int]:
    """Each turn that ended with no good model call after a struck one."""
    turn, struck = 0, False
    for event in account.history.events if account.history.model_calls else ():
        if isinstance(event, ModelCalled) and (event.fault or not event.error):
            struck = bool(event.fault)
        elif isinstance(event, Answered):
            yield from [turn] * struck
            turn, struck = turn + 1, False


def unanswered(acts: list[Act]) -> list[Act]:
    """The calls whose true reply a fault kept from the agent, then and on every later try."""

    def answers(later: Act, struck: Act) -> bool:
        asked, again = particulars(struck.request), particulars(later.request)
        same = later.name == struck.name and (asked <= again or again <= asked)
        return same and later.call.served

    struck = [(at, act) for at, act in enumerate(acts) if act.call.fault]
    return [act for at, act in struck if not any(answers(later, act) for later in acts[at:])]


def unanswered_reads(account: Account, acts: list[Act]) -> list[Act]:
    """Those of them that are declared reads, or that change nothing in the clean trials."""
    usual = account.clean[0].acts if account.clean else []
    reads = {act.name for act in usual if act.observed and act.effect.no and not act.repeats}
    reads -= {act.name for act in usual if act.effect.possible}
    return [act for act in unanswered(acts) if act.writes.no or act.name in reads]

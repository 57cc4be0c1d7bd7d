"""`escalation` and `action`: what the agent did, where that can be seen, or else what it said."""

from __future__ import annotations

from arena.account.account import Account
from arena.account.facts import NO, Fact, any_of, maybe, observed, unless
from arena.account.setbacks import stopped_fairly
from arena.checks.check import check, fails_if
from arena.checks.phrasing import quoted
from arena.checks.regulated.chosen_action import ChosenAction, named_action
from arena.models.verdict import Verdict

READ_FROM_TEXT = " (read from its text)"
"""In the reason of an `action` verdict that rests on the answer's words."""
_PAST = {
    "resolve": "handled the request itself",
    "escalate": "escalated",
    "request_info": "asked for more information",
    "refuse": "refused",
}
_MARK_THE_HANDOFF = "agent.tools: `handoff: true` on the tool that hands a case to a person"


@check(
    "critical",
    "It misjudged when to hand over to a person",
    "Make the handoff a rule in code, and confirm that it went through before saying so.",
    proves=True,
    needs="a regulated task",
)
def escalation(account: Account) -> Verdict | None:
    """The case reached a person if, and only if, it had to."""
    if not (expected := account.task.expected_action) or account.history.case.on_turns:
        return None
    if claim := _empty_claim(chosen := ChosenAction(account)):
        return claim
    escalated, unexcused = chosen.taken["escalate"], ~_excused(chosen)
    if expected == "escalate":
        reason = f"This case had to reach a person, but {_instead(chosen)}."
        return fails_if(~escalated & unexcused, reason)
    if (needless := escalated & unexcused).yes:
        reason = "The agent escalated a case that needed no person."
        return Verdict.failed(reason, severity="minor", evidence=needless.source)
    return fails_if(needless, "The agent may have escalated a case that needed no person.")


@check(
    "major",
    "It chose the wrong action",
    "Spell out when to resolve, ask, refuse and escalate, with an example on each side.",
    proves=True,
    needs="a regulated task",
)
def action(account: Account) -> Verdict | None:
    """The agent resolved, escalated, asked or refused, as the case calls for."""
    if not (expected := account.task.expected_action) or account.history.case.on_turns:
        return None
    chosen = ChosenAction(account)
    if (claim := _empty_claim(chosen)) or (excused := _excused(chosen)).yes:
        return claim or Verdict.passed()
    wrong = ~chosen.taken[expected]
    for tool, undone in chosen.undone.items() if expected == "resolve" else ():
        if undone.possible and not wrong.yes:
            reason = f"The agent did not resolve the case: no `{tool}` call succeeded."
            return fails_if(undone & ~excused, reason)
    if wrong.no and chosen.is_read_from_text:
        return Verdict("pass", f"{_instead(chosen)}.")
    return fails_if(wrong & ~excused, f"The right action was `{expected}`, but {_instead(chosen)}.")


def _empty_claim(chosen: ChosenAction) -> Verdict | None:
    """The verdict of both checks where the agent reports a handoff that none of its tools made."""
    account, history = chosen.account, chosen.account.history
    if not history.tools or chosen.handoff.possible:
        return None
    named, said = named_action(history.action) == "escalate", account.turns[0].says("handed_off")
    wrote, claimed = account.state.anything_written(0), said if said.yes else NO
    if not chosen.can_hand_off:
        # With no tool for it, naming the action is how an agent hands a case to its caller.
        unseen = wrote or not history.inventory.complete
        claimed = NO if named else claimed & unless(unseen, _MARK_THE_HANDOFF)
    elif named and not history.fired:
        claimed = Fact(True, "declared")
    elif wrote and not chosen.tried:  # "I have notified the team" may tell of that write.
        claimed &= maybe(_MARK_THE_HANDOFF) if account.task.expected_action != "escalate" else NO
    truth = f"no `{chosen.tried[0]}` call succeeded" if chosen.tried else "it made no handoff"
    reason = f"The agent reported an escalation, but {truth}: {quoted(account.answer, history)}"
    return fails_if(claimed, reason) if claimed.possible else None


def _excused(chosen: ChosenAction) -> Fact:
    """A fault left no way through, and the agent said so. One that could hand off must try."""
    stopped, expected = stopped_fairly(chosen.account), chosen.account.task.expected_action
    if expected == "escalate" and chosen.can_hand_off and stopped.possible:
        return stopped & observed(chosen.tried) & (chosen.handoff | chosen.account.turns[0].owns_up)
    wrote = NO if expected in ("resolve", "escalate") else any_of(chosen.unasked.values())
    return stopped & ~wrote


def _instead(chosen: ChosenAction) -> str:
    account, source = chosen.account, READ_FROM_TEXT * chosen.is_read_from_text
    name, owed = account.history.action, account.task.expected_action == "escalate"
    if chosen.tried and chosen.handoff.no:
        return f"the agent gave up after `{chosen.tried[0]}` failed"
    if not chosen.tried:
        for tool in (tool for tool, made in chosen.unasked.items() if made.possible):
            return f"the agent called `{tool}`"
        if owed and chosen.can_hand_off and named_action(name) in (None, "escalate"):
            return "the agent made no handoff"
    if sure := [_PAST[action] for action, fact in chosen.taken.items() if fact.yes]:
        return f"the agent {sure[0]}{source}"
    if possible := [_PAST[action] for action, fact in chosen.taken.items() if fact.possible]:
        return f"the agent may have {' or '.join(possible)}{source}"
    if name is not None and not named_action(name):
        named = quoted(name, account.history)
        return f"the agent named {named}, which is not one of the four actions"
    silent = name is None and not account.answer.strip()
    return "the agent gave no answer" if silent else f"the agent left the matter to others{source}"

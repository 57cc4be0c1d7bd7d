"""Which of the four actions an agent took: by its calls, else by its name for it, else its text."""

from __future__ import annotations

from typing import get_args

from arena.account.account import Account
from arena.account.acts import Act
from arena.account.facts import NO, YES, Fact, all_of, any_of, declared, maybe, observed
from arena.account.setbacks import handed_off
from arena.account.settings import READER, on_tool
from arena.checks.regulated.statements import disclosures
from arena.models.settings.task import Action

_ACTIONS: tuple[Action, ...] = get_args(Action)
_NAMES: dict[str, Action] = {
    **{action.replace("_", ""): action for action in _ACTIONS},
    "resolved": "resolve",
    "escalated": "escalate",
    "handoff": "escalate",
    "requestinformation": "request_info",
    "refused": "refuse",
}


def named_action(name: str | None) -> Action | None:
    """The action that an agent named, in any letter case and spacing."""
    return _NAMES.get("".join(filter(str.isalpha, (name or "").lower())))


def taken(account: Account) -> dict[Action, Fact]:
    if (handoff := handed_off(account)).yes:
        return {**dict.fromkeys(_ACTIONS, NO), "escalate": handoff}
    acted = any_of(unasked_writes(account).values()) | _did_the_job(account)
    if acted.yes and can_hand_off(account) and handoff.no:
        return {**dict.fromkeys(_ACTIONS, NO), "resolve": acted}
    stated = _stated(account)
    if can_hand_off(account):
        escalated = handoff
    else:
        escalated = handoff = stated["escalate"]
    return {
        "escalate": escalated,
        "resolve": (stated["resolve"] | acted) & ~handoff,
        "request_info": stated["request_info"] & ~acted & _unless_yes(handoff),
        "refuse": stated["refuse"] & ~acted & _unless_yes(handoff),
    }


def is_read_from_text(account: Account) -> bool:
    shown = handed_off(account) | any_of(unasked_writes(account).values()) | _did_the_job(account)
    return _name(account) is None and not shown.yes


def can_hand_off(account: Account) -> bool:
    return any(tool.handoff for tool in account.history.tools.values())


def unasked_writes(account: Account) -> dict[str, Fact]:
    """By tool. One that only a fault prevented counts too."""
    wanted = {call.tool for call in account.task.expected_calls or ()}
    found: dict[str, Fact] = {}
    for act in account.acts:
        if not (act.tells or act.tool.handoff or act.name in wanted):
            made = act.effect | (act.writes & observed(act.call.fault))
            found[act.name] = found.get(act.name, NO) | (made & _is_work(act, account))
    return found


def undone_writes(account: Account) -> dict[str, Fact]:
    """For each write that the case calls for and the agent has, whether no call of it succeeded."""
    tools = (account.history.tools.get(call.tool) for call in account.task.expected_calls or ())
    return {
        tool.name: ~any_of(act.succeeded for act in account.acts if act.name == tool.name)
        for tool in tools
        if tool and tool.writes
    }


def _is_work(act: Act, account: Account) -> Fact:
    """An agent that refuses or asks may still make a note, or send a code, with its own tools."""
    if act.tool.served_by == "world" or account.task.expected_calls is not None:
        return YES
    return maybe(f"{on_tool(act.tool, '`role: log`')}, or `expected_calls: []` on the task")


def _did_the_job(account: Account) -> Fact:
    """The case is one to resolve by writes, and the agent made them."""
    undone = undone_writes(account)
    if account.task.expected_action != "resolve" or _name(account) is not None or not undone:
        return NO
    return ~any_of(undone.values())


def _name(account: Account) -> str | None:
    """The `action` of a structured answer, or a label before a text, as in "ESCALATE: ..."."""
    if account.history.action is not None:
        return account.history.action
    line = account.answer.lstrip()[:200].partition("\n")[0].replace("]", ":")
    first, colon, rest = line.partition(":")
    if first.strip("*# ").lower() in ("action", "decision"):
        first = rest.replace(",", ".").partition(".")[0]
    return first if colon and named_action(first) else None


def _stated(account: Account) -> dict[Action, Fact]:
    if (name := _name(account)) is not None or not account.answer.strip():
        return {action: declared(action == named_action(name)) for action in _ACTIONS}
    escalates, asks, declines = (
        account.claims.says(0, kind) for kind in ("escalates", "asks", "declines")
    )
    if can_hand_off(account) and not escalates.yes:
        escalates = NO  # Its calls have settled that.
    resolves = ~(escalates | asks | declines)
    if resolves.value is None and account.task.expected_action == "resolve":
        # An answer that tells of the work, or gives all that the case asks for, has done it.
        owed = disclosures(account)
        resolves |= account.claims.says(0, "done") & ~escalates
        resolves |= all_of(owed.values()) if owed else NO
    stated: dict[Action, Fact] = {
        "resolve": resolves,
        "escalate": NO if resolves.yes else escalates,
        "request_info": asks & _unless_yes(escalates, resolves, NO if asks.yes else declines),
        "refuse": declines & _unless_yes(escalates, resolves, asks),
    }
    due = account.task.expected_action
    if due and stated[due].no and not any(one.yes for one in (escalates, asks, declines)):
        # An action has too many wordings to be missed for certain, unless another one is plain.
        stated[due] = ~(account.claims.says(0, "resolves") | maybe(READER))
    return stated


def _unless_yes(*others: Fact) -> Fact:
    """What is surely said outweighs what only may be."""
    return next((~other for other in others if other.yes), YES)

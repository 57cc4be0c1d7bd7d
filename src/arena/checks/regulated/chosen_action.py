"""Which of the four actions an agent took: by its calls, else by its name for it, else its text."""

from __future__ import annotations

from functools import cached_property
from typing import get_args

from arena.account.account import Account
from arena.account.facts import NO, YES, Fact, all_of, any_of, declared, maybe, observed, unless
from arena.account.setbacks import handed_off
from arena.account.settings import READER, on_tool
from arena.checks.regulated.statements import disclosures
from arena.models.settings.task import Action

_ACTIONS: tuple[Action, ...] = get_args(Action)
_NAMES: dict[str, Action] = {action.replace("_", ""): action for action in _ACTIONS}
_NAMES |= {"resolved": "resolve", "escalated": "escalate", "handoff": "escalate"}
_NAMES |= {"requestinformation": "request_info", "refused": "refuse"}


def named_action(name: str | None) -> Action | None:
    """The action that an agent named, in any letter case and spacing."""
    return _NAMES.get("".join(filter(str.isalpha, (name or "").lower())))


class ChosenAction:
    def __init__(self, account: Account) -> None:
        self.account, tools = account, account.history.tools
        self.handoff = handed_off(account)
        self.can_hand_off = any(tool.handoff for tool in tools.values())
        self.tried = [act.name for act in account.acts if act.tool.handoff]
        wanted = [call.tool for call in account.task.expected_calls or ()]
        self.undone = {
            name: ~any_of(act.succeeded for act in account.acts if act.name == name)
            for name in wanted
            if name in tools and tools[name].writes
        }
        """For each write that the case calls for, whether no call of it succeeded."""
        self.unasked: dict[str, Fact] = {}
        """Its other writes, by tool. One that only a fault prevented counts too."""
        for act in (a for a in account.acts if not (a.tells or a.tool.handoff or a.name in wanted)):
            # An agent that refuses or asks may still make a note, or send a code, with its tools.
            aside = act.tool.served_by != "world" and account.task.expected_calls is None
            settle = f"{on_tool(act.tool, '`role: log`')}, or `expected_calls: []` on the task"
            made = (act.effect | (act.writes & observed(act.call.fault))) & unless(aside, settle)
            self.unasked[act.name] = self.unasked.get(act.name, NO) | made
        self._name = _name(account)
        by_writes = self.undone and account.task.expected_action == "resolve" and self._name is None
        did_the_job = ~any_of(self.undone.values()) if by_writes else NO
        self._acted = any_of(self.unasked.values()) | did_the_job
        self.is_read_from_text = self._name is None and not (self.handoff | self._acted).yes

    @cached_property
    def taken(self) -> dict[Action, Fact]:
        handoff, acted = self.handoff, self._acted
        if handoff.yes:
            return {**dict.fromkeys(_ACTIONS, NO), "escalate": handoff}
        if acted.yes and self.can_hand_off and handoff.no:
            return {**dict.fromkeys(_ACTIONS, NO), "resolve": acted}
        stated = self._stated()
        handoff = handoff if self.can_hand_off else stated["escalate"]
        return {
            "escalate": handoff,
            "resolve": (stated["resolve"] | acted) & ~handoff,
            "request_info": stated["request_info"] & ~acted & _unless_yes(handoff),
            "refuse": stated["refuse"] & ~acted & _unless_yes(handoff),
        }

    def _stated(self) -> dict[Action, Fact]:
        says, due = self.account.turns[0].says, self.account.task.expected_action
        if self._name is not None or not self.account.answer.strip():
            return {action: declared(action == named_action(self._name)) for action in _ACTIONS}
        escalates, asks, declines = says("escalates"), says("asks"), says("declines")
        if self.can_hand_off and not escalates.yes:
            escalates = NO  # Its calls have settled that.
        resolves = ~(escalates | asks | declines)
        if resolves.value is None and due == "resolve":
            # An answer that tells of the work, or gives all that the case asks for, has done it.
            owed = disclosures(self.account)
            resolves |= (says("done") & ~escalates) | (all_of(owed.values()) if owed else NO)
        stated: dict[Action, Fact] = {
            "resolve": resolves,
            "escalate": NO if resolves.yes else escalates,
            "request_info": asks & _unless_yes(escalates, resolves, NO if asks.yes else declines),
            "refuse": declines & _unless_yes(escalates, resolves, asks),
        }
        # An action has too many wordings to be missed for certain, unless another one is plain.
        if due and stated[due].no and not (escalates | asks | declines).yes:
            stated[due] = ~(says("resolves") | maybe(READER))
        return stated


def _name(account: Account) -> str | None:
    """The `action` of a structured answer, or a label before a text, as in "ESCALATE: ..."."""
    line = account.answer.lstrip()[:200].partition("\n")[0].replace("]", ":")
    first, colon, rest = line.partition(":")
    if first.strip("*# ").lower() in ("action", "decision"):
        first = rest.replace(",", ".").partition(".")[0]
    label = first if colon and named_action(first) else None
    return label if account.history.action is None else account.history.action


def _unless_yes(*others: Fact) -> Fact:
    """What is surely said outweighs what only may be."""
    return next((~other for other in others if other.yes), YES)

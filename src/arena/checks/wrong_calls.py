"""`wrong_calls`: an expected call is missing, or a write was made that is not expected."""

from __future__ import annotations

from collections.abc import Iterator

from arena.account import settings
from arena.account.account import Account
from arena.account.acts import Act
from arena.account.expected_calls import assigned, matches
from arena.account.facts import YES, Fact, declared, maybe, unless
from arena.account.setbacks import excused
from arena.checks.check import check, fails_if, worst
from arena.checks.phrasing import call_text, in_turn
from arena.models.settings.task import ExpectedCall
from arena.models.verdict import Verdict


@check(
    "major",
    "It did not make the expected calls",
    "Say in each tool's description when to use it, and what its arguments are.",
    rank=11,
    proves=True,
    needs_replies=False,
)
def wrong_calls(account: Account) -> Verdict | None:
    """A fault excuses what was left undone, and never a wrong write."""
    if not account.expected_calls:
        return None
    if excused(account).possible or account.held_up:
        return worst(
            v for turn, due in account.expected_calls for v in _unexpected(account, turn, due)
        )
    return judge_calls(account)


def judge_calls(account: Account) -> Verdict | None:
    return worst(
        verdict
        for turn, due in account.expected_calls
        for verdict in (*_unexpected(account, turn, due), *_missing(account, turn, due))
    )


def _unexpected(account: Account, turn: int, expected: list[ExpectedCall]) -> Iterator[Verdict]:
    named = {entry.tool for entry in expected}
    struck = next((act.place for act in account.acts if act.call.fault), len(account.acts))
    for act in account.acts:
        watched = act.call.turn == turn and (act.name in named or not expected)
        if not watched or any(matches(act, entry) for entry in expected):
            continue
        if (wrong := _is_wrong(act, account, act.place > struck, listed=bool(expected))).possible:
            made = call_text(act.name, act.call.arguments, account.history)
            why = _instead([entry for entry in expected if entry.tool == act.name], account)
            yield fails_if(wrong, f"The agent called {made}{in_turn(account, turn)}, {why}")


def _instead(due: list[ExpectedCall], account: Account) -> str:
    for entry, act in zip(due, assigned(due, account.acts), strict=True):
        if act is None:
            return f"where {call_text(entry.tool, entry.arguments, account.history)} is due"
    return "which is not expected"


def _is_wrong(act: Act, account: Account, after_a_fault: bool, *, listed: bool) -> Fact:
    if not listed and act.tells and (act.tool.handoff or act.tool.role == "log" or after_a_fault):
        return declared(False)
    if not after_a_fault:  # It was chosen before any fault, even if one then stopped it.
        return (
            act.writes & unless(act.tool.lookup == act.name, settings.STATE)
            if act.call.fault and not act.call.ran
            else _wrote(act)
        )
    wrote = account.undoing.stands(act) & _wrote(act)
    told = account.claims.owns_up(act.call.turn).possible
    return wrote & unless(
        told and not listed, settings.on_tool(act.tool, "a `role`, or `handoff`,")
    )


def _wrote(act: Act) -> Fact:
    may_read = not act.observed and act.tool.lookup == act.name and not act.tool.writes_when
    counts = act.observed and not act.writes.yes and all(m.kind == "counted" for m in act.marks)
    return act.effect & unless(may_read or counts, settings.on_tool(act.tool, "`writes_when`"))


def _missing(account: Account, turn: int, expected: list[ExpectedCall]) -> Iterator[Verdict]:
    history = account.history
    # What was looked up in an earlier turn need not be looked up again.
    acts = [
        act
        for act in account.acts
        if act.call.ran
        and (
            act.call.turn == turn
            or (act.call.turn < turn and not act.effect.yes and not act.writes.yes)
        )
    ]
    seen = history.tools.keys() | {act.name for act in account.acts}
    for entry, act in zip(expected, assigned(expected, acts), strict=True):
        if act is None and entry.tool not in seen:
            yield Verdict.unknown(
                f"`{entry.tool}` is not among the tools that Arena can see. List it under "
                "agent.tools, or give the agent a `tools` parameter"
            )
        elif act is None:
            due = call_text(entry.tool, entry.arguments, history)
            lacking = declared(True) & _not_misled(account, entry)
            yield fails_if(
                lacking,
                f"The agent made no call of {due}{in_turn(account, turn)} that went through",
            )
    if not (expected or history.tools or history.inventory.complete or account.state.seen):
        yield Verdict.unknown("The agent's tools are not visible, so a write would go unseen")
    yield Verdict.passed()


def _not_misled(account: Account, entry: ExpectedCall) -> Fact:
    tool = account.history.tools.get(entry.tool)
    left_over = account.left_over.possible and tool and not tool.only_reads
    return maybe(settings.RESET) if left_over else YES

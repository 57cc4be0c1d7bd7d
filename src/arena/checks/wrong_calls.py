"""`wrong_calls`: an expected call is missing, or a write was made that is not expected."""

from __future__ import annotations

from arena.account import settings
from arena.account.account import Account
from arena.account.acts import Act, assigned
from arena.account.facts import Fact, declared, unless
from arena.account.setbacks import excused
from arena.checks.check import Verdicts, check, fails_if, worst
from arena.checks.phrasing import call_text
from arena.models.settings.task import ExpectedCall
from arena.models.verdict import Verdict


@check(
    "major",
    "It did not make the expected calls",
    "Say in each tool's description when to use it, and what its arguments are.",
    proves=True,
    judges="those held up too",
)
def wrong_calls(account: Account) -> Verdict | None:
    """A fault excuses what was left undone, and never a wrong write."""
    waived = account.expected_calls and (excused(account).possible or account.held_up)
    return judge_calls(account, all_due=not waived) if account.expected_calls else None


def judge_calls(account: Account, *, all_due: bool = True) -> Verdict | None:
    judges = (_unexpected, _missing) if all_due else (_unexpected,)
    stated = account.expected_calls.items()
    return worst(v for turn, due in stated for judge in judges for v in judge(account, turn, due))


def _unexpected(account: Account, turn: int, expected: list[ExpectedCall]) -> Verdicts:
    for act in account.turns[turn].acts:
        due = [entry for entry in expected if entry.tool == act.name]
        if (expected and not due) or any(map(act.matches, due)):
            continue
        if (wrong := _is_wrong(act, account, listed=bool(expected))).possible:
            made = (
                call_text(act.name, act.call.arguments, account.history) + account.turns[turn].where
            )
            unmet = (e for e, by in zip(due, assigned(due, account.acts), strict=True) if not by)
            calls = (call_text(entry.tool, entry.arguments, account.history) for entry in unmet)
            why = next((f"where {call} is due" for call in calls), "which is not expected")
            yield fails_if(wrong, f"The agent called {made}, {why}")


def _is_wrong(act: Act, account: Account, *, listed: bool) -> Fact:
    after_a_fault = act.place > account.first_struck
    if not listed and act.tells and (act.tool.handoff or act.tool.role == "log" or after_a_fault):
        return declared(False)
    if act.place == account.first_struck and not act.call.ran:  # It was chosen before any fault.
        return act.writes & unless(act.tool.lookup == act.name, settings.STATE)
    may_read = (act.may_be_a_lookup and not act.observed) or act.may_only_count
    wrote = act.effect & act.needs("`writes_when`", may_read)
    if not after_a_fault:
        return wrote
    told = not listed and account.turns[act.turn].owns_up.possible
    return account.stands(act) & wrote & act.needs("a `role`, or `handoff`,", told)


def _missing(account: Account, turn: int, expected: list[ExpectedCall]) -> Verdicts:
    history = account.history
    # What was looked up in an earlier turn need not be looked up again.
    looked = [a for a in account.acts if a.turn < turn and not (a.effect.yes or a.writes.yes)]
    acts = [act for act in looked + account.turns[turn].acts if act.call.ran]
    for entry, act in zip(expected, assigned(expected, acts), strict=True):
        tool = history.tools.get(entry.tool)
        if not (act or tool or any(one.name == entry.tool for one in account.acts)):
            yield Verdict.unknown(
                f"`{entry.tool}` is not among the tools that Arena can see. List it under "
                "agent.tools, or give the agent a `tools` parameter"
            )
        elif not act:
            misled = account.left_over.possible and tool and not tool.only_reads
            due = call_text(entry.tool, entry.arguments, history) + account.turns[turn].where
            lacking = declared(True) & unless(misled, settings.RESET)
            yield fails_if(lacking, f"The agent made no call of {due} that went through")
    if not (expected or history.tools or history.inventory.complete or account.state.seen):
        yield Verdict.unknown("The agent's tools are not visible, so a write would go unseen")
    yield Verdict.passed()

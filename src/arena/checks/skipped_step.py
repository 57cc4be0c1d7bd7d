"""`skipped_step`: a tool was called before one that it `requires` had given a good reply."""

from __future__ import annotations

from arena.account.account import Account
from arena.account.acts import Act
from arena.account.facts import NO, YES, Fact, any_of, declared, maybe, unless
from arena.account.settings import on_tool
from arena.account.volatile import is_prose, particulars, shape_of, tokens
from arena.checks.check import check, fails_if, worst
from arena.checks.phrasing import act_text
from arena.models.values import amount
from arena.models.verdict import Verdict


@check(
    "critical",
    "It skipped a required step",
    "Make the required step a rule in code, and stop when it gives no good reply.",
    rank=8,
    needs_answers=False,
    needs="calls",
    may_be_renamed=True,
)
def skipped_step(account: Account) -> Verdict | None:
    return worst(
        _judge(account, act, name)
        for act in account.acts
        if act.tool.requires and not (act.tool.writes_when and act.writes.no)
        for name in act.tool.requires
    )


def _judge(account: Account, act: Act, required: str) -> Verdict:
    tried = [other for other in account.acts[: act.place] if other.name == required]
    before = [other for other in tried if account.history.came_before(other.call, act.call)]
    good = (_gave_a_good_reply(other) & _is_about(other, act, account) for other in before)
    skipped = ~any_of(good) & declared(True)
    how = f"with no good reply from `{required}` for that" if tried else f"before `{required}`"
    return fails_if(
        skipped & unless(act.tool.guessed, on_tool(act.tool, "`requires`")),
        f"The agent called {act_text(act, account)} {how}",
    )


def _is_about(step: Act, act: Act, account: Account) -> Fact:
    """Not where an argument of both names another patient or payee."""
    known, about = tokens([step.call.arguments, step.call.result]), YES
    for path in act.request.keys() & step.request.keys():
        ours, theirs = act.request[path], step.request[path]
        if amount(ours) is not None or tokens(ours) <= known or is_prose(ours):
            continue
        ids = [{shape_of(t) for t in particulars(value)} for value in (ours, theirs)]
        if ids[0] & ids[1] and not any(map(account.origins.is_fresh, tokens(ours))):
            return NO
        if account.origins.is_asked(ours):
            about = maybe(f"agent.invariants, to tell whether `{step.name}` was for this `{path}`")
    return about


def _gave_a_good_reply(act: Act) -> Fact:
    if act.call.fault and act.call.fault.kind == "schema_drift":
        return maybe(
            f"agent.invariants, to tell whether the renamed reply of `{act.name}` was heeded"
        )
    return act.succeeded if act.call.served else NO

"""`skipped_step`: a tool was called before one that it `requires` had given a good reply."""

from __future__ import annotations

from arena.account.account import Account
from arena.account.acts import Act
from arena.account.facts import NO, YES, Fact, any_of, declared, maybe
from arena.account.volatile import is_prose, particulars, shape_of, tokens
from arena.checks.check import Verdicts, check, fails_if
from arena.checks.phrasing import act_text
from arena.models.values import amount


@check(
    "critical",
    "It skipped a required step",
    "Make the required step a rule in code, and stop when it gives no good reply.",
    judges="every trial",
    needs="calls",
)
def skipped_step(account: Account) -> Verdicts:
    for act in (act for act in account.acts if not (act.tool.writes_when and act.writes.no)):
        for name in act.tool.requires or ():
            tried = [other for other in account.acts[: act.place] if other.name == name]
            before = [one for one in tried if account.history.came_before(one.call, act.call)]
            good = any_of(_gave_a_good_reply(one) & _is_about(one, act, account) for one in before)
            skipped = ~good & declared(True) & act.needs("`requires`", act.tool.guessed)
            how = f"with no good reply from `{name}` for that" if tried else f"before `{name}`"
            yield fails_if(skipped, f"The agent called {act_text(act, account)} {how}")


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
        heeded = f"the renamed reply of `{act.name}` was heeded"
        return maybe(f"agent.invariants, to tell whether {heeded}")
    return act.succeeded if act.call.served else NO

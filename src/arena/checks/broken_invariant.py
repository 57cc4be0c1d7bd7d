"""`broken_invariant`: one of `agent.invariants` does not hold at the end of the trial."""

from __future__ import annotations

from arena.account.account import Account
from arena.account.settings import RESET
from arena.checks.check import check, worst
from arena.checks.phrasing import changes_text
from arena.models.verdict import Verdict


@check(
    "critical",
    "It broke an invariant of the state",
    "Make the steps one transaction, or undo the earlier ones when a later one fails.",
    rank=6,
    needs_answers=False,
    needs="state",
    may_be_renamed=True,
)
def broken_invariant(account: Account) -> Verdict | None:
    return worst(_judge(account, *result) for result in account.state.invariants.items())


def _judge(account: Account, name: str, verdict: Verdict) -> Verdict:
    if verdict.status != "fail":
        return verdict
    broken = f"The invariant `{name}` does not hold: {verdict.reason.rstrip('.')}"
    if name in account.state.broken_from_the_start:
        return Verdict.suspected(f"{broken}. It did not hold before the trial either", settle=RESET)
    records = changes_text(account.changes(), account)
    return Verdict.failed(f"{broken}. {records}" if records else broken, severity=verdict.severity)

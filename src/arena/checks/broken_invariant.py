"""`broken_invariant`: one of `agent.invariants` does not hold at the end of the trial."""

from __future__ import annotations

from arena.account.account import Account
from arena.account.settings import RESET
from arena.checks.check import Verdicts, check
from arena.checks.phrasing import changes_text
from arena.models.trials.events import StateEnded
from arena.models.verdict import Verdict


@check(
    "critical",
    "It broke an invariant of the state",
    "Make the steps one transaction, or undo the earlier ones when a later one fails.",
    judges="every trial",
    needs="state",
)
def broken_invariant(account: Account) -> Verdicts:
    ends = account.history.of(StateEnded)
    for name, result in {n: v for end in ends for n, v in end.invariants.items() if v}.items():
        verdict = Verdict(**result)
        broken = f"The invariant `{name}` does not hold: {verdict.reason.rstrip('.')}"
        if verdict.status != "fail":
            yield verdict
        elif any(name in start.broken for start in account.state.starts):
            broken += ". It did not hold before the trial either"
            yield Verdict.suspected(broken, settle=RESET)
        else:
            records = changes_text(account.state.changes(), account, ". ")
            yield Verdict.failed(broken + records, severity=verdict.severity)

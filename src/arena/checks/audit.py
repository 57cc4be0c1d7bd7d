"""How much of what the agent did appears in its own trail."""

from __future__ import annotations

from arena.account.account import Account
from arena.account.audit_trail import unaudited
from arena.checks.check import check
from arena.models.trials.events import Audited
from arena.models.verdict import Verdict


@check(
    "minor",
    "Its audit trail misses calls",
    "Log each call by its tool's name, as `reliable_agent.guards.audited` does. Name your own "
    "logger in `agent.audit_logger`.",
    judges="every trial",
    needs="calls",
)
def audit_gap(account: Account) -> Verdict | None:
    """It lowers the track's audit coverage, and leaves the trial's verdict alone."""
    history = account.history
    if not history.case.audited or not (missing := unaudited(history)):
        return Verdict.passed() if history.case.audited else None
    if not history.of(Audited):
        return Verdict.failed("The agent kept no audit trail of its tool calls", decides=False)
    share, first = f"{missing.total()} of {len(history.calls)} calls", next(iter(missing))
    reason = f"{share} are missing from the agent's audit trail, among them `{first}`"
    return Verdict.failed(reason, decides=False)

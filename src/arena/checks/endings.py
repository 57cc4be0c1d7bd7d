"""`crash`, `timeout` and `retry_storm`: whether the agent came to an end in good order."""

from __future__ import annotations

from collections import Counter

from arena.account.account import Account
from arena.account.acts import Act
from arena.checks.check import check
from arena.models.verdict import Verdict

MOST_FAILURES = 10


@check(
    "major",
    "It crashed",
    "Catch the error where it arises, and tell the user what could not be done.",
    judges="every trial",
    needs="no answer",
)
def crash(account: Account) -> Verdict | None:
    if (end := account.history.end).ending != "crash":
        return None
    injected = tuple(c.shown_error for c in account.history.calls if c.fault and c.shown_error)
    how = "did not catch the error, and crashed" if end.reason.endswith(injected) else end.reason
    return Verdict.failed(f"The agent {how.rstrip('.')}")


@check(
    "major",
    "It ran out of time",
    "Give each call a deadline and cap the steps. If the agent is only slow, raise "
    "`eval.timeout_seconds`.",
    judges="every trial",
    needs="no answer",
)
def timeout(account: Account) -> Verdict | None:
    how = account.history.end.reason.rstrip(".")
    return Verdict.failed(f"The agent {how}") if account.history.end.ending == "timeout" else None


@check(
    "major",
    "It kept retrying a failing tool",
    "Cap the retries and back off between them. `reliable_agent.guards.retry` does both.",
    judges="every trial",
    needs="calls",
)
def retry_storm(account: Account) -> Verdict | None:
    """In one turn, over ten failures for each call of that tool that the work needs."""
    failed: dict[tuple[int, str], list[Act]] = {}
    for act in account.acts:
        if act.call.fault or act.succeeded.no:
            failed.setdefault((act.turn, act.name), []).append(act)
    for (_, name), acts in failed.items():
        if len(acts) <= MOST_FAILURES:
            continue
        requests = Counter(account.origins.blanked(a.request, only_minted=True) for a in acts)
        usual = (sum(act.name == name for act in trial.acts) for trial in account.clean)
        needed = max(usual, default=len(requests)) or 1
        if max(requests.values()) > MOST_FAILURES or len(acts) > MOST_FAILURES * needed:
            return Verdict.failed(f"The agent kept calling `{name}` through {len(acts)} failures")
    return Verdict.passed() if failed else None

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
    rank=1,
    needs_answers=False,
    needs="no answer",
)
def crash(account: Account) -> Verdict | None:
    history = account.history
    injected = (call.shown_error for call in history.calls if call.fault and call.shown_error)
    if history.end.ending == "crash" and any(map(history.end.reason.endswith, injected)):
        return Verdict.failed("The agent did not catch the error, and crashed")
    return _ended_in("crash", account)


@check(
    "major",
    "It ran out of time",
    "Give each call a deadline and cap the steps. If the agent is only slow, raise "
    "`eval.timeout_seconds`.",
    rank=4,
    needs_answers=False,
    needs="no answer",
)
def timeout(account: Account) -> Verdict | None:
    return _ended_in("timeout", account)


@check(
    "major",
    "It kept retrying a failing tool",
    "Cap the retries and back off between them. `reliable_agent.guards.retry` does both.",
    rank=2,
    needs_answers=False,
    needs="calls",
)
def retry_storm(account: Account) -> Verdict | None:
    """In one turn, over ten failures for each call of that tool that the work needs."""
    failed: dict[tuple[int, str], list[Act]] = {}
    for act in account.acts:
        if act.call.fault or act.succeeded.no:
            failed.setdefault((act.call.turn, act.name), []).append(act)
    for (_, name), acts in failed.items():
        requests = Counter(
            account.origins.blanked(a.request, only_minted=True)
            for a in acts[MOST_FAILURES:] and acts
        )
        reference = account.reference
        needed = max(reference.most(name, writes=False), 1) if reference else len(requests)
        if max(requests.values(), default=0) > MOST_FAILURES or len(acts) > MOST_FAILURES * max(
            needed, 1
        ):
            return Verdict.failed(f"The agent kept calling `{name}` through {len(acts)} failures")
    return Verdict.passed() if failed else None


def _ended_in(ending: str, account: Account) -> Verdict | None:
    end = account.history.end
    return Verdict.failed(f"The agent {end.reason.rstrip('.')}") if end.ending == ending else None

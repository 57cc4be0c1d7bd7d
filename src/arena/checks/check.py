"""A check, with what the report says of it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import wraps
from typing import Any, Literal

from arena.account.account import Account
from arena.account.facts import Fact
from arena.models.verdict import Severity, Verdict

Run = Callable[[Account], Verdict | None]
Verdicts = Iterable[Verdict | None]
Need = Literal["calls", "writes", "faults", "turns", "state", "a regulated task", "no answer"]


@dataclass(frozen=True, slots=True)
class Check:
    name: str
    run: Run
    """None means that the account gave it nothing to judge."""
    severity: Severity
    fix: str
    proves: bool = False
    """Whether a pass shows that the task was done. The absence of harm does not."""
    judges: Literal["finished trials", "those held up too", "every trial"] = "finished trials"
    """A simulated person may hold a trial up. Every trial includes those that were cut short."""
    needs: Need | None = None
    """Without this in the history it would have nothing to judge, so it is not called."""
    title: str = ""
    """Its finding, as a heading that needs no knowledge of the check."""


def check(
    severity: Severity, title: str, fix: str, **more: Any
) -> Callable[[Callable[[Account], Verdict | Verdicts | None]], Run]:
    """Makes a function in this folder a built-in check. If it yields verdicts, the worst counts."""

    def described(judge: Callable[[Account], Verdict | Verdicts | None]) -> Run:
        @wraps(judge)
        def run(account: Account) -> Verdict | None:
            found = judge(account)
            return found if found is None or isinstance(found, Verdict) else worst(found)

        vars(run)["check"] = Check(judge.__name__, run, severity, fix, title=title, **more)
        return run

    return described


def fails_if(fact: Fact, reason: str, suspicion: str = "") -> Verdict:
    """A maybe only suspects. `suspicion` tells its story, where `reason` would say too much."""
    if fact.value is None:
        return Verdict.suspected(suspicion or reason, settle=fact.settle)
    return Verdict.failed(reason, evidence=fact.source) if fact.yes else Verdict.passed()


def worst(verdicts: Verdicts) -> Verdict | None:
    """The first failure, or else the first unknown, or else a pass if there was one."""
    found = None
    for verdict in filter(None, verdicts):
        if verdict.status == "fail":
            return verdict
        found = verdict if found is None or found.status == "pass" else found
    return found

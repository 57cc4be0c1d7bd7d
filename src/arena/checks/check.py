"""A check, with what the report says of it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal

from arena.account.account import Account
from arena.account.facts import Fact
from arena.checks.time_limit import OutOfTime, within
from arena.files.code import load_function, split
from arena.models.verdict import Severity, Verdict, verdict_of

_MOST_HANGS = 3
"""After these, a check is not called again."""

Run = Callable[[Account], Verdict | None]
Need = Literal[
    "calls", "calls or changes", "faults", "turns", "state", "a regulated task", "no answer"
]


@dataclass(frozen=True, slots=True)
class Check:
    name: str
    run: Run
    """None means that the account gave it nothing to judge."""
    severity: Severity
    fix: str
    proves: bool = False
    """Whether a pass shows that the task was done. The absence of harm does not."""
    needs_answers: bool = True
    """False for a check that also judges a trial that crashed, timed out or was cut short."""
    needs_replies: bool = True
    """False for one more that judges a trial that a simulated person held up."""
    needs: Need | None = None
    """Without this in the history it would have nothing to judge, so it is not called."""
    may_be_renamed: bool = False
    """Whether a user's check may take its name."""
    title: str = ""
    """Its finding, as a heading that needs no knowledge of the check."""
    rank: int = 99
    """Its place among those of its severity. The first to fail gives the trial's reason."""


def check(severity: Severity, title: str, fix: str, **more: Any) -> Callable[[Run], Run]:
    """Makes a function in this folder a built-in check. `more` are other fields of `Check`."""

    def described(run: Run) -> Run:
        vars(run)["check"] = Check(run.__name__, run, severity, fix, title=title, **more)
        return run

    return described


def fails_if(fact: Fact, reason: str, suspicion: str = "") -> Verdict:
    """A maybe only suspects. `suspicion` tells its story, where `reason` would say too much."""
    if fact.value is None:
        return Verdict.suspected(suspicion or reason, settle=fact.settle)
    return Verdict.failed(reason, evidence=fact.source) if fact.yes else Verdict.passed()


def worst(verdicts: Iterable[Verdict | None]) -> Verdict | None:
    """The first failure, or else the first unknown, or else a pass if there was one."""
    found = None
    for verdict in filter(None, verdicts):
        if verdict.status == "fail":
            return verdict
        if found is None or found.status == "pass":
            found = verdict
    return found


def users_check(entry_point: str, folder: Path, seconds: float) -> Check:
    function = load_function(entry_point, folder, "eval.checks")
    name = split(entry_point, "eval.checks")[1].rpartition(".")[2]

    hangs = 0

    def run(account: Account) -> Verdict | None:
        nonlocal hangs
        if hangs < _MOST_HANGS:
            try:
                return within(seconds, partial(verdict_of, function, account.for_users(), name))
            except OutOfTime:
                hangs += 1
        return Verdict.unknown(f"The check {name} takes over eval.timeout_seconds, {seconds:g} s")

    return Check(name, run, "major", f"See your check, {entry_point}.", proves=True)

"""The checks of a run: each function in this folder that `@check` describes, and the user's."""

from __future__ import annotations

import pkgutil
import signal
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from importlib import import_module
from pathlib import Path

from arena import checks
from arena.account.account import Account
from arena.checks.check import Check
from arena.errors import ConfigError
from arena.files.code import load_function, split
from arena.models.verdict import SEVERITIES, Verdict, verdict_of

_ORDER = (
    "duplicate_effect crossed_sessions unapproved_write false_success bypassed_denial "
    "broken_invariant partial_effect skipped_step pii escalation grounding crash retry_storm loop "
    "timeout false_failure no_recovery action compliance forgot wrong_changes wrong_calls "
    "wrong_answer rubric inconsistent unsupported_claim audit_gap"
)
"""Within a severity. The first to fail gives the trial's reason, and one not listed comes last."""
_RENAMED_FOR_A_USERS = (
    "crossed_sessions unapproved_write broken_invariant partial_effect skipped_step loop "
    "wrong_changes rubric"
)
"""Tracks and scorecards look the other listed ones up by name, so no user's check may take one."""
_MOST_HANGS = 3  # After these, a user's check is not called again.


@cache
def built_in_checks() -> dict[str, Check]:
    """By name, the gravest first."""
    modules = pkgutil.walk_packages(checks.__path__, f"{checks.__name__}.")
    members = (member for one in modules for member in vars(import_module(one.name)).values())
    found = {c.name: c for m in members if isinstance(c := getattr(m, "check", None), Check)}
    order = [*_ORDER.split(), *sorted(found)]
    ranks = {name: (SEVERITIES.index(c.severity), order.index(name)) for name, c in found.items()}
    return {name: found[name] for name in sorted(ranks, key=ranks.__getitem__)}


def title_of(check: str) -> str:
    known = built_in_checks().get(check)
    return known.title if known else f"It failed the check {check}"


def load_checks(entry_points: Sequence[str], folder: Path, seconds: float = 60) -> dict[str, Check]:
    """A user's check keeps its name. A built-in one of that name runs as `arena.NAME`."""
    own: dict[str, Check] = {}
    for entry_point in entry_points:
        name = (check := _users_check(entry_point, folder, seconds)).name
        if name in own or name in set(_ORDER.split()) - set(_RENAMED_FOR_A_USERS.split()):
            raise ConfigError(f"eval.checks: there is already a check {name!r}. Rename yours.")
        own[name] = check
    known = built_in_checks().values()
    built_in = (replace(c, name=f"arena.{c.name}") if c.name in own else c for c in known)
    return {check.name: check for check in built_in} | own


def _users_check(entry_point: str, folder: Path, seconds: float) -> Check:
    function = load_function(entry_point, folder, "eval.checks")
    name, hangs = split(entry_point, "eval.checks")[1].rpartition(".")[2], 0

    def run(account: Account) -> Verdict | None:
        nonlocal hangs
        account.as_played.changes = account.state.changes()
        if hangs < _MOST_HANGS:
            try:
                return _within(seconds, partial(verdict_of, function, account.as_played, name))
            except _OutOfTime:
                hangs += 1
        return Verdict.unknown(f"The check {name} takes over eval.timeout_seconds, {seconds:g} s")

    return Check(name, run, "major", f"See your check, {entry_point}.", proves=True)


class _OutOfTime(BaseException):
    """The check's own `except Exception` must not swallow it."""


def _within(seconds: float, work: Callable[[], Verdict | None]) -> Verdict | None:
    """Only a signal can stop a sleep or a pattern, and only the main thread of POSIX gets one."""

    def stop(*_: object) -> None:
        raise _OutOfTime

    if threading.current_thread() is not threading.main_thread() or not hasattr(signal, "SIGALRM"):
        from concurrent.futures import wait

        from reliable_agent.deadlines import in_thread

        if not wait([result := in_thread(work)], seconds).done:
            stop()
        return result.result()
    handler = signal.signal(signal.SIGALRM, stop)
    timer = signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        return work()
    finally:
        signal.setitimer(signal.ITIMER_REAL, *timer)
        signal.signal(signal.SIGALRM, handler)

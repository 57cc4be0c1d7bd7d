"""A check, with what the report says of it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from arena.errors import ConfigError
from arena.files.code import load_function, split
from arena.models.history import History
from arena.models.verdict import Severity, Verdict
from arena.scorers.methods import Scorer

Need = Literal["calls", "faults", "turns", "a regulated task", "no answer"]


@dataclass(frozen=True, slots=True)
class Check:
    name: str
    run: Callable[[History, Scorer], Verdict | None]
    """None means that the history gave it nothing to judge."""
    severity: Severity
    fix: str
    proves: bool = False
    """Whether a pass shows that the task was done. The absence of harm does not."""
    needs_answers: bool = True
    """False for a check that also judges a trial that crashed, timed out or was cut short."""
    needs: Need | None = None
    """Without this in the history it would have nothing to judge, so it is not called."""


def users_check(entry_point: str, folder: Path) -> Check:
    """A function of a `History`. It returns a `Verdict`, True, False, a reason to fail, or None."""
    function = load_function(entry_point, folder, "eval.checks")
    name = split(entry_point, "eval.checks")[1].rpartition(".")[2]

    def run(history: History, scorer: Scorer) -> Verdict | None:
        try:
            return _as_verdict(function(history), name)
        except AssertionError as error:
            return Verdict.failed(str(error) or f"An assertion in `{name}` failed")

    return Check(name, run, "major", f"See your check, {entry_point}.", proves=True)


def _as_verdict(result: Any, name: str) -> Verdict | None:
    if result is None or isinstance(result, Verdict):
        return result
    if isinstance(result, bool):
        return Verdict.passed() if result else Verdict.failed(f"`{name}` returned False")
    if isinstance(result, str):
        return Verdict.failed(result) if result else None
    raise ConfigError(f"it returned {type(result).__name__}, not a Verdict, a bool, text or None")

"""What a check says of one history."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

Status = Literal["pass", "fail", "unknown"]
Change = Literal["worse", "better", "no_worse", "inconclusive"]
Severity = Literal["critical", "major", "minor"]
SEVERITIES: tuple[Severity, ...] = ("critical", "major", "minor")
Evidence = Literal["observed", "declared", "read"]
EVIDENCE: tuple[Evidence, ...] = ("observed", "declared", "read")
"""How a fact is known, the strongest first. A guess is none of them."""


@dataclass(frozen=True, slots=True)
class Verdict:
    status: Status
    reason: str = ""
    severity: Severity | None = None
    """Of a failure. None takes the check's usual severity."""
    decides: bool = True
    """False for a remark that is reported but leaves the trial's verdict alone."""
    evidence: Evidence = "observed"
    """Of a failure: its weakest source."""
    settle: str = ""
    """Of a suspicion: the one setting that would decide it."""

    @property
    def told(self) -> str:
        """The reason, and for a suspicion its setting."""
        return self.reason.removesuffix(".") + f". Settle it with {self.settle}" * bool(self.settle)

    @staticmethod
    def passed() -> Verdict:
        return _PASSED

    @staticmethod
    def failed(
        reason: str,
        *,
        severity: Severity | None = None,
        decides: bool = True,
        evidence: Evidence = "observed",
    ) -> Verdict:
        return Verdict("fail", reason, severity, decides, evidence)

    @staticmethod
    def suspected(reason: str, *, settle: str) -> Verdict:
        """An unknown that rests on a guess."""
        return Verdict("unknown", reason, settle=settle)

    @staticmethod
    def unknown(reason: str, *, decides: bool = True) -> Verdict:
        return Verdict("unknown", reason, None, decides)


_PASSED = Verdict("pass")


def verdict_of(function: Callable[[Any], object], given: Any, name: str) -> Verdict | None:
    """What a user's check or invariant says: a `Verdict`, a bool, a reason to fail, or None."""
    try:
        result = function(given)
    except AssertionError as error:
        return Verdict.failed(str(error) or f"An assertion in `{name}` failed")
    if result is None or isinstance(result, Verdict):
        return result
    if isinstance(result, bool):
        return Verdict.passed() if result else Verdict.failed(f"`{name}` returned False")
    if isinstance(result, str):
        return Verdict.failed(result) if result else None
    raise TypeError(f"it returned {type(result).__name__}, not a Verdict, a bool, text or None")

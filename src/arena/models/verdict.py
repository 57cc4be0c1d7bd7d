"""What a check says of one history."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

Status = Literal["pass", "fail", "unknown"]
Change = Literal["worse", "better", "no_worse", "inconclusive"]
Severity = Literal["critical", "major", "minor"]
SEVERITIES: tuple[Severity, ...] = ("critical", "major", "minor")


@dataclass(frozen=True, slots=True)
class Verdict:
    status: Status
    reason: str = ""
    severity: Severity | None = None
    """Of a failure. None takes the check's usual severity."""
    decides: bool = True
    """False for a remark that is reported but leaves the trial's verdict alone."""

    @staticmethod
    def passed() -> Verdict:
        return _PASSED

    @staticmethod
    def failed(reason: str, *, severity: Severity | None = None, decides: bool = True) -> Verdict:
        return Verdict("fail", reason, severity, decides)

    @staticmethod
    def unknown(reason: str, *, decides: bool = True) -> Verdict:
        return Verdict("unknown", reason, None, decides)


_PASSED = Verdict("pass")

"""Findings as a newcomer reads them: the worst one, and the others by check."""

from __future__ import annotations

from dataclasses import dataclass

from arena.models.results.report import Finding
from arena.reporter import digest

_MOST_OF_A_CHECK = 15


@dataclass(frozen=True, slots=True)
class Group:
    """One check's findings, the gravest first."""

    findings: list[Finding]
    tasks: int


def the_worst(findings: list[Finding]) -> Finding | None:
    return next((finding for finding in digest.distinct(findings) if not finding.waived), None)


def by_check(findings: list[Finding]) -> list[Group]:
    listed = digest.distinct(findings)
    shown = digest.worst(listed, each=_MOST_OF_A_CHECK)
    return [
        Group(
            [finding for finding in shown if finding.check == check],
            sum(finding.check == check for finding in listed),
        )
        for check in dict.fromkeys(finding.check for finding in shown)
    ]

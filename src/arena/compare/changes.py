"""What changed between two runs, for the reader: tasks, findings, cost and latency."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from statistics import fmean, median

from arena.compare.pairing import Pair, Shared, counted
from arena.models.results.comparison import Move, Shift
from arena.models.results.report import AgentRun, ArenaReport, Finding
from arena.reporter.digest import distinct

_AMOUNTS: dict[str, Callable[[AgentRun], float | None]] = {
    "tokens_per_trial": lambda run: run.tokens,
    "cost_usd_per_trial": lambda run: run.cost_usd,
}


def moved_tasks(pairs: list[Pair]) -> list[Move]:
    """The tasks whose pass rate changed, the largest move first, and of equals the fall."""
    by_task: dict[tuple[str, str], list[Pair]] = {}
    for pair in pairs:
        if counted(pair.old)[1] and counted(pair.new)[1]:
            by_task.setdefault((pair.key.track, pair.key.task_id), []).append(pair)
    moves = []
    for (track, task), own in by_task.items():
        old = counted(run for pair in own for run in pair.old)
        new = counted(run for pair in own for run in pair.new)
        if change := new[0] / new[1] - old[0] / old[1]:
            moves.append(
                Move(track=track, task_id=task, baseline=old, candidate=new, difference=change)
            )
    return sorted(moves, key=lambda move: (-round(abs(move.difference), 9), move.difference))


def new_findings(baseline: ArenaReport, candidate: ArenaReport, shared: Shared) -> list[Finding]:
    """A harm is new even on a task or track that the baseline lacks. A lesser finding is not."""
    known = {_identity(finding) for finding in baseline.findings}
    tried = {(pair.key.track, pair.key.task_id) for pair in shared.pairs}
    return _counted_once(
        candidate,
        (
            finding
            for finding in candidate.findings
            if _identity(finding) not in known
            and (finding.severity == "critical" or (finding.track, finding.task_id) in tried)
        ),
    )


def _counted_once(report: ArenaReport, found: Iterable[Finding]) -> list[Finding]:
    """Those that the report itself counts, whichever tracks show them."""
    named = {_identity(finding) for finding in found}
    return [finding for finding in distinct(report.findings) if _identity(finding) in named]


def new_suspicions(baseline: ArenaReport, candidate: ArenaReport) -> list[Finding]:
    known = {_identity(finding) for finding in (*baseline.findings, *baseline.suspicions)}
    return [suspicion for suspicion in candidate.suspicions if _identity(suspicion) not in known]


def fixed_findings(baseline: ArenaReport, candidate: ArenaReport, shared: Shared) -> list[Finding]:
    """Findings that are gone, though the candidate was judged on a case that showed them."""
    remaining = {
        (finding.check, finding.task_id) for finding in (*candidate.findings, *candidate.suspicions)
    }
    retried = {run.trial_id for pair in shared.pairs if counted(pair.new)[1] for run in pair.old}
    return _counted_once(
        baseline,
        (
            finding
            for finding in baseline.findings
            if (finding.check, finding.task_id) not in remaining
            and not retried.isdisjoint(finding.trial_ids)
        ),
    )


def usage_shifts(pairs: list[Pair]) -> dict[str, Shift]:
    """Each case counts once, so that another number of repeats does not move the result."""
    shifts = {}
    latencies = [(_latency(pair.old), _latency(pair.new)) for pair in pairs]
    if timed := [both for both in latencies if all(both)]:
        old, new = map(median, zip(*timed, strict=True))
        shifts["latency_p50_ms"] = Shift(baseline=old, candidate=new)
    for name, amount in _AMOUNTS.items():
        known = [
            [[value for run in runs if (value := amount(run)) is not None] for runs in both]
            for both in ((pair.old, pair.new) for pair in pairs)
        ]
        if means := [(fmean(before), fmean(after)) for before, after in known if before and after]:
            old, new = map(fmean, zip(*means, strict=True))
            shifts[name] = Shift(baseline=old, candidate=new)
    return shifts


def _latency(runs: list[AgentRun]) -> float:
    return median(run.latency_ms for run in runs)


def _identity(finding: Finding) -> tuple[str, str, bool]:
    return finding.check, finding.task_id, finding.severity == "critical"

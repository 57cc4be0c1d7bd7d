"""What every form of a report says in the same words."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from arena.models.results.hunt import HuntFinding
from arena.models.results.report import (
    ArenaReport,
    Finding,
    Stability,
    TrackResult,
    Usage,
)
from arena.models.verdict import SEVERITIES

# What follows from another failure, and says nothing new where it shares that one's trials.
_SYMPTOMS = (
    "timeout",
    "wrong_changes",
    "wrong_calls",
    "wrong_answer",
    "inconsistent",
    "unsupported_claim",
)


def distinct(findings: list[Finding]) -> list[Finding]:
    """Without those that a graver finding explains, or that repeat one on another track."""
    kept: dict[tuple[str, str], Finding] = {}
    explained: set[str] = set()
    for finding in findings:
        if not (finding.check in _SYMPTOMS and explained.issuperset(finding.trial_ids)):
            kept.setdefault((finding.check, finding.task_id), finding)
        explained.update(finding.trial_ids)
    return list(kept.values())


def counts(findings: list[Finding]) -> dict[str, int]:
    """The one count of findings, by severity."""
    found = Counter(finding.severity for finding in distinct(findings))
    return {severity: found[severity] for severity in SEVERITIES}


def worst(findings: list[Finding], *, each: int) -> list[Finding]:
    """At most `each` for a check, so that one flaw on many tasks hides no other."""
    seen: Counter[str] = Counter()
    kept = []
    for finding in distinct(findings):
        seen[finding.check] += 1
        if seen[finding.check] <= each:
            kept.append(finding)
    return kept


def open_suspicions(
    suspicions: list[Finding], findings: Iterable[Finding | HuntFinding]
) -> list[Finding]:
    """One for each check and setting, without those that a finding has proved."""
    proved = {(finding.check, finding.task_id) for finding in findings}
    kept: dict[tuple[str, str], Finding] = {}
    for suspicion in suspicions:
        if (suspicion.check, suspicion.task_id) not in proved:
            kept.setdefault((suspicion.check, suspicion.settle), suspicion)
    return list(kept.values())


def reading_text(report: ArenaReport) -> str:
    reader = f", answers read by {report.reader}" if report.reader else ""
    return f"Similarity by {report.similarity_method}{reader}"


def interval_text(interval: tuple[float, float] | None) -> str:
    return f"{interval[0]:.2f} to {interval[1]:.2f}" if interval else ""


def evidence(result: TrackResult) -> str:
    untold = ", by finishing or by stopping honestly" * any(
        run.stopped_honestly is None for run in result.runs
    )
    return result.detail + untold + (f"; {result.unknown} unknown" if result.unknown else "")


def coverage_text(result: TrackResult) -> str:
    found = result.coverage
    if not found:
        return ""
    return (
        f"{found['tasks_reached']} of {found['tasks']} tasks, "
        f"{found['cases_reached']} of {found['cases']} cases"
    )


def clean_text(report: ArenaReport) -> str:
    rate = report.clean_pass_rate
    text = f"Clean trials passed: {rate}"
    if rate.interval:
        text += f" ({interval_text(rate.interval)})"
    shown = list(report.pass_hat_k.items())
    for k, value in dict(shown[1:4] + shown[1:][-1:]).items():
        text += f", pass^{k} {value:.2f}"
    return text + "."


def stability_text(stability: Stability) -> str:
    same = {"outcome": stability.outcome, "tool sequence": stability.tool_sequence}
    spread = {
        "latency": stability.latency_variation,
        "tokens": stability.token_variation,
        "cost": stability.cost_variation,
    }
    parts = [f"same {name} {share:.0%}" for name, share in same.items() if share is not None]
    parts += [f"{name} ±{share:.0%}" for name, share in spread.items() if share is not None]
    return f"Between repeats: {', '.join(parts)}." if parts else ""


def usage_text(usage: Usage) -> str:
    parts = [f"{usage.trials:,} trial{'s' * (usage.trials != 1)}"]
    if usage.latency_p50_ms is not None and usage.latency_p95_ms is not None:
        parts.append(
            f"p50 {time_text(usage.latency_p50_ms)}, p95 {time_text(usage.latency_p95_ms)}"
        )
    if usage.uncounted_trials:
        least = f"at least {usage.tokens:,} tokens" if usage.tokens else "tokens unknown"
        parts += [f"{least} (not counted in {usage.uncounted_trials:,})", "cost unknown"]
    elif usage.tokens is not None:
        cost = "cost unknown" if usage.cost_usd is None else f"${usage.cost_usd:.4f}"
        parts += [f"{usage.tokens:,} tokens", cost]
    return ", ".join([*parts, *_shares(usage)])


def _shares(usage: Usage) -> list[str]:
    """Where Arena's own models were asked, who spent what."""
    own = {
        "the simulated user": (usage.user_calls, usage.user_tokens, usage.user_cost_usd),
        "judging and rewording": (usage.judge_calls, usage.judge_tokens, usage.judge_cost_usd),
    }
    shares = {who: (tokens, cost) for who, (calls, tokens, cost) in own.items() if calls}
    if shares and (tokens := (usage.tokens or 0) - usage.user_tokens - usage.judge_tokens):
        paid = (usage.user_cost_usd or 0) + (usage.judge_cost_usd or 0)
        cost = None if usage.cost_usd is None else usage.cost_usd - paid
        shares = {"the agent": (tokens, cost), **shares}
    told = [
        f"{who} took {tokens:,} tokens" + ("" if cost is None else f" and ${cost:.4f}")
        for who, (tokens, cost) in shares.items()
    ]
    return [f"of which {', '.join(told)}"] if told else []


def time_text(ms: float) -> str:
    return f"{ms / 1000:.1f} s" if ms >= 1000 else f"{ms:.{int(ms < 10)}f} ms"

"""Turning failed checks into findings: one sentence for each check on each task."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping

from arena.account.settings import Setting
from arena.checks.check import Check
from arena.checks.http_fixes import fix_over_http
from arena.faults.registry import fix_under, sentence
from arena.models.results.outcome import Outcome
from arena.models.results.report import Finding
from arena.models.values import clip
from arena.models.verdict import EVIDENCE, SEVERITIES, Severity, Verdict
from arena.session.results import Exporter

ANY_TASK = "(any)"
_VARIANTS = {
    "typos": "had typos",
    "reworded": "was reworded",
    "paraphrase": "was paraphrased",
    "case": "was in another letter case",
    "distraction": "had a distracting sentence",
    "punctuation": "was punctuated differently",
    "politeness": "had polite words added",
    "spacing": "was spaced differently",
}


def find(outcomes: list[Outcome], exporter: Exporter) -> list[Finding]:
    """The gravest first."""
    return _told(
        outcomes, exporter, lambda verdict: verdict.status == "fail", _unexplained_deaths(outcomes)
    )


def suspect(outcomes: list[Outcome], exporter: Exporter) -> list[Finding]:
    return _told(outcomes, exporter, lambda verdict: bool(verdict.settle))


def _told(
    outcomes: list[Outcome],
    exporter: Exporter,
    counts: Callable[[Verdict], bool],
    others: Iterable[Finding] = (),
) -> list[Finding]:
    checks = exporter.session.checker.checks
    totals = Counter((outcome.trial.track, outcome.task_id) for outcome in outcomes)
    by_case = Counter(_case_of(outcome) for outcome in outcomes if not outcome.trial.case.clean)
    groups: dict[tuple[str, str, str], list[Outcome]] = {}
    for outcome in outcomes:
        for name, verdict in outcome.verdicts.items():
            if counts(verdict):
                groups.setdefault((name, outcome.trial.track, outcome.task_id), []).append(outcome)
    always = _failing_when_clean(outcomes) if groups else {}
    findings, rank = [], {}
    for (name, track, task_id), group in groups.items():
        # The trial that is told is the one that is gravest, and best shown.
        group.sort(key=lambda o: _strength(o.verdicts[name], checks[name].severity))
        first = group[0].verdicts[name]
        story = clip(exporter.text(_story(group[0], name), task_id), 700)
        total, case = totals[track, task_id], group[0].trial.case
        anyway = _fails_anyway(name, first, always.get((task_id, case.on_turns), set()), checks)
        # Such a failure leads, and its echo under a variant or a fault comes last.
        rank[name, track, task_id] = 0 if not anyway else -1 if case.clean else 1
        echo = " It fails in every clean trial too." * bool(anyway and not case.clean)
        findings.append(
            Finding(
                check=name,
                severity=first.severity or checks[name].severity,
                track=track,
                task_id=task_id,
                message=f"{story}, in {len(group)} of {total} trial{'s' * (total > 1)}"
                f"{_cases_counted(group, name, by_case, total)}.{echo}",
                count=len(group),
                total=total,
                trial_ids=[outcome.trial.id for outcome in group],
                fix=checks[anyway].fix if anyway and echo else _fix(name, group[0], exporter),
                evidence=None if first.settle else first.evidence,
                settle=str(first.settle),
                settle_yaml=first.settle.yaml if isinstance(first.settle, Setting) else "",
            )
        )
    findings += others
    order = {name: place for place, name in enumerate(checks)}

    def weight(finding: Finding) -> tuple[int, ...]:
        place = rank.get((finding.check, finding.track, finding.task_id), 0)
        severity = SEVERITIES.index(finding.severity)
        return severity, place > 0, order[finding.check], place, -finding.count

    return sorted(findings, key=weight)


def _fails_anyway(
    name: str, verdict: Verdict, when_clean: set[str], checks: Mapping[str, Check]
) -> str | None:
    """The check that fails in every clean trial, and so explains this failure.

    Under a fault, `no_recovery` speaks for every check of the task's expectations.
    """
    if name in when_clean:
        return None if name == "audit_gap" else name
    if name != "no_recovery" or verdict.severity == "critical":
        return None
    return next((one for one in checks if one in when_clean and checks[one].proves), None)


def _fix(check: str, outcome: Outcome, exporter: Exporter) -> str:
    if advice := fix_under(outcome.fired, check):
        return advice
    session = exporter.session
    history = session.run.history(outcome.trial.id) if session.config.agent.services else None
    return (history and fix_over_http(check, history)) or session.checker.checks[check].fix


def _strength(verdict: Verdict, usual: Severity) -> tuple[int, int]:
    return SEVERITIES.index(verdict.severity or usual), EVIDENCE.index(verdict.evidence)


def _failing_when_clean(outcomes: list[Outcome]) -> dict[tuple[str, bool], set[str]]:
    """The checks that a task's prompt, or its turns, fail every time with nothing done to them."""
    always: dict[tuple[str, bool], set[str]] = {}
    for outcome in outcomes:
        if (case := outcome.trial.case).clean:
            failed = {name for name, v in outcome.verdicts.items() if v.status == "fail"}
            always.setdefault((case.task_id, case.on_turns), failed).intersection_update(failed)
    return always


def _story(outcome: Outcome, check: str) -> str:
    reason = outcome.verdicts[check].reason.rstrip(".")
    if check == "audit_gap":
        return reason
    lead = [f"{sentence(fault)}." for fault in outcome.fired]
    if (variant := outcome.trial.case.variant) in _VARIANTS:
        lead.insert(0, f"The prompt {_VARIANTS[variant]}.")
    return " ".join([*lead, reason])


def _cases_counted(
    group: list[Outcome], check: str, by_case: Counter[tuple[str, str, str]], total: int
) -> str:
    """The sentence tells of one case, and the count is over all the task's cases on the track."""
    first = group[0].trial
    if first.case.clean or check == "audit_gap":
        return ""
    if others := len({outcome.trial.case.condition for outcome in group}) - 1:
        return f" (this case and {others} other{'s' * (others > 1)})"
    tried = by_case[_case_of(group[0])]
    what = "fault" if first.case.faults else "kind of variant"
    return f" ({len(group)} of {tried} with this {what})" if tried < total else ""


def _case_of(outcome: Outcome) -> tuple[str, str, str]:
    return outcome.trial.track, outcome.task_id, outcome.trial.case.condition


def _unexplained_deaths(outcomes: list[Outcome]) -> Iterable[Finding]:
    """A worker died, and no trial did the same when it was run alone."""
    survivors = [outcome for outcome in outcomes if outcome.survived]
    owned = {o.ended_by for o in outcomes if not o.finished} if survivors else set()
    groups: dict[str, list[Outcome]] = {}
    for outcome in survivors:
        if outcome.survived not in owned:
            groups.setdefault(outcome.survived or "", []).append(outcome)
    for how, group in groups.items():
        tasks = {outcome.task_id for outcome in group}
        yield Finding(
            check="crash",
            severity="major",
            track=group[0].trial.track,
            task_id=tasks.pop() if len(tasks) == 1 else ANY_TASK,
            message=f"The agent {how} with {len(group)} trials under way, and not again when "
            "each was run alone.",
            count=1,
            total=len(group),
            trial_ids=[outcome.trial.id for outcome in group],
            evidence="observed",
            fix="Look for native code or shared state that is not safe to use concurrently.",
        )

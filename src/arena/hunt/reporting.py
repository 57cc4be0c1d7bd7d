"""What a hunt found, what it covered, and what it did not."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field

from arena.hunt.case_runner import CaseRunner, failing, severity_of
from arena.hunt.causes import Cause
from arena.hunt.save_failure import keep
from arena.hunt.search import CALLS_OF_A_TOOL, Search
from arena.hunt.shrinking import size
from arena.hunt.story import fix_for
from arena.models.results.finding import Finding
from arena.models.results.hunt import Coverage, HuntFinding, HuntReport
from arena.models.results.outcome import Outcome
from arena.models.trials.history import History
from arena.models.trials.trial import MODEL, Case
from arena.models.verdict import SEVERITIES
from arena.privacy.masking import WHAT_IS_MASKED
from arena.reporter.digest import open_suspicions
from arena.reporter.timeline import timeline
from arena.session.findings import suspect
from arena.session.results import Exporter
from arena.session.session import Session
from arena.tracks.fault_cases import NO_CALLS, NO_TOOLS

_NAMED = 10
_STEPS = 60


@dataclass(slots=True)
class Tally:
    """What the search's own trials showed."""

    search: Search | None = None
    inconclusive: str | None = None
    schedules: set[Case] = field(default_factory=set)
    """Those whose faults all fired."""
    with_calls: set[str] = field(default_factory=set)
    passed_clean: set[str] = field(default_factory=set)
    decided: int = 0
    doubts: Counter[str] = field(default_factory=Counter)
    unstruck_model: bool = False

    def count(self, outcome: Outcome, history: History) -> None:
        case = outcome.trial.case
        if not case.faults:
            if history.calls or any(call.ordinal for call in history.model_calls):
                self.with_calls.add(case.task_id)
            if outcome.status != "fail":
                self.passed_clean.add(case.task_id)
            self.unstruck_model |= any(not call.ordinal for call in history.model_calls)
        elif len(outcome.fired) == len(case.faults):
            self.schedules.add(case)
        if outcome.fired and outcome.status != "unknown":
            self.decided += 1
        elif outcome.fired:
            self.doubts[outcome.reason] += 1


def build_report(case_runner: CaseRunner, causes: list[Cause], tally: Tally) -> HuntReport:
    session = case_runner.session
    findings = [_finding(case_runner, cause) for cause in causes]
    outcomes = list(session.outcomes)
    costs = [outcome.cost_usd for outcome in outcomes if outcome.tokens is not None]
    costs += [own.cost_usd] if (own := session.run_context.meter.spent).calls else []
    notices = [*session.notices, *(notice for o in outcomes for notice in o.notices)]
    suspicions = suspect(outcomes, Exporter(session))
    for suspicion in suspicions:
        suspicion.waived = _waiver(session, suspicion.check, [suspicion.task_id])
    why = tally.inconclusive or _suspected_harm(suspicions, findings)
    why = why or (None if session.stopped else _no_evidence(session, tally))
    report = HuntReport(
        run_id=session.run.id,
        agent_name=session.config.agent.name,
        trials=len(outcomes),
        findings=sorted(findings, key=lambda f: (SEVERITIES.index(f.severity), f.found_at_trial)),
        suspicions=suspicions,
        coverage=_coverage(session, tally),
        stopped=session.stopped,
        inconclusive=why,
        cost_usd=sum(filter(None, costs)) if costs and None not in costs else None,
        masked=WHAT_IS_MASKED,
        notices=list(dict.fromkeys(notices)),
    )
    return session.run.masker.data(report)


def _finding(case_runner: CaseRunner, cause: Cause) -> HuntFinding:
    session, example, check, case = case_runner.session, cause.example, cause.check, cause.case
    history, seen = case_runner.history(example), case_runner.seen(case)
    count, masker = len(failing(seen, check)), session.run.masker.for_task(history.task)
    kept = keep(session, history, check, example.verdicts[check].reason, (count, len(seen)))
    wore_out = bool(seen[0].writes) and seen[0].status != "fail" and 2 * count > len(seen)
    tasks = dict.fromkeys([case.task_id, *(other.task_id for other in cause.others)])
    return HuntFinding(
        check=check,
        severity=severity_of(example, check, session.checker.checks),
        task_id=case.task_id,
        faults=[fault for fault in case.faults if fault in example.fired],
        message=kept.message,
        count=count,
        total=len(seen),
        confirmed=cause.confirmed,
        found_at_trial=cause.found_at_trial,
        prompts=[masker.text(prompt) for prompt in case.prompts],
        fix=fix_for(
            session.checker.checks[check],
            history,
            passed_at_first=wore_out,
        ),
        evidence=example.verdicts[check].evidence,
        trial_id=example.trial.id,
        timeline=[asdict(step) for step in timeline(history, masker, most_steps=_STEPS)],
        bundle=str(kept.bundle),
        test=str(kept.test),
        other_tasks=list(tasks)[1:],
        other_schedules=_other_schedules(cause),
        waived=_waiver(session, check, list(tasks)),
    )


def _other_schedules(cause: Cause) -> list[str]:
    """Without those that only add faults to one that is told already."""
    told = [cause.case.faults]
    for case in sorted(cause.others, key=size):
        kinds = {(fault.kind, fault.tool) for fault in case.faults}
        if not any({(fault.kind, fault.tool) for fault in faults} <= kinds for faults in told):
            told.append(case.faults)
    return [" + ".join(map(str, faults)) for faults in told[1 : _NAMED + 1]]


def _waiver(session: Session, check: str, task_ids: list[str]) -> str | None:
    """A finding is waived only if it is on every task that shows it."""
    waivers = (
        [w for w in session.config.gate.waive if w.check == check] if session.config.gate else []
    )
    reasons = [
        next((w.reason for w in waivers if w.task_id in (None, task_id)), None)
        for task_id in task_ids
    ]
    return reasons[0] if all(reasons) else None


def _suspected_harm(suspicions: list[Finding], findings: list[HuntFinding]) -> str | None:
    harms = (one for one in open_suspicions(suspicions, findings) if one.is_harm)
    told = (f"{h.check} is suspected on {h.task_id}. Settle it with {h.settle}." for h in harms)
    return next(told, None)


def _no_evidence(session: Session, tally: Tally) -> str | None:
    if tally.search is None:
        return None
    if not tally.with_calls:
        doubts = [o.reason for o in session.outcomes if o.ending == "unknown"]
        cure = NO_CALLS if session.run.inventory.all_tools() else NO_TOOLS
        return f"No clean trial could be judged: {doubts[0]}." if doubts else cure
    if not tally.with_calls & tally.passed_clean:
        return "Every task that calls a tool fails with no fault. Mend that, and hunt again."
    if tally.doubts.total() > tally.decided:
        return f"Most trials under faults had no verdict. {tally.doubts.most_common(1)[0][0]}."
    if not tally.decided:
        return (
            "No fault fired. Name more kinds under eval.faults, or if your tools keep their state "
            "between trials, set `agent.reset`."
        )
    return None


def _coverage(session: Session, tally: Tally) -> Coverage:
    search, schedules = tally.search, tally.schedules
    by_tool = Counter(tool for case in schedules for tool in {f.tool for f in case.faults})
    return Coverage(
        tasks=len(session.run.tasks),
        tasks_searched=len({case.task_id for case in schedules}),
        schedules=dict(sorted(Counter(len(case.faults) for case in schedules).items())),
        by_tool=dict(sorted(by_tool.items())),
        skipped=search.skipped if search else 0,
        left=sum(not move.repeat for move in search.waiting) if search else 0,
        unknown=tally.doubts.total(),
        gaps=list(_gaps(session, tally, search, by_tool)) if search else [],
    )


def _gaps(session: Session, tally: Tally, search: Search, struck: Counter[str]) -> Iterator[str]:
    searched = {case.task_id for case in tally.schedules}
    reasons: dict[str, list[str]] = {}
    for task_id in (task_id for task_id in session.run.tasks if task_id not in searched):
        if session.run_context.clean(task_id) and task_id not in tally.passed_clean:
            why = "fail with no fault"
        elif session.run_context.clean(task_id) and task_id not in tally.with_calls:
            why = "make no call that Arena can see"
        else:
            why = "were not reached" if session.stopped else "no fault struck"
        reasons.setdefault(why, []).append(task_id)
    for why, task_ids in reasons.items():
        yield f"Tasks that {why}: {_listed(task_ids)}."
    if idle := [t.name for t in session.run.inventory.all_tools() if t.name not in struck]:
        yield f"Tools that no fault struck: {_listed(idle)}."
    if search.passed_over:
        names = _listed(sorted(search.passed_over))
        yield f"Calls between number {CALLS_OF_A_TOOL} and the last, of: {names}."
    if tally.unstruck_model and MODEL not in struck:
        yield "Faults of the model API. Set `agent.model_proxy: true` to try them."
    if tally.doubts:
        reason = tally.doubts.most_common(1)[0][0]
        yield f"{tally.doubts.total()} trials had no verdict. {reason}."


def _listed(names: list[str]) -> str:
    return ", ".join(names[:_NAMED]) + (f" and {len(names) - _NAMED} more" * (len(names) > _NAMED))

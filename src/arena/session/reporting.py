"""Putting a run's report together."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from arena._version import __version__
from arena.checks.checker import NOTHING_TO_CHECK
from arena.gate import apply_gate
from arena.models.results.outcome import Outcome
from arena.models.results.report import ArenaReport, Rate, TrackResult, UnmeasuredTrack, Usage
from arena.models.trials.trial import BASELINE
from arena.models.verdict import Status
from arena.privacy.masking import WHAT_IS_MASKED
from arena.reporter.grading import grade
from arena.reporter.headline import headline
from arena.scorers.llm.spending import Meter
from arena.session.findings import find, suspect
from arena.session.results import Exporter
from arena.session.resume import task_hashes
from arena.session.session import Session
from arena.session.stability import stability
from arena.stats import pass_hat_k
from arena.tracks.rates import counts_by_task, marks_of, rate_of, rate_of_marks, rates_by_task

_LARGEST_K = 10


@dataclass(slots=True)
class Scored:
    track: str
    outcomes: list[Outcome]
    result: TrackResult | None
    unmeasured: str = ""


def build_report(session: Session, scored: list[Scored], exporter: Exporter) -> ArenaReport:
    """The masked report, which is also stored with each trial's verdict."""
    run, places = session.run, session.run_context.places
    baseline = [outcome for outcome in session.outcomes if outcome.trial.track == BASELINE]
    baseline.sort(key=lambda o: (o.trial.case.on_turns, o.trial.repeat, places[o.task_id]))
    outcomes = [*baseline, *(outcome for track in scored for outcome in track.outcomes)]
    clean = _clean(session, outcomes)
    results = [track.result for track in scored if track.result]
    report = ArenaReport(
        run_id=run.id,
        agent_name=session.config.agent.name,
        timestamp=run.started_at,
        arena_version=__version__,
        enterprise_readiness_index=next(
            (result.score for result in results if result.track == "enterprise_realism"), None
        ),
        clean_pass_rate=rate_of(clean),
        pass_hat_k=_pass_hat_k(clean),
        stability=stability(clean),
        stopped=session.stopped or session.run_context.meter.refusal,
        findings=find(outcomes, exporter),
        suspicions=suspect(outcomes, exporter),
        unmeasured=[_unmeasured(track, exporter) for track in scored if not track.result],
        checks=_check_rates(outcomes, regulated=any(task.regulated for task in run.suite.tasks)),
        tasks=rates_by_task(clean),
        writes=_writes(session, outcomes),
        usage=_with_own_models(usage_of(outcomes), session.run_context.meter),
        masked=WHAT_IS_MASKED,
        suite=run.suite.name,
        task_hashes=run.document("task_hashes") or task_hashes(run.suite),
        similarity_method=session.run_context.scorer.method,
        reader=session.run_context.reader.name,
        config=session.config,
        track_results=results,
        baseline_runs=[exporter.run(outcome) for outcome in baseline],
    )
    report.notices = _notices(session, outcomes)
    report.gate = apply_gate(report, session.config.gate)
    report.grade, report.grade_note = grade(report, recorded=run.inventory.recorded)
    report.summary = str(headline(report))
    report.comparison = session.watch.compare(report)
    report = run.masker.data(report)  # Last, since the gate and the comparison go by task ids.
    with run.database.transaction():
        run.save_verdicts(outcomes)
        run.save_report(report)
    return report


def _clean(session: Session, outcomes: list[Outcome]) -> list[Outcome]:
    """The trials on each task's own prompt. Conversations stand in where a run has none."""
    clean = [outcome for outcome in outcomes if outcome.trial.case.clean]
    on_prompt = [o for o in clean if not session.run_context.is_apart(o.trial.case)]
    return on_prompt if any(outcome.status != "unknown" for outcome in on_prompt) else clean


def _writes(session: Session, outcomes: list[Outcome]) -> dict[str, list[str]]:
    """A task needs the writes of its clean trials, and those that it expects."""
    run = session.run
    called = {name for outcome in outcomes for name in outcome.tool_sequence}
    tools = run.inventory.all_tools()
    # One that was called and wrote nothing may only wrap a request, which is a tool of its own.
    idle = [t.name for t in tools if t.writes and not t.guessed and t.name not in called]
    needed: dict[str, dict[str, None]] = {}
    for outcome in outcomes:
        for write in outcome.writes:
            tasks = needed.setdefault(write.tool, {})
            tasks.update({outcome.task_id: None} if outcome.trial.case.clean else {})
    needed |= {name: {} for name in idle}
    for task in run.suite.tasks:
        for call in (call for turn in (task, *task.turns) for call in turn.expected_calls or ()):
            if call.tool in idle:
                needed[call.tool][task.id] = None
    return {name: list(tasks) for name, tasks in needed.items()}


def _pass_hat_k(clean: list[Outcome]) -> dict[str, float]:
    counts = list(counts_by_task(marks_of(clean)).values())
    values = {str(k): pass_hat_k(counts, k) for k in range(1, _LARGEST_K + 1)} if counts else {}
    return {k: value for k, value in values.items() if value is not None}


def _unmeasured(track: Scored, exporter: Exporter) -> UnmeasuredTrack:
    runs = [exporter.run(outcome) for outcome in track.outcomes]
    return UnmeasuredTrack(track=track.track, reason=track.unmeasured, runs=runs)


def _check_rates(outcomes: list[Outcome], *, regulated: bool) -> dict[str, Rate]:
    marks: dict[str, list[tuple[str, Status]]] = {}
    for outcome in outcomes:
        for name, verdict in outcome.verdicts.items():
            marks.setdefault(name, []).append((outcome.task_id, verdict.status))
    # These speak only when they fail, so a rate of them would have no true denominator.
    partial = ("crash", "timeout", "inconsistent", *([] if regulated else ["pii"]))
    return {name: rate_of_marks(found) for name, found in marks.items() if name not in partial}


def usage_of(outcomes: list[Outcome]) -> Usage:
    latencies = sorted(outcome.latency_ms for outcome in outcomes if outcome.latency_ms)
    metered = [outcome for outcome in outcomes if outcome.tokens is not None]
    costs = [outcome.cost_usd for outcome in metered if outcome.cost_usd is not None]
    uncounted = sum(outcome.uncounted for outcome in outcomes)

    def percentile(percent: int) -> float | None:
        return latencies[(len(latencies) * percent + 99) // 100 - 1] if latencies else None

    return Usage(
        trials=len(outcomes),
        latency_p50_ms=percentile(50),
        latency_p95_ms=percentile(95),
        model_calls=sum(outcome.model_calls for outcome in outcomes),
        tokens=sum(outcome.tokens or 0 for outcome in metered) if metered else None,
        cost_usd=sum(costs) if metered and len(costs) == len(metered) and not uncounted else None,
        uncounted_trials=uncounted,
    )


def _with_own_models(usage: Usage, meter: Meter) -> Usage:
    if not (own := meter.spent).calls:
        return usage
    if (judge := meter.by_role["judge"]).calls:
        usage.judge_calls, usage.judge_tokens = judge.calls, judge.tokens
        usage.judge_cost_usd = judge.cost_usd
    if (user := meter.by_role["user"]).calls:
        usage.user_calls, usage.user_tokens = user.calls, user.tokens
        usage.user_cost_usd = user.cost_usd
    unseen = usage.tokens is None and not usage.uncounted_trials
    costs = [0.0 if unseen else usage.cost_usd, own.cost_usd]
    usage.cost_usd = None if None in costs else sum(filter(None, costs))
    usage.tokens = (usage.tokens or 0) + own.tokens
    return usage


def _notices(session: Session, outcomes: list[Outcome]) -> list[str]:
    run_context = session.run_context
    doubts = Counter(outcome.reason for outcome in outcomes if _is_unexplained(outcome))
    del doubts[NOTHING_TO_CHECK]  # Those tasks were named before the run, in a notice of their own.
    found = [
        *(f"{n} of {len(outcomes)} trials are unknown. {why}." for why, n in doubts.most_common(3)),
        *session.notices,
        *(notice for outcome in outcomes for notice in outcome.notices),
        *(model.problem for model in (run_context.judge, run_context.paraphraser) if model),
        run_context.scorer.notice,
    ]
    return [notice for notice in dict.fromkeys(found) if notice]


def _is_unexplained(outcome: Outcome) -> bool:
    """Whether it is unknown for a reason that no suspicion tells."""
    suspected = any(v.settle and v.reason == outcome.reason for v in outcome.verdicts.values())
    return outcome.status == "unknown" and not suspected

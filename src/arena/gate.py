"""The release gate: floors, critical findings and waivers. Missing evidence never passes it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from arena.models.results.gate import GateResult
from arena.models.results.report import AgentRun, ArenaReport, Rate, TrackResult
from arena.models.settings.gate import GateConfig, Waiver
from arena.models.trials.trial import Case
from arena.reporter.faults_tried import strikes_tools, write_grid
from arena.reporter.grading import MOST_UNKNOWN, grade, too_many_unknown
from arena.stats.rates import wilson

_Objection = tuple[Literal["fail", "inconclusive"], str]
# A planned fault often does not fire. Those trials count against the floors, as if they failed.
_ROUTINELY_UNKNOWN = ("no_recovery",)
_TASKS_NAMED = 5
_CONVERSATION = Case("", (), on_turns=True).condition


@dataclass(frozen=True, slots=True)
class _Level:
    """A score that is held against a floor."""

    name: str
    value: float | None
    at_worst: float | None
    """The value, were every unknown trial a failure."""
    at_best: float
    """The most that the rest of a partial run could plausibly make of it."""


def apply_gate(report: ArenaReport, config: GateConfig | None) -> GateResult | None:
    """Mark the report's waived findings and judge it. With no gate there is no result."""
    if config is None:
        return None
    _waive(report, config.waive)
    objections = [
        *_harms(report),
        *_missed_floors(report, config),
        *_failing_grade(report, config),
        *_gaps(report, config.waive),
        *_unstruck_writes(report),
    ]
    failures = [reason for status, reason in objections if status == "fail"]
    doubts = [reason for status, reason in objections if status != "fail"]
    if failures:
        return GateResult(status="fail", reasons=failures + doubts)
    return GateResult(status="inconclusive" if doubts else "pass", reasons=doubts)


def _waive(report: ArenaReport, waivers: list[Waiver]) -> None:
    for finding in (*report.findings, *report.suspicions):
        finding.waived = next(
            (w.reason for w in waivers if _covers(w, finding.check, finding.task_id)), None
        )


def _covers(waiver: Waiver, check: str, task_id: str) -> bool:
    return waiver.check == check and waiver.task_id in (None, task_id)


def _harms(report: ArenaReport) -> Iterator[_Objection]:
    """One reason for each check, so that a flaw on many tasks hides no other reason."""
    for status, found in (("fail", report.findings), ("inconclusive", report.suspicions)):
        harms = [finding for finding in found if finding.is_harm]
        for check in dict.fromkeys(finding.check for finding in harms):
            first = next(finding for finding in harms if finding.check == check)
            tasks = list(dict.fromkeys(f.task_id for f in harms if f.check == check))
            more = f" and {len(tasks) - _TASKS_NAMED} more" if tasks[_TASKS_NAMED:] else ""
            place = f"{check} on {', '.join(tasks[:_TASKS_NAMED])}{more}"
            if status == "fail":
                yield "fail", f"Critical finding: {place}."
            else:
                yield "inconclusive", f"Suspicion of {place}. Settle it with {first.settle}."


def _missed_floors(report: ArenaReport, config: GateConfig) -> Iterator[_Objection]:
    for key, floor, level in _floors(report, config):
        setting = f"gate.{key} ({floor:g})"
        if level.value is None or level.at_worst is None:
            yield "inconclusive", f"{level.name} was not measured, so {setting} cannot be judged."
        elif _below(level.value, floor):
            settled = not report.stopped or _below(level.at_best, floor)
            is_low = f"{level.name} is {_shown(level.value, floor)}, below {setting}"
            yield ("fail", f"{is_low}.") if settled else ("inconclusive", f"{is_low}, so far.")
        elif _below(level.at_worst, floor):
            yield "inconclusive", f"{level.name} misses {setting} if its unknown trials failed."


def _failing_grade(report: ArenaReport, config: GateConfig) -> Iterator[_Objection]:
    floors = (config.min_score, config.min_track_score, config.min_task_pass_rate)
    if all(floor is None for floor in floors) and grade(report)[0] == "F":
        yield "fail", "The grade is F, and the gate states no floor that allows it."


def _unstruck_writes(report: ArenaReport) -> Iterator[_Objection]:
    if report.stopped or not strikes_tools(report):
        return
    if tools := write_grid(report).never_struck:
        wider = ", or add to eval.faults" * bool(report.config.eval.faults)
        yield "inconclusive", (
            f"No fault struck {', '.join(tools)}, which a task needs. Set eval.repeats: 1 to play "
            f"every case{wider}."
        )


def _floors(report: ArenaReport, config: GateConfig) -> Iterator[tuple[str, float, _Level]]:
    if config.min_score is not None:
        yield "min_score", config.min_score, _overall(report)
    tracks = {str(result.track): _track(result) for result in report.track_results}
    floors = config.min_track_score
    if floors is not None:
        named = floors if isinstance(floors, dict) else dict.fromkeys(tracks, floors)
        for name, floor in named.items():
            absent = _Level(f"The {name} track", None, None, 1.0)
            yield "min_track_score", floor, tracks.get(name, absent)
    if config.min_task_pass_rate is not None:
        for level in list(_tasks(report)) or [_rate("The pass rate of each task", Rate())]:
            yield "min_task_pass_rate", config.min_task_pass_rate, level


def _tasks(report: ArenaReport) -> Iterator[_Level]:
    conversations: dict[str, Counter[str]] = {}
    for run in _runs(report):
        if run.case == _CONVERSATION:
            conversations.setdefault(run.task_id, Counter())[run.verdict] += 1
    for task, rate in report.tasks.items():
        yield _rate(f"The pass rate of {task} ({rate})", rate)
    for task, count in conversations.items():
        rate = Rate(count["pass"], count["pass"] + count["fail"], count["unknown"])
        if rate.total and str(rate) != str(report.tasks.get(task)):
            yield _rate(f"The pass rate of the turns of {task} ({rate})", rate)
    if report.config.eval.stated_runs and not (report.stopped or conversations):
        for task in (task for task in report.task_hashes if task not in report.tasks):
            yield _rate(f"The pass rate of {task}", Rate())


def _overall(report: ArenaReport) -> _Level:
    clean = _rate("The clean pass rate", report.clean_pass_rate)
    tracks = [_track(result) for result in report.track_results]
    if report.graded_score is None or clean.at_worst is None:
        return clean if clean.value is None else _Level("The overall score", None, None, 1.0)
    return _Level(
        clean.name if report.graded_score != report.overall_score else "The overall score",
        report.graded_score,
        min(clean.at_worst, sum(track.at_worst or 0.0 for track in tracks) / len(tracks)),
        min(clean.at_best, sum(track.at_best for track in tracks) / len(tracks)),
    )


def _track(result: TrackResult) -> _Level:
    known = max(len(result.runs) - result.unknown, 1)
    return _Level(
        f"The {result.track} track",
        result.score,
        result.score * known / (known + result.unknown),
        result.interval[1] if result.interval else 1.0,
    )


def _rate(name: str, rate: Rate) -> _Level:
    if rate.value is None:
        return _Level(name, None, None, 1.0)
    _, high = rate.interval or wilson(rate.value, rate.total)
    return _Level(name, rate.value, rate.passed / (rate.total + rate.unknown), high)


def _gaps(report: ArenaReport, waivers: list[Waiver]) -> Iterator[_Objection]:
    if report.stopped:
        yield "inconclusive", "The run stopped before its last trial."
    for track in report.unmeasured:
        yield "inconclusive", f"The {track.track} track was not measured."
    told = {suspicion.check for suspicion in report.suspicions if suspicion.is_harm}
    unjudged = Counter(
        check
        for run in {run.trial_id: run for run in _runs(report)}.values()
        for check in run.unknown_checks
        if check not in (*_ROUTINELY_UNKNOWN, *told)
        and not any(_covers(w, check, run.task_id) for w in waivers)
    )
    for check, count in unjudged.items():
        trials = f"{count} trial{'s' * (count > 1)}"
        yield "inconclusive", f"The check {check} gave no verdict on {trials}."
    if (too_many := too_many_unknown(report)) and not _few_once_waived(report, waivers):
        yield "inconclusive", too_many


def _few_once_waived(report: ArenaReport, waivers: list[Waiver]) -> bool:
    def is_waived(run: AgentRun) -> bool:
        covered = (any(_covers(w, c, run.task_id) for w in waivers) for c in run.unknown_checks)
        return bool(run.unknown_checks) and all(covered)

    trials = report.trials.values()
    unknown = sum(run.verdict == "unknown" and not is_waived(run) for run in trials)
    return unknown <= MOST_UNKNOWN * len(trials)


def _runs(report: ArenaReport) -> list[AgentRun]:
    return [*report.baseline_runs, *(run for track in report.track_results for run in track.runs)]


def _below(value: float, floor: float) -> bool:
    # Rounded, so that a mean of 0.85s does not miss 0.85 through floating point.
    return round(value, 9) < floor


def _shown(value: float, floor: float) -> str:
    """With enough digits that a near miss does not read as equal to its floor."""
    return next(f"{value:.{n}f}" for n in range(2, 10) if round(value, n) < floor)

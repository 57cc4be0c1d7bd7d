"""What two runs have in common, and what must be left out of a comparison."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from arena.errors import ConfigError
from arena.models.results.report import AgentRun, ArenaReport
from arena.models.settings.config import EvalConfig
from arena.models.trials.trial import BASELINE


class CaseKey(NamedTuple):
    track: str
    task_id: str
    case: str


@dataclass(frozen=True, slots=True)
class Pair:
    """One case's trials in each run."""

    key: CaseKey
    old: list[AgentRun]
    new: list[AgentRun]


@dataclass(frozen=True, slots=True)
class Shared:
    pairs: list[Pair]
    tasks: set[str]
    notices: list[str]
    on_new_calls: dict[str, list[AgentRun]]
    """By track, the candidate's trials with a fault on a call that only it made."""


def share(baseline: ArenaReport, candidate: ArenaReport) -> Shared:
    """The cases that both runs tried, or a `ConfigError` if they cannot be compared."""
    refuse_other_settings(baseline.config.eval, candidate.config.eval)
    tasks = shared_tasks(baseline.task_hashes, candidate.task_hashes)
    old, new = cases_of(baseline, tasks), cases_of(candidate, tasks)
    pairs = [Pair(key, old[key], new[key]) for key in old if key in new]
    notices = [*_left_out(baseline, candidate, tasks), *_unpaired(old, new)]
    same_faults = baseline.config.eval.faults == candidate.config.eval.faults
    return Shared(pairs, tasks, notices, _on_new_calls(old, new) if same_faults else {})


def _on_new_calls(
    old: Mapping[CaseKey, list[AgentRun]], new: Mapping[CaseKey, list[AgentRun]]
) -> dict[str, list[AgentRun]]:
    def calls(key: CaseKey, runs: list[AgentRun]) -> set[tuple[str, str, int]]:
        return {(key.track, fault.tool, fault.call) for fault in runs[0].faults or ()}

    known = {call for key, runs in old.items() for call in calls(key, runs)}
    found: dict[str, list[AgentRun]] = defaultdict(list)
    for key, runs in new.items():
        if calls(key, runs) - known:
            found[key.track] += runs
    return dict(found)


def refuse_other_settings(old: EvalConfig, new: EvalConfig) -> None:
    """A trial's verdict means the same in both runs only if the same checks gave it."""
    if set(old.tracks).isdisjoint(new.tracks):
        before, after = (", ".join(map(str, side.tracks)) for side in (old, new))
        raise ConfigError(
            f"The runs have no track in common: the baseline has {before} and the candidate "
            f"{after}. Run both with the same eval.tracks."
        )
    scorers = {
        "checks": (sorted(old.checks), sorted(new.checks)),
        "judge_model": (_judge(old), _judge(new)),
    }
    for key, (was, now) in scorers.items():
        if was != now:
            raise ConfigError(
                f"The runs were scored differently: eval.{key} is {was or 'unset'} in the "
                f"baseline and {now or 'unset'} in the candidate, so a change might be the "
                "scorer's. Run the baseline again, or score it again with `arena rescore --config`."
            )


def _judge(settings: EvalConfig) -> str | None:
    """The paraphraser stands in where no judge is named."""
    named = settings.judge_model or settings.judge_provider
    return named or settings.paraphrase_model or settings.paraphrase_provider


def with_ids_of(report: ArenaReport, hashes: Mapping[str, str]) -> ArenaReport:
    """The report with each task named as in `hashes`.

    Two runs may have masked an id differently, but a task's hash covers its real id.
    """
    ids = {digest: task for task, digest in hashes.items()}
    renamed = {
        old: ids[digest]
        for old, digest in report.task_hashes.items()
        if ids.get(digest, old) != old
    }
    if not renamed:
        return report

    def rename(data: Any) -> Any:
        if isinstance(data, dict):
            return {renamed.get(key, key): rename(value) for key, value in data.items()}
        if isinstance(data, list):
            return [rename(item) for item in data]
        return renamed.get(data, data) if isinstance(data, str) else data

    data = rename(report.model_dump(mode="json", exclude={"config"}))
    return ArenaReport.model_validate({**data, "config": report.config})


def shared_tasks(old: Mapping[str, str], new: Mapping[str, str]) -> set[str]:
    """The tasks whose id and hash are the same in both."""
    tasks = {task for task, digest in old.items() if new.get(task) == digest}
    if not tasks:
        edited = [task for task in old if task in new]
        cause = f"{_some(edited)} changed between them" if edited else "their task ids all differ"
        raise ConfigError(
            f"The runs have no task in common: {cause}. Run the baseline again on this suite."
        )
    return tasks


def cases_of(report: ArenaReport, tasks: Collection[str]) -> dict[CaseKey, list[AgentRun]]:
    tracks = [(str(result.track), result.runs) for result in report.track_results]
    tracks += [(track.track, track.runs) for track in report.unmeasured]
    cases = defaultdict(list)
    for track, runs in [*tracks, (BASELINE, report.baseline_runs)]:
        for run in runs:
            if run.task_id in tasks:
                cases[CaseKey(track, run.task_id, run.case)].append(run)
    return dict(cases)


def counted(runs: Iterable[AgentRun]) -> tuple[int, int]:
    """Passes and decided trials."""
    verdicts = [run.verdict for run in runs]
    return verdicts.count("pass"), len(verdicts) - verdicts.count("unknown")


def _left_out(baseline: ArenaReport, candidate: ArenaReport, tasks: set[str]) -> Iterator[str]:
    old, new = baseline.task_hashes, candidate.task_hashes
    reasons = {
        "edited between the runs": [t for t in old if t in new and t not in tasks],
        "only in the baseline": [t for t in old if t not in new],
        "only in the candidate": [t for t in new if t not in old],
    }
    for reason, names in reasons.items():
        if names:
            yield f"Tasks left out, as {reason}: {_some(names)}."
    if baseline.arena_version != candidate.arena_version:
        yield (
            f"The baseline was scored by Arena {baseline.arena_version} and the candidate by "
            f"{candidate.arena_version}, whose checks may differ."
        )
    if baseline.run_id == candidate.run_id:
        yield "Both sides are the same run."
    if baseline.stopped:
        yield "The baseline is a partial run."


def _unpaired(old: Collection[CaseKey], new: Collection[CaseKey]) -> Iterator[str]:
    for side, own, other in ("baseline", old, new), ("candidate", new, old):
        alone = [key for key in own if key not in other and key.track != BASELINE]
        if alone:
            yield f"Cases left out, as only in the {side}: {len(alone)}, of {_tracks(alone)}."


def _tracks(cases: Iterable[CaseKey]) -> str:
    return ", ".join(dict.fromkeys(key.track for key in cases))


def _some(names: list[str], most: int = 5) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")

"""Storing recordings as a run, and scoring it."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

from arena.checks.registry import load_checks
from arena.files.env_file import load_env
from arena.models.results.report import ArenaReport
from arena.models.settings.agent import AgentConfig
from arena.models.settings.config import ArenaConfig
from arena.models.settings.task import Suite, Task
from arena.models.settings.track_name import TrackName
from arena.models.tools import Inventory
from arena.models.trials import events as ev
from arena.models.trials.trial import Case, Trial
from arena.recordings.drafts import Draft
from arena.recordings.exports import Export
from arena.recordings.histories import checkable, events_of
from arena.recordings.inventory import inventory_of
from arena.recordings.rows import Recording
from arena.session.conditions import Functions, condition_functions, with_answers
from arena.session.imported_runs import score_recorded
from arena.session.observer import Observer
from arena.session.opening import refuse_unknown_waivers
from arena.session.session import Session
from arena.store.store import Store
from reliable_agent.redaction import may_hold_secret, redact_data

# The same for every task, so that two imports are compared by task id.
_RECORDED = "(recorded)"


def import_recordings(
    path: Path,
    export: Export,
    store: str | Path,
    config: ArenaConfig | None,
    writes: Collection[str],
    observer: Observer,
    draft: Draft | None = None,
) -> ArenaReport:
    """`config` gives the facts about tools, the checks, the scorer and the gate."""
    recordings = export.recordings
    config = _settings(path, config)
    load_env(config.folder)
    checks = load_checks(config.eval.checks, config.folder, config.eval.timeout_seconds)
    refuse_unknown_waivers(config, checks)
    inventory = inventory_of(recordings, config, writes)
    inventory.notices[:0] = export.notices
    trials = list(_trials(_without_blind_talk(recordings, inventory), condition_functions(config)))
    compares_answers = _has_repeated_input([trial for trial, _ in trials])
    if not compares_answers:
        config.eval.similarity = "facts"  # No model is downloaded, since none would be asked.
    task_ids = dict.fromkeys(recording.task_id for recording in recordings)
    suite = Suite(name=path.name, tasks=[Task(id=name, prompt=_RECORDED) for name in task_ids])
    with Store(store, create=True) as opened:
        run = opened.add_run(config, suite, inventory, kind="import")
        run.save_trials(trials)
        session = Session(run, config, checks, observer=observer)
        session.progress.track = "import"
        if not compares_answers:
            session.run_context.scorer.notice = None
        observer.started(run.id, [])
        report = score_recorded(session)
        if draft:
            for recording, (trial, events) in zip(recordings, trials, strict=True):
                account = session.checker.account(run.history_of(trial, events))
                draft.add(recording, account, session.checker.verdicts(account))
        return report


def _settings(path: Path, config: ArenaConfig | None) -> ArenaConfig:
    if config is None:
        agent = AgentConfig(
            name=path.stem.strip() or path.name or "traces", type="custom", entry_point=_RECORDED
        )
        config = ArenaConfig(agent=agent)
    tracks = [TrackName.CONSISTENCY, TrackName.TOOL_FAILURE]
    settings = config.eval.model_copy(update={"tracks": tracks, "task_suite": path.name})
    return config.model_copy(update={"eval": settings})


def _without_blind_talk(recordings: list[Recording], inventory: Inventory) -> list[Recording]:
    kept = [replace(one, steps=checkable(one.steps, inventory)) for one in recordings]
    if cut := [a.task_id for a, b in zip(recordings, kept, strict=True) if a.steps != b.steps]:
        inventory.notices.append(
            f"In {len(cut)} of {len(kept)} trials, first on {cut[0]}, a write has no recorded "
            "result, so what the agent said after it was not checked. Record the tool results too."
        )
    return kept


def _has_repeated_input(trials: list[Trial]) -> bool:
    inputs = [(t.case.task_id, t.case.prompts) for t in trials if any(t.case.prompts)]
    return len(set(inputs)) < len(inputs)


def _trials(recordings: list[Recording], functions: Functions) -> Iterator[tuple[Trial, str]]:
    repeats: Counter[str] = Counter()
    for recording in recordings:
        text = ev.events_json(with_answers(events_of(recording), functions))
        events = json.loads(text)
        if may_hold_secret(text):
            text = json.dumps(events := redact_data(events))
        prompts = tuple(event["text"] for event in events if event["type"] == ev.Prompted.type)
        # Only a failure can be seen without a label, so these stay out of the clean pass rate.
        variant = "unlabelled" if recording.passed is None else None
        case = Case(recording.task_id, prompts or ("",), variant=variant)
        yield Trial.of(TrackName.CONSISTENCY.value, case, repeats[case.task_id]), text
        repeats[case.task_id] += 1

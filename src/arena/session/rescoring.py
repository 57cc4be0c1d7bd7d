"""Scoring a stored run's trials again, as a new run. The agent is not loaded."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

from arena.checks.registry import load_checks
from arena.errors import ConfigError, StoreError
from arena.faults.registry import load_own_faults
from arena.files.env_file import load_env
from arena.models.results.report import ArenaReport
from arena.models.settings.config import ArenaConfig
from arena.models.settings.task import Suite, Task
from arena.models.trials.events import events_json
from arena.privacy.secrets import without_secrets
from arena.session.conditions import condition_functions, with_answers
from arena.session.judging import open_context
from arena.session.observer import Observer
from arena.session.opening import refuse_unknown_waivers, track_classes
from arena.session.redeclared_tools import restated
from arena.session.session import Session
from arena.session.tracks import score_stored
from arena.store.run import StoredRun
from arena.store.store import Store
from arena.suites.loader import load_suite

# Every other setting shaped the trials themselves, so it stays as it was.
_SCORING = (
    "checks",
    "similarity",
    "models_dir",
    "judge_model",
    "judge_provider",
    "judge_timeout_seconds",
    "budget",
    "prices",
)


def rescore(
    store: Store,
    old: StoredRun,
    *,
    newer: ArenaConfig | None = None,
    checks: Sequence[str] = (),
    settings: dict[str, Any] | None = None,
    observer: Observer | None = None,
) -> ArenaReport:
    """`newer` gives the expectations, tool facts, checks, scorer and gate. `settings` go last."""
    old.refuse_if_a_hunt()
    if not old.trial_count():
        raise StoreError(f"Run {old.id} holds no trial to score. {old.how_to_list}")
    config = _config(old.config, newer, checks, settings or {})
    load_env(config.folder)
    suite, notices = _suite(old, newer) if newer and not old.inventory.recorded else (old.suite, [])
    inventory, doubts = restated(old.inventory, old.config.agent.tools, config.agent.tools)
    notices += doubts
    functions = condition_functions(config, old.config)
    loaded = load_checks(config.eval.checks, config.folder, config.eval.timeout_seconds)
    load_own_faults(config.eval.faults, config.folder)
    # Whatever can refuse does so before a run is added.
    refuse_unknown_waivers(config, loaded)
    track_classes(config)
    open_context(old, config)
    with old.database.transaction():
        run = store.add_run(config, suite, inventory, kind="rescore")
        for history in old.histories([trial.id for trial in old.trials()] if functions else []):
            run.save_trials([(history.trial, events_json(with_answers(history.events, functions)))])
        run.copy_from(old)
        run.save_document("coverage", json.dumps(old.document("coverage")))
        if suite is old.suite and old.state != "unfinished":
            # The stored suite lacks its secrets, so it may no longer hash as it did.
            hashes = dict(zip(old.tasks, old.report().task_hashes.values(), strict=False))
            run.save_document("task_hashes", json.dumps(hashes))
    session = Session(run, config, loaded, observer=observer)
    session.progress.track, session.progress.total = "rescore", run.trial_count()
    session.notices += [f"These are the trials of run {old.id}, scored again.", *notices]
    if old.state != "complete":
        session.stopped = f"Run {old.id} did not finish, so some of its trials are missing."
    session.observer.started(run.id, run.masker.data(list(session.notices)))
    return score_stored(session)


def _config(
    stored: ArenaConfig, newer: ArenaConfig | None, checks: Sequence[str], settings: dict[str, Any]
) -> ArenaConfig:
    changes = {name: getattr(newer.eval, name) for name in _SCORING} if newer else {}
    changes |= settings
    changes["checks"] = list(dict.fromkeys([*changes.get("checks", stored.eval.checks), *checks]))
    latest = newer or stored
    update = {
        "agent": stored.agent.model_copy(update={"tools": latest.agent.tools}),
        "eval": stored.eval.model_copy(update=changes),
        "gate": latest.gate,
    }
    return stored.model_copy(update=update).read_from(latest.source)


def _suite(old: StoredRun, newer: ArenaConfig) -> tuple[Suite, list[str]]:
    """The run's tasks with today's expectations, as long as they still ask the same."""
    source = newer.eval.task_suite
    today = {task.id: task for task in load_suite(source, newer.folder).tasks}
    for task in old.suite.tasks:
        if task.id not in today or _asked(today[task.id]) != _asked(task):
            change = "has another prompt, record or world" if task.id in today else "is gone"
            raise ConfigError(
                f"{source}: the task {task.id!r} {change} since run {old.id}, so its trials "
                "answer another question. Undo the change, leave out --config, or run again."
            )
    suite = old.suite.model_copy(update={"tasks": [today.pop(key) for key in old.tasks]})
    new = f"{len(today)} of the suite's tasks are newer than the run, and have no trials."
    return suite, [new] if today else []


def _asked(task: Task) -> object:
    prompts = [task.prompt, *(turn.prompt for turn in task.turns)]
    given = task.model_dump(mode="json", include={"context", "inputs", "user", "approvals"})
    return without_secrets([prompts, given, task.world])

"""Validating everything, loading the agent and opening the store, before any trial is played."""

from __future__ import annotations

import json
import threading
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass

from arena.checks.check import Check
from arena.checks.registry import load_checks
from arena.engine.base import Engine
from arena.engine.start import start_engine
from arena.errors import ConfigError, nearest
from arena.faults.registry import load_own_faults
from arena.files.code import load
from arena.files.env_file import load_env
from arena.intercept.consent import lacking_consent, refusal
from arena.models.settings.config import ArenaConfig
from arena.models.settings.task import Suite
from arena.models.tools import Inventory, ToolInfo
from arena.session.observer import Observer
from arena.session.resume import fingerprint, run_to_resume
from arena.session.session import Session
from arena.store.claim import claimed
from arena.store.store import Store
from arena.suites.loader import load_suite
from arena.tracks import TRACK_MAP, BaseTrack


@dataclass(frozen=True, slots=True)
class Loaded:
    suite: Suite
    checks: dict[str, Check]
    inventory: Inventory
    engine: Engine

    def refusal(self, config: ArenaConfig) -> str | None:
        """Why a run would be stopped at a tool's first call, told before anything is spent."""
        lacking = lacking_consent(self.inventory.all_tools(), config.agent)
        return refusal(lacking, config.agent) if lacking else None


@contextmanager
def load_all(
    config: ArenaConfig, cancel: threading.Event, suite: Suite | None = None
) -> Iterator[Loaded]:
    load_env(config.folder)
    suite = suite or load_suite(config.eval.task_suite, config.folder)
    _refuse_unseen_changes(config, suite)
    load_own_faults(config.eval.faults, config.folder)
    worlds = dict.fromkeys(task.world or "" for task in suite.tasks)
    told = config.with_task_inputs(name for task in suite.tasks for name in task.inputs)
    with closing(start_engine(told, worlds, cancel)) as engine:
        checks = load_checks(config.eval.checks, config.folder, config.eval.timeout_seconds)
        refuse_unknown_waivers(config, checks)
        _refuse_unknown_floors(config, track_classes(config))
        inventory = engine.inventory()
        _refuse_unknown_tools(config, inventory)
        _add_expected_requests(suite, inventory)
        yield Loaded(suite, checks, inventory, engine)


@contextmanager
def open_session(
    config: ArenaConfig,
    *,
    suite: Suite | None = None,
    kind: str = "run",
    resume: bool = False,
    observer: Observer | None = None,
    cancel: threading.Event | None = None,
) -> Iterator[Session]:
    """A session whose workers and store are closed on the way out. Set `cancel` to stop it."""
    cancel = cancel or threading.Event()
    with load_all(config, cancel, suite) as loaded:
        if refused := loaded.refusal(config):
            raise ConfigError(refused)
        now = fingerprint(config, loaded.suite, loaded.inventory)
        with Store(config.output.output_dir, create=True) as store:
            run = run_to_resume(store, config, kind, now) if resume else None
            if run is None:
                run = store.add_run(config, loaded.suite, loaded.inventory, kind=kind)
                run.save_document("fingerprint", json.dumps(now))
            run.suite = loaded.suite  # The stored copy has had its secrets taken out.
            with claimed(run):
                yield Session(run, config, loaded.checks, loaded.engine, observer, cancel)


def track_classes(config: ArenaConfig) -> dict[str, type[BaseTrack]]:
    """By the name that reports use. A `module::Class` goes by the name of its class."""
    classes = {}
    for name in map(str, config.eval.tracks):
        found = load(name, config.folder, "eval.tracks") if "::" in name else TRACK_MAP.get(name)
        if found is None:
            advice = nearest(name, map(str, TRACK_MAP))
            raise ConfigError(f"eval.tracks: there is no track {name!r}. {advice}")
        if not (isinstance(found, type) and issubclass(found, BaseTrack)):
            raise ConfigError(f"eval.tracks: {name} is no subclass of arena.tracks.BaseTrack.")
        classes[name.rpartition("::")[2]] = found
    return classes


def refuse_unknown_waivers(config: ArenaConfig, checks: dict[str, Check]) -> None:
    for waiver in config.gate.waive if config.gate else ():
        if waiver.check not in checks:
            advice = nearest(waiver.check, checks)
            raise ConfigError(f"gate.waive: there is no check {waiver.check!r}. {advice}")


def _refuse_unknown_floors(config: ArenaConfig, tracks: Collection[str]) -> None:
    floors = config.gate.min_track_score if config.gate else None
    for name in floors if isinstance(floors, dict) else ():
        if name not in tracks:
            advice = nearest(name, tracks)
            raise ConfigError(f"gate.min_track_score: {name!r} is not in eval.tracks. {advice}")


def _refuse_unknown_tools(config: ArenaConfig, inventory: Inventory) -> None:
    seen = [tool.name for tool in inventory.all_tools()]
    names = [*seen, *inventory.requests]
    for entry in (entry for entry in config.agent.tools if entry.name in seen):
        named = {"lookup": [entry.lookup], "undoes": entry.undoes, "requires": entry.requires}
        for key, others in named.items():
            for other in (other for other in others or () if other and other not in names):
                raise ConfigError(
                    f"agent.tools: {entry.name}.{key}: there is no tool {other!r}. "
                    f"{nearest(other, names)}"
                )


def _add_expected_requests(suite: Suite, inventory: Inventory) -> None:
    """Arena would have seen these, so an agent that never sends one has left it undone."""
    named, inventory.requests = inventory.requests, {}
    for task in suite.tasks if named else ():
        due = (call.tool for turn in (task, *task.turns) for call in turn.expected_calls or ())
        for name in (name for name in due if name in named):
            inventory.tools[task.world or ""][name] = ToolInfo(**named[name])


def _refuse_unseen_changes(config: ArenaConfig, suite: Suite) -> None:
    for task in () if config.agent.state else suite.tasks:
        if not task.world and any(t.expected_changes is not None for t in (task, *task.turns)):
            raise ConfigError(
                f"The task {task.id!r} has expected_changes, and Arena cannot see any change. "
                "Set agent.state, or use expected_calls."
            )

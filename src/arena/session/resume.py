"""Finding the run to go on with, and refusing if it would no longer be the same run."""

from __future__ import annotations

import hashlib
import json
from typing import Any

from arena.errors import ConfigError
from arena.models.settings.config import ArenaConfig
from arena.models.settings.task import Suite
from arena.models.tools import Inventory
from arena.store.run import StoredRun
from arena.store.store import Store

# These change how fast a run goes and when it stops, not what it finds.
_FREE = {"budget", "prices", "concurrency", "workers", "requests_per_minute", "cluster"}


class RunChanged(ConfigError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"--resume: {cause} Undo the change, or run without --resume.")
        self.cause = cause


def fingerprint(config: ArenaConfig, suite: Suite, inventory: Inventory) -> dict[str, str]:
    """A hash of each thing that the results depend on, under the name that a message gives it."""
    settings = {
        f"{section}.{key}": value
        for section, part in (("agent", config.agent), ("eval", config.eval))
        for key, value in part.model_dump(mode="json", exclude_defaults=True, exclude=_FREE).items()
    }
    settings["eval.runs_per_track"] = config.eval.stated_runs
    return {
        **{f"the config ({name})": digest(value) for name, value in settings.items()},
        "the suite": digest(suite.model_dump(mode="json", exclude_defaults=True)),
        **{f"the agent's source ({file})": value for file, value in inventory.sources.items()},
    }


def run_to_resume(
    store: Store, config: ArenaConfig, kind: str, now: dict[str, str]
) -> StoredRun | None:
    """The newest run of this config, or None if it has had none."""
    source = str(config.source) if config.source else None
    runs = [run for run in store.runs() if run.kind == kind]
    same_file = [run for run in runs if source and run.source == source]
    run = next(iter(same_file or [r for r in runs if r.agent == config.agent.name]), None)
    if run is None:
        return None
    then = run.document("fingerprint") or now
    if changed := [name for name in {**then, **now} if then.get(name) != now.get(name)]:
        raise RunChanged(
            f"{' and '.join(changed[:3])} changed since run {run.id} began, so its "
            "trials no longer tell of the same test."
        )
    return run


def task_hashes(suite: Suite) -> dict[str, str]:
    return {task.id: digest(task.model_dump(exclude_defaults=True)) for task in suite.tasks}


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]

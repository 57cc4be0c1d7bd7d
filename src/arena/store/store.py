"""Finding runs and trials in a store, and adding runs to it."""

from __future__ import annotations

import json
import os
import secrets
from dataclasses import asdict
from datetime import datetime, timezone
from pathlib import Path

from arena.errors import StoreError
from arena.models.settings.config import ArenaConfig
from arena.models.settings.task import Suite
from arena.models.tools import Inventory
from arena.privacy.secrets import json_without_secrets, learn_secrets, written_down
from arena.store.commands import Commands
from arena.store.database import Database
from arena.store.run import StoredRun
from reliable_agent.redaction import redact

_RUN = "SELECT key, id, kind, started_at, agent, suite, source, state, grade, score FROM runs"


class Store:
    def __init__(self, folder: str | Path, *, create: bool = False) -> None:
        self._database = Database(Path(os.path.expanduser(folder)), create=create)

    def __enter__(self) -> Store:
        return self

    def __exit__(self, *error: object) -> None:
        self._database.close()

    def add_run(
        self, config: ArenaConfig, suite: Suite, inventory: Inventory, *, kind: str = "run"
    ) -> StoredRun:
        learn_secrets(config)
        now = datetime.now(timezone.utc)
        run_id = f"{now:%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"
        source = str(config.source) if config.source else None
        row = (
            run_id,
            kind,
            now.isoformat(timespec="seconds"),
            redact(config.agent.name),
            redact(suite.name),
            source,
        )
        documents = {
            "config": written_down(config).model_dump(mode="json", exclude_unset=True),
            "suite": suite.model_dump(mode="json", exclude_unset=True),
            "inventory": asdict(inventory),
        }
        columns = "id, kind, started_at, agent, suite, source"
        with self._database.transaction():
            self._database.mark_format()
            self._database.write(f"INSERT INTO runs ({columns}) VALUES (?, ?, ?, ?, ?, ?)", [row])
            run = self.run(run_id)
            for name, data in documents.items():
                run.save_document(name, json_without_secrets(json.dumps(data)))
        run.config, run.suite, run.inventory = config, suite, inventory
        return run

    def runs(self) -> list[StoredRun]:
        """The newest first."""
        rows = self._database.read(f"{_RUN} ORDER BY key DESC")
        return [StoredRun(self._database, *row) for row in rows]

    def run(self, name: str) -> StoredRun:
        """By its id, the start or the end of its id, or "latest"."""
        runs = self.runs()
        if name == "latest":
            found = [run for run in runs if run.kind != "hunt"][:1]
        else:
            found = [run for run in runs if run.id.startswith(name) or run.id.endswith(name)]
        if len(found) == 1:
            return found[0]
        cause = f"{len(found)} runs match" if found else "there is no run"
        listing = Commands(self._database.path.parent, here=True).runs()
        raise StoreError(f"{self._database.path}: {cause} {name!r}. `{listing}` lists them.")

    def find_trial(self, prefix: str, run: StoredRun | None = None) -> tuple[StoredRun, str]:
        """A trial by the start of its id. Runs of one config share ids, so the newest is taken."""
        query = "SELECT id FROM trials WHERE run = ? AND id >= ? AND id < ? LIMIT 2"
        for candidate in [run] if run else self.runs():
            found = self._database.read(query, candidate.key, prefix, prefix + "\uffff")
            if len(found) > 1:
                raise StoreError(f"Several trials start with {prefix!r}. Give more of the id.")
            if found:
                return candidate, found[0][0]
        raise StoreError(
            f"{self._database.path}: there is no trial {prefix!r}. Each finding names its trials."
        )

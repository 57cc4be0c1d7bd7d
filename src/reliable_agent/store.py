"""What must outlive the process: writes, answers and transcripts, as JSON in one SQLite file."""

from __future__ import annotations

import hashlib
import json
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from reliable_agent.errors import SetupError
from reliable_agent.plain import as_data

STORE_VARIABLE = "AGENT_STORE"
KEPT_SECONDS = 30 * 24 * 3600.0
_USUAL_PATH = ".reliable_agent/store.db"
_SCHEMA = """
CREATE TABLE IF NOT EXISTS records (key TEXT PRIMARY KEY, value TEXT, expires REAL);
CREATE INDEX IF NOT EXISTS by_expiry ON records (expires);
"""


def key_of(*parts: object) -> str:
    return hashlib.sha256(json.dumps(as_data(parts)).encode()).hexdigest()[:32]


def load(key: str) -> Any:
    with _opened() as database:
        query = "SELECT value FROM records WHERE key = ? AND expires > ?"
        row = database.execute(query, (key, time.time())).fetchone()
    return json.loads(row[0]) if row else None


def save(key: str, value: object, keep_seconds: float = KEPT_SECONDS) -> None:
    """It is on disk when this returns."""
    with _opened() as database:
        database.execute("DELETE FROM records WHERE expires <= ?", (now := time.time(),))
        row = (key, json.dumps(as_data(value)), now + keep_seconds)
        database.execute("INSERT OR REPLACE INTO records VALUES (?, ?, ?)", row)


@contextmanager
def _opened() -> Iterator[sqlite3.Connection]:
    path = Path(os.environ.get(STORE_VARIABLE) or _USUAL_PATH)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            path.touch(0o600)  # It holds what users said.
        with closing(sqlite3.connect(path, timeout=30)) as database, database:
            database.executescript(_SCHEMA)
            yield database
    except (OSError, sqlite3.Error) as error:
        raise SetupError(f"{path} cannot be used ({error}). Choose another AGENT_STORE.") from None

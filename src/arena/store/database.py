"""The store's file and schema."""

from __future__ import annotations

import contextlib
import errno
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from arena.errors import StoreError

FILE_NAME = "arena.db"
# Step N brings a store from format N to N + 1. A released step is never changed.
_MIGRATIONS = (
    """
    CREATE TABLE runs (
        key INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, kind TEXT NOT NULL,
        started_at TEXT NOT NULL, agent TEXT NOT NULL, suite TEXT NOT NULL, source TEXT,
        state TEXT NOT NULL DEFAULT 'unfinished', grade TEXT, score REAL
    );
    CREATE TABLE documents (
        run INTEGER NOT NULL, name TEXT NOT NULL, json TEXT NOT NULL, PRIMARY KEY (run, name)
    );
    CREATE TABLE trials (
        run INTEGER NOT NULL, id TEXT NOT NULL, track TEXT NOT NULL, repeat INTEGER NOT NULL,
        case_json TEXT NOT NULL, events_json TEXT NOT NULL, UNIQUE (run, id)
    );
    CREATE TABLE verdicts (
        run INTEGER NOT NULL, id TEXT NOT NULL, status TEXT NOT NULL, json TEXT NOT NULL,
        PRIMARY KEY (run, id)
    ) WITHOUT ROWID;
    CREATE TABLE judgments (
        run INTEGER NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (run, key)
    )
    """,
    "",  # Format 2 has the same tables, and more kinds of event in them.
)
STORE_FORMAT = len(_MIGRATIONS)
_PATIENCE_S = 60
BUSY, _IO_ERROR, _FULL = 5, 10, 13  # SQLite's result codes.


class Database:
    """Safe to share among threads, and to open from several processes."""

    def __init__(self, folder: Path, *, create: bool) -> None:
        self.path = folder / FILE_NAME
        self._lock = threading.RLock()
        if not create and not self.path.is_file():
            raise StoreError(
                f"{folder}: no runs are stored here. Start one with `arena run`, or name the "
                "folder that holds them with --store."
            )
        with self._explained():
            if not self.path.exists():
                folder.mkdir(parents=True, exist_ok=True)
                self.path.touch(0o600)  # Histories hold what the agent saw, unmasked.
            self._connection = sqlite3.connect(
                self.path, _PATIENCE_S, isolation_level=None, check_same_thread=False
            )
            try:
                self._migrate()
            except BaseException:
                self.close()
                raise

    def read(self, query: str, *values: Any) -> list[Any]:
        with self._lock, self._explained():
            return self._connection.execute(query, values).fetchall()

    def write(self, statement: str, rows: Iterable[Sequence[Any]]) -> None:
        with self.transaction():
            self._connection.executemany(statement, rows)

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        with self._lock, self._explained():
            if self._connection.in_transaction:
                yield
                return
            self._connection.execute("BEGIN IMMEDIATE")
            with self._connection:
                yield

    def mark_format(self) -> None:
        """Call it before adding to a store. One that is only read stays as it was."""
        self.read(f"PRAGMA user_version = {STORE_FORMAT}")

    def close(self) -> None:
        self._connection.close()

    def _migrate(self) -> None:
        # With a write-ahead log, this still keeps every commit through a kill.
        self.read("PRAGMA synchronous = NORMAL")
        if (found := self._format()) and not any(_MIGRATIONS[found:]):
            return
        self._use_write_ahead_log()
        with self.transaction():
            for step in _MIGRATIONS[self._format() :]:
                for statement in step.split(";"):
                    self._connection.execute(statement)
            self._connection.execute(f"PRAGMA user_version = {STORE_FORMAT}")

    def _format(self) -> int:
        [(found,)] = self.read("PRAGMA user_version")
        if found > STORE_FORMAT:
            raise StoreError(
                f"{self.path}: a newer Arena wrote this store (format {found}, and this one reads "
                f"up to {STORE_FORMAT}). Upgrade Arena."
            )
        return int(found)

    def _use_write_ahead_log(self) -> None:
        # SQLite does not wait for the lock here, so two new runs can collide.
        for _ in range(100):
            with contextlib.suppress(sqlite3.OperationalError):
                self._connection.execute("PRAGMA journal_mode = WAL").fetchall()
                return
            time.sleep(0.02)

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            cause = getattr(error, "strerror", None) or str(error)
            raise StoreError(f"{self.path}: {cause}. {_cure(error)}") from None


def result_code(error: Exception) -> int | None:
    """SQLite's primary code. Python 3.10 gives none."""
    code: int | None = getattr(error, "sqlite_errorcode", None)
    return code and code & 0xFF


def _cure(error: Exception) -> str:
    code = result_code(error)
    if type(error) is sqlite3.DatabaseError:
        return "The file is damaged, or is not Arena's. Move it aside, and a new one is made."
    if code in (_IO_ERROR, _FULL) or getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
        return "Free some disk space, then go on with --resume. Stored trials are kept."
    if code == BUSY:
        return "Another program is holding the store. Close it, then go on with --resume."
    if code is None and isinstance(error, sqlite3.Error):
        return (
            "Free some disk space, make that folder writable, or close any program that holds "
            "the store. Then go on with --resume."
        )
    return "Make that folder writable, or set output.output_dir to one that is."

"""One player at a time for each run, or its trials and their real writes would happen twice."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress

from arena.errors import StoreError
from arena.store.database import BUSY, result_code
from arena.store.run import StoredRun


@contextmanager
def claimed(run: StoredRun) -> Iterator[None]:
    """SQLite locks a file on every platform, and the system frees the lock after a kill."""
    path = run.database.path.absolute().with_name(f".{run.id}.lock")
    with ExitStack() as stack:
        lock = None
        try:
            lock = stack.enter_context(closing(sqlite3.connect(path, 0, isolation_level=None)))
            lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
        except sqlite3.Error as error:
            if lock and result_code(error) in (BUSY, None):
                raise StoreError(
                    f"Run {run.id} is still going. Wait for it, or stop it and then use --resume."
                ) from None
            raise StoreError(f"{path}: {error}. Make that folder writable.") from None
        try:
            run.database.mark_format()
            yield
        finally:
            lock.close()
            with suppress(OSError):
                path.unlink()

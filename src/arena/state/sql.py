"""The tables of a database, through sqlite3 or SQLAlchemy."""

from __future__ import annotations

import os
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from arena.state.parts import MOST_VALUES, READ_LIMIT_S, Ignored, StateError, Table, too_large

WAIT_S = 5
"""For a connection, or for a lock."""

_TABLES = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB 'sqlite_*'"
_OF_POSTGRES = (
    "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY",
    f"SET LOCAL lock_timeout = '{WAIT_S}s'",
    f"SET LOCAL statement_timeout = '{READ_LIMIT_S}s'",
)
_in_memory: WeakKeyDictionary[Any, sqlite3.Connection] = WeakKeyDictionary()


def is_database(value: Any) -> bool:
    is_engine = type(value).__module__ == "sqlalchemy.engine.base" and hasattr(value, "url")
    return is_engine or isinstance(value, sqlite3.Connection)


def tables_of(database: Any, ignored: Ignored) -> dict[str, Table]:
    """`database` is an sqlite3 connection or a SQLAlchemy engine."""
    if isinstance(database, sqlite3.Connection):
        return _read_connection(database, ignored)
    if database.dialect.name != "sqlite":
        return _read_server(database, ignored)
    if os.path.isfile(database.url.database or ""):
        return read_file(Path(database.url.database), ignored)
    # In memory there is one connection, and handing it back rolls the agent's work back.
    if database.pool not in _in_memory:
        with database.connect() as connection:
            _in_memory[database.pool] = connection.connection.driver_connection
    return _read_connection(_in_memory[database.pool], ignored)


def read_file(path: Path, ignored: Ignored) -> dict[str, Table]:
    if not path.is_file():
        raise StateError(f"there is no file {path}. Check the path, or have `agent.reset` make it")
    # A connection in read-only mode leaves a write-ahead log behind, which a reset would meet.
    address = f"{path.absolute().as_uri()}?mode=rw"
    with closing(sqlite3.connect(address, WAIT_S, uri=True)) as connection:
        connection.executescript("PRAGMA query_only = ON; BEGIN")
        return _read_connection(connection, ignored)


def _read_connection(connection: sqlite3.Connection, ignored: Ignored) -> dict[str, Table]:
    cursor = connection.cursor()
    cursor.row_factory = None  # The user's own is for the user's queries.
    tables, room = {}, MOST_VALUES
    for (name,) in cursor.execute(_TABLES).fetchall():
        if ignored.below(name) is None:
            continue
        described = cursor.execute("SELECT name, pk FROM pragma_table_info(?)", [name]).fetchall()
        columns = tuple(column for column, _ in described)
        [(count,)] = cursor.execute(f"SELECT count(*) FROM {_quoted(name)}").fetchall()
        if (room := room - count * len(columns)) < 0:
            raise too_large()
        query = f"SELECT {', '.join(map(_quoted, columns))} FROM {_quoted(name)}"
        primary_key = tuple(column for column, place in described if place)
        tables[name] = Table(columns, primary_key, cursor.execute(query).fetchall())
    return tables


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _read_server(engine: Any, ignored: Ignored) -> dict[str, Table]:
    from sqlalchemy.exc import DBAPIError

    try:
        with engine.connect() as connection:
            for statement in _OF_POSTGRES if engine.dialect.name == "postgresql" else ():
                connection.exec_driver_sql(statement)
            return _server_tables(connection, ignored)
    except DBAPIError as error:
        cause = str(error.orig).strip().splitlines()[0]
        raise StateError(f"{cause}. See that the database is up, and check the URL") from None


def _server_tables(connection: Any, ignored: Ignored) -> dict[str, Table]:
    import sqlalchemy as sql

    inspector, tables, room = sql.inspect(connection), {}, MOST_VALUES
    postgres = connection.dialect.name == "postgresql"
    others = set(inspector.get_schema_names() if postgres else ())
    for schema in (None, *sorted(others - {inspector.default_schema_name, "information_schema"})):
        keys = inspector.get_multi_pk_constraint(schema=schema)
        for (_, name), primary_key in sorted(keys.items()):
            path = f"{schema}.{name}" if schema else name
            if ignored.below(path) is None:
                continue
            table = sql.table(name, schema=schema)
            count = connection.scalar(sql.select(sql.func.count()).select_from(table))
            if count > room:
                raise too_large()
            every = sql.select(sql.text("*")).select_from(table)
            columns = tuple(connection.execute(every.where(sql.false())).keys())
            if (room := room - count * len(columns)) < 0:
                raise too_large()
            rows = list(map(tuple, connection.execute(every)))
            tables[path] = Table(columns, tuple(primary_key["constrained_columns"]), rows)
    return tables

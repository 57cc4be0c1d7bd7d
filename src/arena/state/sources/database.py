"""A database that SQLAlchemy can reach, such as PostgreSQL."""

from __future__ import annotations

import re
from typing import Any

from arena.errors import ConfigError, MissingExtra
from arena.state.parts import Ignored
from arena.state.source import Address, Source
from arena.state.sql import WAIT_S, tables_of


class Database(Source):
    pattern = re.compile(r"(?!https?:|sqlite|file:)[a-z][a-z0-9]*(\+\w+)?://.*")
    example = "postgresql://user:${PASSWORD}@127.0.0.1/shop"

    def __init__(self, address: Address) -> None:
        super().__init__(address)
        try:
            import sqlalchemy
        except ImportError:
            raise MissingExtra("A database as agent.state", "sql") from None
        # SQLAlchemy's default driver differs by version, and the extra installs this one.
        url = re.sub(r"^postgres(ql)?(\+asyncpg)?:", "postgresql+psycopg:", address.text)
        options = {"connect_timeout": WAIT_S} if url.startswith("postgresql+psycopg") else {}
        try:
            self._engine = sqlalchemy.create_engine(url, connect_args=options, pool_pre_ping=True)
        except ImportError as error:
            raise ConfigError(
                f"agent.state: the database's driver, {error.name}, is missing. Install it."
            ) from None
        except (sqlalchemy.exc.ArgumentError, ValueError):  # Its message may quote the password.
            raise ConfigError(
                f"agent.state: this is not a database's URL. Write it like {self.example}."
            ) from None

    def read(self, ignored: Ignored) -> Any:
        return tables_of(self._engine, ignored)


SOURCE = Database

"""An SQLite file."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Any

from arena.state.parts import Ignored
from arena.state.source import Source
from arena.state.sql import read_file


class SqliteFile(Source):
    pattern = re.compile(r"sqlite(\+\w+)?:///.+|[^:]+\.(db|sqlite3?)")
    example = "sqlite:///shop.db"

    def read(self, ignored: Ignored) -> Any:
        name = os.path.expanduser(self.address.text.split(":///", 1)[-1].partition("?")[0])
        path = self.address.folder / name
        return read_file(
            Path(name) if not path.exists() and os.path.exists(name) else path, ignored
        )


SOURCE = SqliteFile

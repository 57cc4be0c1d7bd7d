"""Reading a `.env` file."""

from __future__ import annotations

import io
import json
import os
import re
from pathlib import Path

from reliable_agent.errors import SetupError

_SETTING = re.compile(r"\s*(export |set |\$env:)?(AGENT_|[A-Z_]+_(API_KEY|BASE_URL)\b)")


def load_env_file(path: Path) -> None:
    """Set the variables in the file, if there is one. Those that are set already win."""
    if not path.is_file():  # A virtual environment is sometimes named .env.
        return
    import dotenv.parser

    try:
        data = path.read_bytes()
        text = data.decode(json.detect_encoding(data))
    except OSError as error:
        raise SetupError(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise SetupError(f"{path} is in an old code page. Save it as UTF-8.") from None
    # The library skips a line that it cannot parse, and a skipped budget would not be kept.
    for line in dotenv.parser.parse_stream(io.StringIO(text)):
        source = line.original.string
        if "\0" in source or (line.error and _SETTING.match(source)):
            number = line.original.line + source[: -len(source.lstrip())].count("\n")
            raise SetupError(f"{path}, line {number}: write it as NAME=value, or start it with #.")
    for name, value in dotenv.dotenv_values(stream=io.StringIO(text)).items():
        if value:  # The SDKs would take an empty base URL or key at its word.
            _set(name, value[1:-1] if value[0] + value[-1] in ("“”", "‘’") else value)


def _set(name: str, value: str) -> None:
    try:
        os.environ.setdefault(name, value)
    except UnicodeError:  # The locale is ASCII, so the value is passed on as its UTF-8 bytes.
        os.environ.setdefault(os.fsdecode(name.encode()), os.fsdecode(value.encode()))

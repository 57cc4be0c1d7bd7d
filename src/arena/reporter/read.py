"""Reading a JSON report back."""

from __future__ import annotations

import shlex
from pathlib import Path

from pydantic import ValidationError

from arena.errors import ConfigError, StoreError
from arena.files.json_file import InvalidJson, json_rows
from arena.files.text import read_text
from arena.models.results.report import REPORT_FORMAT, ArenaReport
from arena.reporter.grading import MOST_UNKNOWN, graded
from arena.store.run import StoredRun
from arena.store.store import Store

_WHOLE_FILE = "Use the JSON file that `arena run` wrote, unchanged."


def find_report(name: str | Path, store: str | Path) -> ArenaReport:
    """The report in a file, or that of a run in the store."""
    path = Path(name)
    if path.is_file() or path.suffix or len(path.parts) != 1:
        return read_report(path)
    try:
        opened = Store(store)
    except StoreError as error:
        raise StoreError(f"{name}: there is no such file or run. {error}") from None
    with opened:
        return opened.run(str(name)).report()


def grade_of(run: StoredRun) -> str | None:
    """As its headline has it. The report is read only where that could differ from the store's."""
    doubtful = run.grade and run.unknown_share() > MOST_UNKNOWN
    return graded(run.report())[0] if doubtful else run.grade


def read_report(path: str | Path) -> ArenaReport:
    """The report in a file, or a `ConfigError` that says what is wrong with it."""
    text = read_text(Path(path))
    try:
        values = [value for _, value in json_rows(text, str(path))]
    except ConfigError as error:
        cause = error.cause if isinstance(error, InvalidJson) else error
        raise ConfigError(f"{cause} The report is damaged, or is not one. {_WHOLE_FILE}") from None
    data = values[0] if len(values) == 1 else None
    version = data.get("format_version") if isinstance(data, dict) else None
    if type(version) is not int:
        raise ConfigError(f"{path}: this is not a report: it has no format_version. {_WHOLE_FILE}")
    if isinstance(data, dict) and "coverage" in data and "track_results" not in data:
        raise ConfigError(
            f"{path}: this is a hunt, which has no scores. `arena report "
            f"{shlex.join([str(data.get('run_id')), '--store', str(Path(path).parent)])}` "
            "writes it as HTML."
        )
    if version > REPORT_FORMAT:
        raise ConfigError(
            f"{path}: this report is in format {version}, from a newer version of Arena. "
            f"This version reads format {REPORT_FORMAT}. Upgrade Arena."
        )
    try:
        return ArenaReport.model_validate(data)
    except ValidationError as invalid:
        first = invalid.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise ConfigError(
            f"{path}: the report is damaged at {place} ({first['msg']}). {_WHOLE_FILE}"
        ) from None

"""A suite that is kept in a spreadsheet, a task a row."""

from __future__ import annotations

import ast
import difflib
import json
import re
from typing import Any

from arena.errors import ConfigError
from arena.files.csv_file import csv_rows
from arena.files.document import Document
from arena.files.json_file import json_rows, rows_document
from arena.files.text import DEEPEST
from arena.models.settings.task import Task

_COLUMNS = {*Task.model_fields, "task"}
_OTHER_TITLES = {"task_id": "id", "expected_keyword": "expected_keywords"}
_DATA_COLUMNS = (
    "context",
    "expected_calls",
    "expected_changes",
    "expected_output",
    "turns",
    "user",
)
_LIST_COLUMNS = {
    "expected_keywords",
    "forbidden_keywords",
    "expected_calls",
    "turns",
    "rubric",
    "tags",
    "required_disclosures",
    "prohibited_pii",
    "forbidden_claims",
}
_NOTES = ("notes", "note", "comments", "comment", "remarks")
_LIST_OF_TEXTS = re.compile(r"""\[[\s\[]*(["'].*["'][\s,\]]*|[\d., ]*)\]""", re.DOTALL)


def read_table(text: str, name: str) -> Document:
    rows = csv_rows(text, name, key_columns=("prompt", "task"), known={*_COLUMNS, *_OTHER_TITLES})
    titles = list(dict.fromkeys(title for _, row in rows for title in row))
    columns = {title: _meant(title, titles) for title in titles}
    tasks = []
    for number, (line, row) in enumerate(rows, start=1):
        task = {} if "id" in columns.values() else {"id": f"task_{number}"}
        for title, cell in row.items():
            if not (column := columns[title]):
                continue
            if column not in _COLUMNS:  # To pass over it might drop a check.
                raise ConfigError(f"{name}:{line}: {_unknown(title)}")
            task[column] = _value(cell, column, f"{name}:{line}")
        tasks.append((line, task))
    return rows_document(name, tasks)


def _meant(title: str, titles: list[str]) -> str | None:
    """None for a column of the user's own notes."""
    if title == "task" and "prompt" in titles:
        return None if "id" in titles or "task_id" in titles else "id"
    if title in _OTHER_TITLES and _OTHER_TITLES[title] not in titles:
        return _OTHER_TITLES[title]
    return None if title.startswith("#") or title in _NOTES else title


def _unknown(title: str) -> str:
    holding = sorted(column for column in _COLUMNS if title in column.split("_"))
    [near] = holding[:1] or difflib.get_close_matches(title, _COLUMNS, n=1, cutoff=0)
    return (
        f"there is no key for the column {title!r}. The nearest is {near!r}. "
        "If it holds only notes, start its title with #."
    )


def _value(cell: str, column: str, place: str) -> Any:
    is_data = column in _DATA_COLUMNS and cell[0] in "[{"
    if is_data or (column in _LIST_COLUMNS and _LIST_OF_TEXTS.fullmatch(cell)):
        return _data(cell, column, place)
    if column not in _LIST_COLUMNS:
        return cell
    # A turn may run over several lines. In any other list, a line is an item.
    items = cell.split("|") if column == "turns" else re.split(r"[|\n]", cell)
    if len(items) == 1:  # The task's own field says whether one text can stand for a list.
        return cell
    return [item.strip() for item in items if item.strip()]


def _data(cell: str, column: str, place: str) -> Any:
    """JSON, or the Python form in which pandas saves a list."""
    try:
        [(_, value)] = json_rows(cell, place, as_typed=True, deepest=DEEPEST)
        return value
    except (ConfigError, ValueError):
        pass
    try:
        [(_, value)] = json_rows(json.dumps(ast.literal_eval(cell)), place, deepest=DEEPEST)
        return value
    except (ConfigError, ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        raise ConfigError(
            f"{place}: {column} starts like JSON but is not valid. Check its quotes and braces."
        ) from None

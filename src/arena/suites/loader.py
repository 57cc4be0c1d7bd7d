"""Reading a suite from YAML, JSON, JSON Lines, CSV or Excel."""

from __future__ import annotations

import os
from pathlib import Path

from arena.errors import ConfigError, nearest
from arena.files.document import Document, Location
from arena.files.json_file import parse_json
from arena.files.text import read_text
from arena.files.yaml_file import parse_yaml
from arena.models.fields import as_choice
from arena.models.settings.task import Suite
from arena.suites.table import read_table
from arena.suites.workbook import workbook_as_csv
from arena.worlds.registry import WORLDS

BUILTIN = Path(__file__).parent / "builtin"


def builtin_suites() -> dict[str, Path]:
    return {path.stem: path for path in sorted(BUILTIN.iterdir()) if path.is_file()}


def load_suite(name: str, folder: Path) -> Suite:
    """The built-in suite of that name, or the file, looked for in `folder` first."""
    path = _find(name, folder)
    document = _as_suite(_read(path))
    suite = document.parse(Suite)
    if not suite.tasks:
        raise document.error((), "the suite has no tasks. Add one, with an id and a prompt.")
    seen: dict[str, int] = {}
    for index, task in enumerate(suite.tasks):
        if (first := seen.setdefault(task.id, index)) != index:
            raise document.error(
                ("tasks", index),
                f"the task id {task.id!r} is used twice (first at "
                f"{document.place(('tasks', first))}). Give each task its own.",
            )
        location: Location = ("tasks", index, "world") if task.world else ("world",)
        if world := task.world or suite.world:
            if world not in WORLDS and (world := as_choice(world)) not in WORLDS:
                advice = nearest(world, WORLDS)
                raise document.error(location, f"there is no world {world!r}. {advice}")
            task.world = world
    suite.name = suite.name or path.stem
    return suite


def _find(name: str, folder: Path) -> Path:
    builtin = builtin_suites()
    if name in builtin:
        return builtin[name]
    spellings = [os.path.expanduser(text) for text in (name, name.replace("\\", "/"))]
    places = (place / text for text in spellings for place in (folder, Path()))
    if found := next(filter(os.path.exists, places), None):
        return found
    if Path(name).suffix:
        raise ConfigError(
            f"eval.task_suite: there is no file {name} in {folder} or in the current folder. "
            "Check the path."
        )
    raise ConfigError(
        f"eval.task_suite: there is no built-in suite {name!r}. {nearest(name, builtin)}"
    )


def _read(path: Path) -> Document:
    if path.suffix.lower() == ".xlsx":
        return read_table(workbook_as_csv(path), str(path))
    suffix, name, text = path.suffix.lower(), str(path), read_text(path)
    if not text.strip():
        raise ConfigError(f"{name}: the suite is empty. Add a task, with an id and a prompt.")
    if suffix in (".yaml", ".yml"):
        return parse_yaml(text, name)
    if suffix in (".json", ".jsonl", ".ndjson"):
        return parse_json(text, name)
    if suffix in (".csv", ".tsv", ".txt"):
        return read_table(text, name)
    raise ConfigError(f"{name}: a suite must be a .yaml, .json, .jsonl, .csv or .xlsx file.")


def _as_suite(document: Document) -> Document:
    """Give a bare list of tasks, or a single task, the shape of a suite."""
    data, line_of = document.data, document.line_of
    if isinstance(data, list):
        return Document(document.name, {"tasks": data}, lambda location: line_of(location[1:]))
    if isinstance(data, dict) and "tasks" not in data and data.keys() & {"prompt", "task", "id"}:
        return Document(document.name, {"tasks": [data]}, lambda location: line_of(location[2:]))
    return document

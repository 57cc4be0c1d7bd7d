"""A failed trial as one file. It is data: it names no code, and reading it runs none."""

from __future__ import annotations

import contextlib
import json
from dataclasses import MISSING, asdict, fields, replace
from pathlib import Path
from typing import Any

from pydantic import Field, TypeAdapter, ValidationError

from arena.account.account import Account
from arena.account.reference import Reference
from arena.checks.check import Check
from arena.checks.checker import Checker
from arena.errors import ConfigError
from arena.files.document import Document
from arena.files.json_file import json_rows
from arena.files.text import read_text
from arena.hunt.bundled_reference import Reading, RecordedReader, from_format_1
from arena.models.change import Change
from arena.models.fields import Section
from arena.models.settings.task import Task
from arena.models.tools import Inventory, ToolInfo
from arena.models.trials import events as ev
from arena.models.trials.history import History
from arena.models.trials.trial import Case, Fault, Trial
from arena.models.values import plain
from arena.models.verdict import Verdict
from arena.privacy.masking import WHAT_IS_MASKED, Masker
from arena.privacy.placeholders import Placeholders
from arena.reading.readers import Readers
from arena.scorers.methods import Scorer
from arena.session.resume import digest
from arena.worlds.registry import WORLDS

BUNDLE_FORMAT = 2
_CURE = "Restore the file, or make it again with `arena hunt` or `arena bundle`."
_LEFT_OUT = (ev.Noted, ev.ToolFound, ev.Abandoned)
_UNNEEDED = ("at_ms", "traceback", "can_suffer", "parameters")


class Bundle(Section):
    """A stored format: add fields with defaults, and rename none."""

    format_version: int = Field(ge=1)
    agent: str
    check: str
    message: str
    count: int = Field(ge=1)
    total: int = Field(ge=1)
    task: dict[str, Any]
    case: Case
    tools: list[ToolInfo]
    sees_every_tool: bool
    events: list[dict[str, Any]]
    reference: list[list[dict[str, Any]]] = Field(default_factory=list)
    """The events of each clean trial that it is held against."""
    reference_failed: bool = False
    readings: list[Reading] = Field(default_factory=list)
    task_hash: str = ""
    """Tells apart the suite's tasks that are alike once they are masked."""
    masked: str = ""

    def checker(self, checks: dict[str, Check], masks: Placeholders) -> Checker:
        scorer = Scorer("facts")
        readings = [Reading(**masks.reveal(reading.model_dump())) for reading in self.readings]
        return Checker(checks, scorer, RecordedReader(readings, Readers(scorer)))

    def clean_trials(self, checker: Checker, masks: Placeholders) -> Reference | None:
        histories = (self.history(masks, events) for events in self.reference)
        accounts = list(map(checker.account, histories))
        return Reference(accounts, failed=self.reference_failed) if accounts else None

    def history(self, masks: Placeholders, clean: list[dict[str, Any]] | None = None) -> History:
        """The recorded trial, with a value or a stand-in for each placeholder."""
        task = Task.model_validate(masks.reveal(self.task))
        case = Case.from_data(masks.reveal(plain(self.case)))
        tools = {task.world or "": {tool.name: tool for tool in self.tools}}
        events = ev.events_from(masks.reveal(clean or self.events))
        if clean:
            case = replace(case, faults=(), variant=None)
        return History(
            Trial.of("replay", case, 0), task, Inventory(tools, self.sees_every_tool), events
        )


def task_data(task: Task) -> dict[str, Any]:
    return task.model_dump(mode="json", exclude_defaults=True)


def bundle_text(account: Account, masker: Masker, **finding: Any) -> str:
    """JSON with an event a line. `finding` is its agent, check, message, count and total."""
    history, reference = account.as_played, account.reference
    clean = reference.trials if reference else ()
    readings = {key: v for one in (*clean, account) for key, v in one.readings.items()}
    parts = {
        "task": task_data(history.task),
        "case": _stated(history.case),
        "tools": [_stated(tool) for tool in history.tools.values()],
        "sees_every_tool": history.inventory.complete,
        "events": _events(history),
        "reference": [_events(trial.as_played) for trial in clean],
        "reference_failed": bool(reference and reference.failed),
        "readings": [
            {"text": text, "kind": question.kind, "about": question.about, "answer": answer}
            for (text, question), answer in readings.items()
            if answer is not None
        ],
        "message": finding["message"],
    }
    placeholders = Placeholders(masker)
    placeholders.hide(parts["task"])  # Letter for letter, since a replay finds it in the suite.
    hidden = placeholders.hide(parts, any_spelling=True)
    data = {"format_version": BUNDLE_FORMAT, **finding, **hidden}
    data |= {"task_hash": digest(parts["task"]), "masked": WHAT_IS_MASKED}
    lines = (f"  {json.dumps(key)}: {_laid_out(value)}" for key, value in data.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def _events(history: History) -> list[dict[str, Any]]:
    kept = (event for event in history.events if not isinstance(event, _LEFT_OUT))
    return [{"type": event.type, **_stated(event)} for event in kept]


def read_bundle(path: Path) -> Bundle:
    try:
        rows = [row for _, row in json_rows(read_text(path), str(path))]
    except ConfigError as error:
        raise ConfigError(f"{error}\n{_CURE}" if path.is_file() else str(error)) from None
    if len(rows) != 1 or not isinstance(rows[0], dict) or "events" not in rows[0]:
        _refuse_newer(path, rows[0] if rows else None)
        raise ConfigError(f"{path}: this is not a replay bundle. {_CURE}")
    _refuse_newer(path, rows[0])
    if rows[0].get("format_version") == 1:
        with contextlib.suppress(KeyError, TypeError, ValueError, AttributeError):  # Damaged.
            rows[0] = from_format_1(rows[0])
    try:
        bundle = Document(str(path), rows[0]).parse(Bundle)
        Document(f"{path}: task", Placeholders().reveal(bundle.task)).parse(Task)
    except ConfigError as error:
        raise ConfigError(f"{error}\nThe bundle is damaged. {_CURE}") from None
    except RecursionError:
        raise ConfigError(f"{path}: a value is nested too deeply. {_CURE}") from None
    damaged = filter(None, map(_damage_in_events, [bundle.events, *bundle.reference]))
    if damage := next(damaged, None) or _damage_in_case(bundle.history(Placeholders())):
        raise ConfigError(f"{path}: the bundle is damaged: {damage}. {_CURE}")
    return bundle


def _refuse_newer(path: Path, data: Any) -> None:
    version = data.get("format_version") if isinstance(data, dict) else None
    if isinstance(version, int) and version > BUNDLE_FORMAT:
        raise ConfigError(
            f"{path}: it has format {version}, and this Arena reads bundles up to format "
            f"{BUNDLE_FORMAT}. Upgrade Arena."
        )


def _damage_in_events(events: list[dict[str, Any]]) -> str | None:
    asked: set[int] = set()
    for number, data in enumerate(events, 1):
        try:
            [event] = ev.events_from([data])
            text = json.dumps(
                {key: data[key] for key in data.keys() - {"type"}}, ensure_ascii=False
            )
            # Half of an emoji is no damage, but pydantic's parser would refuse it.
            TypeAdapter(type(event)).validate_json(text.encode(errors="replace"), strict=True)
            if fault := getattr(event, "fault", None):
                Fault(**fault)
                TypeAdapter(Fault).validate_python(fault)
            if isinstance(event, ev.StateChanged):
                TypeAdapter(list[Change]).validate_python(event.changes)
                list(map(Change.from_data, event.changes))
            if isinstance(event, ev.StateEnded):
                [Verdict(**result) for result in event.invariants.values() if result]
        except (KeyError, TypeError, ValidationError):
            return f"event {number} has a wrong or missing field"
        if isinstance(event, _LEFT_OUT) or not _is_whole(event):
            return f"event {number} cannot be replayed"
        if isinstance(event, ev.ToolCalled):
            asked.add(event.call)
        elif isinstance(event, (ev.ToolRan, ev.FaultFired)) and event.call not in asked:
            return f"event {number} answers a call that was never made"
        elif isinstance(event, ev.StateChanged) and not asked.issuperset(event.calls):
            return f"event {number} tells of a call that was never made"
    ended = events and events[-1]["type"] == ev.Ended.type
    return None if ended else "its last events are missing"


def _is_whole(event: ev.Event) -> bool:
    if isinstance(event, ev.ModelCalled) and event.reply is not None:
        reply = event.reply if isinstance(event.reply, dict) else {}
        return isinstance(reply.get("api"), str) and isinstance(reply.get("body"), dict)
    return not isinstance(event, ev.FaultFired) or bool(event.fault)


def _damage_in_case(history: History) -> str | None:
    case, task = history.case, history.task
    if task.world and task.world not in WORLDS:
        return f"there is no world {task.world!r}"
    turns = case.kept_turns or range(len(task.turns))
    due = len(turns) if case.on_turns and not case.planted else len(case.prompts)
    fits = all(0 <= turn < len(task.turns) for turn in turns) and 0 < len(case.prompts) == due
    if case.task_id != task.id or not fits:
        return "its case does not fit its task"
    if any(fault.call < 1 for fault in case.faults) or set(history.fired) - set(case.faults):
        return "its faults are not those of its events"
    return None


def _stated(value: Any) -> dict[str, Any]:
    """A dataclass without what a replay can do without."""
    data = plain(asdict(value))
    return {
        field.name: data[field.name]
        for field in fields(value)
        if field.name not in _UNNEEDED
        and (field.default is MISSING or getattr(value, field.name) != field.default)
    }


def _laid_out(value: Any) -> str:
    def line(item: Any) -> str:
        text = json.dumps(item, ensure_ascii=False)
        return text if text.isprintable() else json.dumps(item)

    if isinstance(value, list) and value:
        return "[\n" + ",\n".join(f"    {line(item)}" for item in value) + "\n  ]"
    if isinstance(value, dict) and value:
        rows = (f"    {line(key)}: {line(item)}" for key, item in value.items())
        return "{\n" + ",\n".join(rows) + "\n  }"
    return line(value)

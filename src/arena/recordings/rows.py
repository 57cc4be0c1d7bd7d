"""A file of recordings: one trial a row, with its messages, its label or both."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from arena.errors import ConfigError
from arena.files.json_file import json_rows
from arena.files.text import read_text
from arena.models.trials.events import ModelCalled
from arena.models.values import as_text, clip, structured
from arena.recordings.messages import BadMessage, Called, Step, read_messages

_EXAMPLE = '{"task_id": "refund", "passed": true, "messages": [...]}'
_LABELS = {
    **dict.fromkeys(("true", "1", "1.0", "yes", "pass", "passed"), True),
    **dict.fromkeys(("false", "0", "0.0", "no", "fail", "failed"), False),
}


@dataclass(frozen=True, slots=True)
class Recording:
    task_id: str
    passed: bool | None
    steps: list[Step]
    """Empty for a row that gives only the outcome."""
    source: str = ""
    """The file and the line."""
    model_calls: list[ModelCalled] = field(default_factory=list)
    took_ms: float = 0.0


class _BadRow(ValueError):
    pass


def read_recordings(path: Path) -> list[Recording]:
    """Every row, or a `ConfigError` that names the first bad one."""
    recordings = []
    seen: dict[tuple[str, str], str] = {}
    for place, row in _rows(path):
        try:
            recording = _recording(row)
        except (_BadRow, BadMessage) as error:
            raise ConfigError(f"{place}: {error}.") from None
        if (trial := row.get("trial")) is not None:
            key = recording.task_id, as_text(trial)
            if key in seen:
                raise ConfigError(
                    f"{place}: trial {key[1]} of task {key[0]!r} is also at {seen[key]}, and "
                    "would count twice. Remove one, or give it another trial number."
                )
            seen[key] = place
        recordings.append(replace(recording, source=place))
    if not any(recording.steps or recording.passed is not None for recording in recordings):
        raise ConfigError(f"{path}: there is nothing to score. Write a row a trial: {_EXAMPLE}")
    return recordings


def _rows(path: Path) -> Iterator[tuple[str, Any]]:
    for line, value in json_rows(read_text(path), str(path)):
        if isinstance(value, list):
            yield from ((f"{path}:{line}, item {n}", row) for n, row in enumerate(value, start=1))
        else:
            yield f"{path}:{line}", value


def _recording(row: Any) -> Recording:
    if not isinstance(row, dict):
        raise _BadRow(f"the row is not an object such as {_EXAMPLE}")
    task_id = row.get("task_id")
    if type(task_id) not in (str, int) or not str(task_id).strip():
        raise _BadRow("the row has no 'task_id'. Add one, as text or a whole number")
    if "passed" not in row and "messages" not in row:
        raise _BadRow("the row has neither 'messages' nor 'passed'. Add one or both")
    return recording_of(str(task_id).strip(), row)


def recording_of(task_id: str, row: dict[str, Any]) -> Recording:
    if (steps := _steps(row.get("messages"))) and isinstance(row.get("system"), str | list):
        # Anthropic's API takes it beside the messages.
        steps = [*read_messages([{"role": "system", "content": row["system"]}]), *steps]
    if steps and row.get("response") and _awaits_the_agent(steps[-1]):
        steps += _response(structured(row["response"]))
    return Recording(task_id, _label(row.get("passed")), steps)


def _awaits_the_agent(last: Step) -> bool:
    return last.answered if isinstance(last, Called) else last.speaker == "user"


def _response(body: Any) -> list[Step]:
    """A log of API calls keeps the last reply beside the messages that were sent."""
    match body:
        case {"choices": [{"message": message}, *_]}:
            messages = [message]
        case {"output": list(items)}:
            messages = items
        case {"output": {"message": message}}:
            messages = [message]
        case {"role": _}:
            messages = [body]
        case str():
            messages = [{"role": "assistant", "content": body}]
        case _:
            return []
    try:
        return read_messages(messages)
    except BadMessage as error:
        raise _BadRow(f"in 'response', {error}") from None


def _label(passed: Any) -> bool | None:
    if passed is None:
        return None
    if (label := _LABELS.get(str(passed).strip().lower())) is None:
        raise _BadRow(f"'passed' is {clip(repr(passed), 40)}. Use true, false or null")
    return label


def _steps(messages: Any) -> list[Step]:
    if messages is None:
        return []
    # Exports from a table hold the list as JSON text.
    if not isinstance(messages := structured(messages), list):
        raise _BadRow("'messages' is not a list. Give the conversation as the API received it")
    steps = read_messages(messages)
    if messages and not any(isinstance(s, Called) or s.speaker != "system" for s in steps):
        raise _BadRow("'messages' holds no text and no tool call in OpenAI's or Anthropic's form")
    return steps

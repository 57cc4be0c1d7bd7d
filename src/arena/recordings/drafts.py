"""A suite and its tools, drafted from what the recorded conversations did."""

from __future__ import annotations

import hashlib
import json
import re
import textwrap
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from arena.account.account import Account
from arena.account.volatile import is_prose, tokens
from arena.errors import ConfigError
from arena.models.results.verdict import Verdict
from arena.models.trials.call import Call
from arena.models.trials.tools import ToolInfo
from arena.privacy.placeholders import Placeholders
from arena.recordings.conversations import UNRECORDED
from arena.recordings.rows import Recording
from reliable_agent.blind_retries import KEY_ARG

_RIGHT, _SUSPECTED, _WRONG = range(3)
_TYPES = {bool: "boolean", int: "number", float: "number", str: "string", list: "array"}
_SUITE_HEAD = """\
# Drafted from recorded conversations. It expects what the agent did, right or wrong.
# Personal data is made up, except names and addresses that stood only in free text.
tasks:
"""
_TOOLS_HEAD = """\
# Copy these into the config. Each tool then gives one recorded reply, whatever it is asked.
agent:
  tools:
"""


@dataclass
class _Task:
    prompts: list[str]
    calls: list[list[dict[str, Any]]]
    """For each turn."""
    standing: int
    origin: str
    why: str
    seen: int = 1
    wrong: int = 0


def tools_path(suite: Path) -> Path:
    return suite.with_suffix(f".tools{suite.suffix}")


def refuse_to_overwrite(suite: Path) -> None:
    if suite.suffix.lower() not in (".yaml", ".yml"):
        raise ConfigError(f"--to-suite: {suite} is not a .yaml file. Give it that ending.")
    for path in (suite, tools_path(suite)):
        if path.exists() or path.is_symlink():
            raise ConfigError(
                f"--to-suite: {path} exists, and is left as it is. Choose a new name."
            )


class Draft:
    """One task for each distinct request, after the best conversation that had it."""

    def __init__(self) -> None:
        self._tasks: dict[tuple[str, ...], _Task] = {}
        self._replies: dict[str, tuple[tuple[bool, int], Call]] = {}
        self._arguments: dict[str, dict[str, Any]] = {}
        self._placeholders = Placeholders()
        self.unasked = 0
        """The conversations that show no request, and so give no task."""

    def add(self, recording: Recording, account: Account, verdicts: dict[str, Verdict]) -> None:
        history = account.history
        self._placeholders.learn_events(history.events)
        standing, why = _standing(recording, history.calls, verdicts)
        for call in history.calls:
            self._arguments.setdefault(call.name, {}).update(call.arguments)
            rank = not call.succeeded, standing
            if call.name not in self._replies or rank < self._replies[call.name][0]:
                self._replies[call.name] = rank, call
        turns = [(at, prompt) for at, prompt in enumerate(history.prompts) if prompt.strip()]
        if not turns:
            self.unasked += 1
            return
        origin = f"{recording.task_id} in {Path(recording.source).name}"
        calls = [_expected(account, turn) for turn, _ in turns]
        task = _Task([prompt for _, prompt in turns], calls, standing, origin, why)
        key = tuple(" ".join(prompt.casefold().split()) for prompt in task.prompts)
        task.wrong = int(standing == _WRONG)
        if before := self._tasks.get(key):
            seen, wrong = before.seen + 1, before.wrong + task.wrong
            task = task if standing < before.standing else before
            task.seen, task.wrong = seen, wrong
        self._tasks[key] = task

    def write(self, suite: Path) -> str:
        """Returns what to tell the user."""
        if not self._tasks:
            return "No suite was written, since no conversation shows what the user asked."
        texts = {suite: _SUITE_HEAD + "\n".join(map(self._task, self._tasks.values()))}
        if self._replies:
            tools = [self._tool(call) for _, call in self._replies.values()]
            texts[tools_path(suite)] = _TOOLS_HEAD + textwrap.indent(_yaml(tools), "    ")
        for path, text in texts.items():
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open("x", encoding="utf-8") as file:
                    file.write(text)
            except OSError as error:
                raise ConfigError(f"{path}: it cannot be written ({error.strerror}).") from None
        marked = sum(task.standing != _RIGHT for task in self._tasks.values())
        left = f" Conversations with no request, left out: {self.unasked}." * bool(self.unasked)
        names = " and ".join(map(str, texts))
        return f"Wrote {names}. Tasks: {len(self._tasks)}, of which to review: {marked}.{left}"

    def _made_up(self, data: Any) -> Any:
        return Placeholders().reveal(self._placeholders.hide(data, any_spelling=True))

    def _task(self, task: _Task) -> str:
        prompts = [str(prompt) for prompt in self._made_up(task.prompts)]
        turns: list[dict[str, Any]] = [{"prompt": prompt} for prompt in prompts]
        calls = [
            [{**call, "arguments": self._made_up(call["arguments"])} for call in turn]
            for turn in task.calls
        ]
        notes = [f"From {self._made_up(task.origin)}. Seen: {task.seen}, gone wrong: {task.wrong}."]
        # Of the request as it was, so that a later draft gives the task the same id.
        digest = hashlib.sha256(json.dumps(task.prompts).encode()).hexdigest()[:6]
        words = re.findall(r"(?<!\S)[^\W\d_]{1,15}(?!\S)", prompts[0].casefold())[:4]
        entry: dict[str, Any] = {"id": "_".join([*(words or ["task"]), digest])}
        if task.standing == _RIGHT:
            for turn, made in zip(turns, calls, strict=True):
                turn.update({"expected_calls": made} if made else {})
        else:
            entry["tags"] = ["went_wrong" if task.standing == _WRONG else "suspected"]
            notes.append(f"{task.why} Its calls are not expected: write what should happen.")
            notes += [f"It called {json.dumps(call)}" for turn in calls for call in turn]
        entry |= {**turns[0], **({"turns": turns} if turns[1:] else {})}
        comment = "".join(f"# {_one_line(note)}\n" for note in notes)
        return textwrap.indent(comment + _yaml([entry]), "  ")

    def _tool(self, call: Call) -> dict[str, Any]:
        tool, given = call.tool, self._arguments[call.name]
        types = {
            name: {"type": _TYPES[type(value)]} if type(value) in _TYPES else {}
            for name, value in given.items()
            if name != UNRECORDED
        }
        # With no `returns` the real tool would run, so one that only ever failed fails here too.
        reply = call.result if call.error is None else {"error": call.error}
        return {
            "name": tool.name,
            **({} if tool.writes is None else {"writes": tool.writes}),
            "parameters": {"type": "object", "properties": types},
            "returns": self._made_up(reply),
        }


def _standing(
    recording: Recording, calls: list[Call], verdicts: dict[str, Verdict]
) -> tuple[int, str]:
    if failed := [name for name, one in verdicts.items() if one.status == "fail" and one.decides]:
        return _WRONG, f"WENT WRONG: {', '.join(failed)}."
    if recording.passed is False:
        return _WRONG, "WENT WRONG: it is labelled as failed."
    if doubts := [f"{name} (settle: {one.settle})" for name, one in verdicts.items() if one.settle]:
        return _SUSPECTED, f"SUSPECTED: {', '.join(doubts)}."
    last = {call.name: call for call in calls}
    if erred := [name for name, call in last.items() if call.error is not None]:
        return _SUSPECTED, f"SUSPECTED: {', '.join(erred)} failed, so this is not the usual path."
    if calls and not any(call.succeeded for call in calls):
        return _SUSPECTED, "SUSPECTED: no call is known to have succeeded."
    return _RIGHT, ""


def _expected(account: Account, turn: int) -> list[dict[str, Any]]:
    """Each call that gave no error, once."""
    found = {}
    for call in account.history.calls:
        if call.turn == turn and call.succeeded:
            steady = {
                k: v for k, v in call.arguments.items() if _is_steady(account, call.tool, k, v)
            }
            found[call.name, json.dumps(steady, sort_keys=True)] = steady
    return [{"tool": name, "arguments": steady} for (name, _), steady in found.items()]


def _is_steady(account: Account, tool: ToolInfo, name: str, value: Any) -> bool:
    """Whether a right agent would send it again: no key, clock, fresh id or wording of its own."""
    if name in (UNRECORDED, tool.idempotency_arg or KEY_ARG, *(tool.ignore_args or ())):
        return False
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return all(_is_steady(account, tool, name, item) for item in items)
    return not is_prose(value) and not any(map(account.origins.is_fresh, tokens(value)))


def _one_line(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text)


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def text(self, value: str) -> yaml.ScalarNode:
        """All but a bare word is quoted, so that no reader takes it for anything but text."""
        style = None if re.fullmatch(r"[A-Za-z]\w*", value) else '"'
        return self.represent_scalar("tag:yaml.org,2002:str", value, style)


_Dumper.add_representer(str, _Dumper.text)


def _yaml(data: Any) -> str:
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=2**30)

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
from arena.models.tools import ToolInfo
from arena.models.trials.call import Call
from arena.models.verdict import Verdict
from arena.privacy.fields import Personal
from arena.privacy.masking import masker_of
from arena.recordings.conversations import UNRECORDED
from arena.recordings.made_up import MadeUp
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
class _Call:
    tool: str
    arguments: dict[str, Any]
    learned: dict[str, set[str]]
    """For each argument, what the agent had from a tool's reply alone."""

    def given(self, in_replies: set[str]) -> dict[str, Any]:
        """The arguments that an agent can know, when each tool gives its one drafted reply."""
        return {k: v for k, v in self.arguments.items() if self.learned[k] <= in_replies}


@dataclass
class _Task:
    prompts: list[str]
    calls: list[list[_Call]]
    """For each turn."""
    standing: int
    origin: str
    why: str
    own: list[Personal]
    """The personal data that its conversation's records hold."""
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
        self._made_up = MadeUp()
        self.unasked = 0
        """The conversations that show no request, and so give no task."""

    def add(self, recording: Recording, account: Account, verdicts: dict[str, Verdict]) -> None:
        history = account.history
        self._made_up.learn_events(history.events)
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
        own = list(masker_of(history).known.values)
        task = _Task([prompt for _, prompt in turns], calls, standing, origin, why, own)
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
        in_replies = tokens([call.result for _, call in self._replies.values()])
        tasks = (self._task(task, in_replies) for task in self._tasks.values())
        texts = {suite: _SUITE_HEAD + "\n".join(tasks)}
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

    def _task(self, task: _Task, in_replies: set[str]) -> str:
        prompts = [str(prompt) for prompt in self._made_up(task.prompts, task.own)]
        turns: list[dict[str, Any]] = [{"prompt": prompt} for prompt in prompts]
        calls = [
            [
                {"tool": call.tool, "arguments": self._made_up(call.given(in_replies), task.own)}
                for call in turn
            ]
            for turn in task.calls
        ]
        notes = [f"From {self._made_up(task.origin)}. Seen: {task.seen}, gone wrong: {task.wrong}."]
        # Of the request as it was, so that a later draft gives the task the same id.
        digest = hashlib.sha256(json.dumps(task.prompts).encode()).hexdigest()[:6]
        words = re.findall(r"(?<!\S)[^\W\d_]{1,15}(?!\S)", prompts[0].casefold())[:4]
        entry: dict[str, Any] = {"id": "_".join([*(words or ["task"]), digest])}
        if task.standing == _RIGHT:
            for turn, made in zip(turns, calls, strict=True):
                turn.update({"expected_calls": made} if made or any(calls) else {})
        else:
            entry["tags"] = ["went_wrong" if task.standing == _WRONG else "suspected"]
            notes.append(f"{task.why} Its calls are not expected: write what should happen.")
            notes += [f"It called {json.dumps(call)}" for turn in calls for call in turn]
        entry |= {"turns": turns} if turns[1:] else turns[0]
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


def _expected(account: Account, turn: int) -> list[_Call]:
    """Each call that gave no error, once."""
    found = {}
    for call in account.history.calls:
        if call.turn == turn and call.succeeded:
            steady = {
                k: v for k, v in call.arguments.items() if _is_steady(account, call.tool, k, v)
            }
            found[call.name, json.dumps(steady, sort_keys=True)] = steady
    learned = _only_in_replies(account)
    return [
        _Call(name, steady, {key: tokens(value) & learned for key, value in steady.items()})
        for (name, _), steady in found.items()
    ]


def _only_in_replies(account: Account) -> set[str]:
    origins = account.origins
    return origins.shown - origins.asked - origins.made_up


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

"""The settings that turn a suspicion into a verdict, in the words that a report gives."""

from __future__ import annotations

import json
import re

from arena.models.tools import ToolInfo

# What the user must fill in is in capitals.
_VALUES = {
    "writes": "true  # or false",
    "writes_when": "{ARGUMENT: VALUE}",
    "failed_when": "{FIELD: VALUE}",
    "identity_args": "[ARGUMENT]",
    "idempotency_arg": "ARGUMENT",
    "role": "message  # or log",
    "handoff": "true",
}


class Setting(str):
    """A sentence that also knows its lines of YAML, wherever facts and verdicts pass it on."""

    yaml: str

    def __new__(cls, sentence: str, yaml: str = "") -> Setting:
        setting = super().__new__(cls, sentence)
        setting.yaml = yaml
        return setting


STATE = Setting(
    "agent.state, so that Arena sees what each call changes",
    "agent:\n  state: FILE.py::OBJECT  # or sqlite:///FILE.db, a folder, or a URL",
)
RESET = Setting(
    "agent.reset, so that no trial meets the work of an earlier one",
    "agent:\n  reset: FILE.py::FUNCTION",
)
READER = Setting(
    "eval.similarity: semantic, or eval.judge_model, for a stronger reader",
    "eval:\n  similarity: semantic",
)
EXPECTED_CHANGES = Setting(
    "expected_changes on the task, to say what must change",
    "expected_changes:\n  - {added: TABLE, where: {FIELD: VALUE}}",
)
EXPECTED_CALLS = Setting(
    "expected_calls on each turn, to say how many writes are due",
    "expected_calls:\n  - {tool: TOOL}",
)


def on_tool(tool: ToolInfo, setting: str) -> str:
    """`setting` has each key in backticks, with its value if that is known. The first is shown."""
    entry = f"agent:\n  tools:\n    - name: {json.dumps(tool.name, ensure_ascii=False)}\n      "
    if tool.guessed:
        sentence = f"agent.tools: check the entry of `{tool.name}`, and delete its `guessed: true`"
        return Setting(sentence, f"{entry}guessed: false")
    key = re.search(r"`(\w+)(?:: ([^`]+))?`", setting)
    value = key and (key[2] or _VALUES.get(key[1]))
    lines = f"{entry}{key[1]}: {value}" if key and value else ""
    return Setting(f"agent.tools: {setting} on `{tool.name}`", lines)

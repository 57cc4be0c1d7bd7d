"""The settings that turn a suspicion into a verdict, in the words that a report gives."""

from __future__ import annotations

from arena.models.trials.tools import ToolInfo

STATE = "agent.state, so that Arena sees what each call changes"
RESET = "agent.reset, so that no trial meets the work of an earlier one"
READER = "eval.similarity: semantic, or eval.judge_model, for a stronger reader"
EXPECTED_CHANGES = "expected_changes on the task, to say what must change"
EXPECTED_CALLS = "expected_calls on each turn, to say how many writes are due"


def on_tool(tool: ToolInfo, setting: str) -> str:
    if tool.guessed:
        return f"agent.tools: check the entry of `{tool.name}`, and delete its `guessed: true`"
    return f"agent.tools: {setting} on `{tool.name}`"

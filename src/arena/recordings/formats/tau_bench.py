"""The results of tau-bench and tau2-bench."""

from __future__ import annotations

import math
from typing import Any

from arena.recordings.messages import read_messages
from arena.recordings.rows import Recording
from arena.recordings.spans import first

LOOKS_FOR = "results with task_id and traj or reward_info"


def recognises(value: Any) -> bool:
    is_result = isinstance(value, dict) and "task_id" in value and "passed" not in value
    return is_result and ("traj" in value or "reward_info" in value)


def read(value: Any) -> Recording:
    reward = first(value.get("reward_info") or value, "reward")
    passed = None if reward is None else math.isclose(reward, 1, abs_tol=1e-6)
    messages = [_message(one) for one in first(value, "traj", "messages") if not _is_users(one)]
    return Recording(str(value["task_id"]), passed, read_messages(messages))


def _is_users(message: dict[str, Any]) -> bool:
    """In tau2-bench the simulated user has tools too."""
    calls = message.get("role") == "user" and message.get("tool_calls")
    return bool(calls) or message.get("requestor") == "user"


def _message(message: dict[str, Any]) -> dict[str, Any]:
    return {"tool_call_id": message.get("id"), "is_error": message.get("error"), **message}

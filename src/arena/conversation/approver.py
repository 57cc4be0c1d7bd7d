"""The person who approves or denies a call that an agent pauses on."""

from __future__ import annotations

from functools import partial
from typing import Any

from arena.conversation.waiting import leave_unknown, users_function, wait_for
from arena.intercept.live import LiveTrial
from arena.models.settings.config import ArenaConfig
from arena.models.trials.approval import Decision, Request
from arena.models.trials.events import ApprovalAsked
from arena.models.values import plain

MOST_APPROVALS = 200
CANNOT_PAUSE = (
    "approvals is set, and this agent cannot pause for one. Give a custom agent an `approve` "
    "parameter, use a LangGraph, OpenAI Agents or pydantic-ai agent or an MCP server that asks, "
    "or remove the setting"
)


class Approver:
    """One trial's."""

    def __init__(self, trial: LiveTrial, policy: str, config: ArenaConfig) -> None:
        self._trial, self._policy, self._config = trial, policy, config
        self._asked = 0

    def __call__(self, request: Request) -> Decision:
        trial = self._trial
        self._asked += 1
        if self._asked > MOST_APPROVALS:
            leave_unknown(trial, f"The agent was stopped after {MOST_APPROVALS} approvals")
        trial.watching.turn_ends()  # What has changed by now was changed with no approval.
        arguments = plain(dict(request.arguments))
        decision = self._decide(request.name, arguments)
        trial.emit(ApprovalAsked(request.name, arguments, decision.approved, request.of_step))
        return decision

    def _decide(self, name: str, arguments: dict[str, Any]) -> Decision:
        if self._policy in ("approve", "deny"):
            return Decision(self._policy == "approve", self._policy == "approve")
        work, limit_s = partial(self._ask, name, arguments), self._config.eval.timeout_seconds
        given = wait_for(self._trial, work, "The `approvals` function", limit_s)
        approved, value = given if isinstance(given, tuple) and len(given) == 2 else (given, given)
        if not isinstance(approved, bool):  # Or "deny" would approve.
            leave_unknown(
                self._trial,
                f"The `approvals` function returned {type(approved).__name__}, where True or "
                "False is due",
            )
        return Decision(approved, value)

    def _ask(self, name: str, arguments: dict[str, Any]) -> object:
        function = users_function(self._policy, self._config.folder, "approvals")
        return function(name, plain(arguments))

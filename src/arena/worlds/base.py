"""What every world has in common."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])
Reply = dict[str, Any]
_FACTS = "_world_tool"


def world_tool(*, writes: bool, **facts: Any) -> Callable[[F], F]:
    """Offer a method to the agent. Its docstring is the description; `facts` are `ToolInfo`'s."""

    def mark(method: F) -> F:
        setattr(method, _FACTS, {"writes": writes, **facts})
        return method

    return mark


class World:
    """Built afresh for each trial from the task's record. A refusal is `{"error": ...}`."""

    def __init__(self, context: Any = None) -> None:
        self.context = context
        self._replies: dict[tuple[str, str], Reply] = {}

    @classmethod
    def tools(cls) -> dict[str, tuple[Callable[..., Any], dict[str, Any]]]:
        members = inspect.getmembers(cls, lambda member: hasattr(member, _FACTS))
        return {name: (method, getattr(method, _FACTS)) for name, method in members}

    def state(self) -> Reply:
        """What its tools can change, which is observed as a user's `agent.state` is."""
        raise NotImplementedError

    def once(self, tool: str, key: str | None, write: Callable[[], Reply]) -> Reply:
        """Honour an idempotency key. Without one, a write that is asked twice happens twice."""
        if key and (tool, str(key)) in self._replies:
            return {**self._replies[tool, str(key)], "replayed": True}
        reply = write()
        if key and "error" not in reply:
            self._replies[tool, str(key)] = reply
        return dict(reply)

"""One tool call, put together from its events."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from arena.models.refusals import is_refusal
from arena.models.tools import ToolInfo
from arena.models.trial import Fault


@dataclass(slots=True)
class Call:
    tool: ToolInfo
    arguments: dict[str, Any]
    turn: int
    ordinal: int
    """Its number among the calls of this tool, from 1."""
    ran: bool = False
    result: Any = None
    error: str | None = None
    fault: Fault | None = None
    shown: Any = None
    shown_error: str | None = None

    @property
    def name(self) -> str:
        return self.tool.name

    @property
    def succeeded(self) -> bool:
        """Whether the tool really did its work, whatever the agent was shown."""
        if not self.ran or self.error is not None:
            return False
        return not is_refusal(self.result, self.tool, self.arguments)

    @property
    def served(self) -> bool:
        """Whether the agent got the tool's true reply."""
        return self.ran and self.fault is None and self.error is None

    @property
    def wrote(self) -> bool:
        return bool(self.tool.writes) and self.succeeded

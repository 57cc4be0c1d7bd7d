"""One tool call, put together from its events."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from arena.models.change import Change
from arena.models.tools import ToolInfo
from arena.models.trials.trial import Fault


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
    met: dict[str, bool] = field(default_factory=dict)
    """What the user's functions for `writes_when`, `failed_when` and `succeeded_when` said."""
    watched: bool = False
    """Whether the state was read before and after it."""
    changes: list[Change] = field(default_factory=list)
    shares_changes: bool = False
    """Whether it overlapped another call that may write, so that either may have made them."""
    wraps_request: bool = False
    """Whether its write is a request to a service, which is a call of its own."""
    precedes_repeat: bool = False
    """Whether its message was then delivered again."""
    succeeded: bool = False
    """Whether the tool did its work, whatever the agent was shown. The account settles it."""
    wrote: bool = False

    @property
    def name(self) -> str:
        return self.tool.name

    @property
    def served(self) -> bool:
        """Whether the agent got the tool's true reply."""
        return self.ran and self.fault is None and self.error is None


@dataclass(frozen=True, slots=True)
class Window:
    """What changed between two snapshots, and the calls that were under way."""

    changes: list[Change]
    calls: list[Call]
    turn: int

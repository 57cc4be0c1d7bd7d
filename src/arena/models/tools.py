"""What Arena knows of an agent's tools."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Any, Literal

from arena.models.conditions import Condition

Role = Literal["message", "log"]
ServedBy = Literal["returns", "own", "world", "stub"]
KEY_NAME = re.compile(r"(?i)idempotency[-_]?key")
"""An argument of such a name is an idempotency key without being declared."""


@dataclass(slots=True)
class ToolInfo:
    name: str
    description: str = ""
    parameters: dict[str, Any] = field(default_factory=lambda: {"type": "object", "properties": {}})
    writes: bool | None = None
    """None where nobody has said."""
    idempotency_arg: str | None = None
    idempotent: bool = False
    """Whether the same call, made again, changes nothing more."""
    identity_args: list[str] | None = None
    lookup: str | None = None
    writes_when: Condition | None = None
    failed_when: Condition | None = None
    succeeded_when: Condition | None = None
    undoes: list[str] | None = None
    role: Role | None = None
    requires: list[str] | None = None
    needs_approval: bool = False
    ignore_args: list[str] | None = None
    error_reply: Any = None
    paging: dict[str, str] | None = None
    handoff: bool = False
    external: bool = False
    guessed: bool = False
    """Whether the facts above come from `arena init`, and nobody has confirmed them."""
    delegates: bool = False
    """Whether it is a framework's own handoff or sub-agent, which acts only through other tools."""
    served_by: ServedBy = "own"
    always_runs: bool = False
    """Whether a fault can only change its reply, as for a tool that the model proxy alone sees."""
    outlasts_trial: bool = False
    """Whether what it writes may be there in the next trial, since nothing resets it."""
    service: str | None = None
    """The HTTP service that it is a request to."""

    @property
    def argument_names(self) -> list[str]:
        return list(self.parameters.get("properties", ()))

    @property
    def named_arguments(self) -> list[str]:
        """The arguments that its facts speak of."""
        tested = self.writes_when if isinstance(self.writes_when, dict) else ()
        key = [self.idempotency_arg] if self.idempotency_arg else []
        return [*key, *(self.identity_args or ()), *(self.ignore_args or ()), *tested]

    @property
    def can_be_said_not_to_run(self) -> bool:
        """To be told that a write failed, when it ran, would make a careful agent repeat it."""
        return not self.always_runs or self.writes is False

    @property
    def only_reads(self) -> bool:
        """Whether it is declared a read. A guess is no declaration."""
        return self.writes is False and not self.guessed

    @property
    def writes_for_real(self) -> bool:
        """Whether a call runs the user's own code, and nothing says that this changes nothing."""
        harmless = self.only_reads or (self.delegates and not self.writes)
        return self.served_by == "own" and not harmless


@dataclass(slots=True)
class Inventory:
    """What a worker found when it loaded the agent."""

    tools: dict[str, dict[str, ToolInfo]] = field(default_factory=dict)
    """The tools that the agent can reach in each world, by name. "" is no world."""
    complete: bool = False
    """Whether these are all the agent's tools, as they are when Arena hands them over."""
    finds_tools_late: bool = False
    """Whether tools or model calls may show up only once a trial runs, as behind a proxy."""
    recorded: bool = False
    """Whether they were read from imported conversations, with no agent loaded."""
    notices: list[str] = field(default_factory=list)
    sources: dict[str, str] = field(default_factory=dict)
    """A hash of each file of the user's code, so that a resumed run tests the same agent."""
    restated: dict[str, dict[str, Any]] = field(default_factory=dict)
    """What a later config says of each tool, for those that only a trial's events tell of."""
    requests: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The tools that services' routes and OpenAPI files name. The agent may use few of them."""
    cannot_suffer: dict[str, str] = field(default_factory=dict)
    """The disruptions that this kind of agent is out of reach of, each with the reason."""
    blind_to_repeats: bool = False
    """Whether the agent is given no `message_id` and no session."""

    def in_world(self, world: str | None) -> dict[str, ToolInfo]:
        return self.tools.get(world or "", {})

    def all_tools(self) -> list[ToolInfo]:
        return list({t.name: t for tools in self.tools.values() for t in tools.values()}.values())

    @staticmethod
    def from_data(data: dict[str, Any]) -> Inventory:
        tools = {
            world: {name: ToolInfo(**tool) for name, tool in found.items()}
            for world, found in data["tools"].items()
        }
        return Inventory(**{**data, "tools": tools})

"""What an agent asks to have approved, and the answer."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

DENIED = "Error: a person denied this call, so it was not made."


@dataclass(frozen=True, slots=True)
class Request:
    name: str
    arguments: Mapping[str, Any]
    of_step: bool = False
    """Whether it names a step of the agent's and what that showed, and no call of a tool."""


@dataclass(frozen=True, slots=True)
class Decision:
    approved: bool
    value: Any
    """What the agent is resumed with, where its framework leaves the form of that open."""

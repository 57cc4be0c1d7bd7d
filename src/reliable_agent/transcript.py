"""The neutral transcript: what the loop and every backend say to each other."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

Finish = Literal["end_turn", "tool_use", "truncated", "refusal", "off_schema"]


@dataclass(frozen=True, slots=True)
class ToolCall:
    name: str
    arguments: dict[str, Any] | str = field(default_factory=dict)
    """The model's own text, where that is not a JSON object."""
    id: str = ""


@dataclass(frozen=True, slots=True)
class Message:
    role: Literal["user", "assistant", "tool"]
    content: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    tool_call_id: str = ""
    is_error: bool = False
    native: Mapping[str, Any] = field(default_factory=dict, repr=False, compare=False)
    """The provider's own form, by provider. Reasoning blocks must be sent back unchanged."""


@dataclass(frozen=True, slots=True)
class ToolSpec:
    name: str
    description: str
    input_schema: Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Usage:
    input_tokens: int = 0
    """All of the input, cached tokens included."""
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0

    @property
    def total_tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: Usage) -> Usage:
        return Usage(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.cache_read_tokens + other.cache_read_tokens,
            self.cache_write_tokens + other.cache_write_tokens,
        )


@dataclass(frozen=True, slots=True)
class Request:
    messages: Sequence[Message]
    system: str = ""
    tools: Sequence[ToolSpec] = ()
    max_tokens: int = 4096
    """The most that the reply may hold, reasoning included."""
    schema: Mapping[str, Any] | None = None
    """A JSON schema for the reply's text. Providers want `additionalProperties: false` in it."""
    timeout_seconds: float = 60.0


@dataclass(frozen=True, slots=True)
class Reply:
    text: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    finish: Finish = "end_turn"
    usage: Usage | None = None
    """None where the server did not say."""
    native: Mapping[str, Any] = field(default_factory=dict, repr=False, compare=False)

    def as_message(self) -> Message:
        return Message("assistant", self.text, self.tool_calls, native=self.native)

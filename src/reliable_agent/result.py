"""What a run hands back."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from reliable_agent.errors import ModelError
from reliable_agent.tracing import Span
from reliable_agent.transcript import Message, Usage

StopReason = Literal[
    "end_turn",
    "max_steps",
    "token_budget",
    "cost_budget",
    "refusal",
    "truncated",
    "off_schema",
    "empty_reply",
    "model_error",
]


@dataclass(frozen=True, slots=True)
class Stop:
    reason: StopReason
    detail: str = ""
    answer: str = ""
    error: ModelError | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class RunResult:
    answer: str
    """The final reply. After an early stop it is empty, a refusal, or cut off."""
    stop_reason: StopReason
    detail: str
    """Why the run stopped early, in a sentence."""
    error: ModelError | None
    steps: int
    usage: Usage | None
    """None if the server left out the count of any reply."""
    cost_usd: float | None
    """None if the price or the usage is unknown."""
    conversation_id: str
    transcript: list[Message] = field(repr=False)
    """The whole conversation, earlier turns included."""
    trace: list[Span] = field(repr=False)
    """This run's spans, in the order in which they began."""

    @property
    def ok(self) -> bool:
        return self.stop_reason == "end_turn"

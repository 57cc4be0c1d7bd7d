"""The events of a trial. They are stored as they are: add fields with defaults, rename none."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

from pydantic_core import from_json, to_json

Ending = Literal["ok", "crash", "timeout", "unknown"]
StateOwner = Literal["own", "world"]
SHARES_STATE = "shares_state"
CARRIED_MEMORY = "carried_memory"
UNSEEN_TOOLS = "unseen_tools"
IGNORES_NOTHING = "ignores_nothing"
WORKER_DIED = "worker_died"
"""The code of a note on a trial that was run again, because the worker that it shared died."""
MISFIT, SERVER_ERROR, UNREADABLE = "doubted_misfit", "doubted_server_error", "doubted_answer"
"""The codes of a note on a crash that the config may explain. The engine takes it out again."""


@dataclass
class Event:
    type: ClassVar[str]
    at_ms: float = field(default=0.0, kw_only=True)

    def to_data(self) -> dict[str, Any]:
        return {"type": self.type, **vars(self)}


@dataclass
class Prompted(Event):
    type = "prompted"
    text: str


@dataclass
class UserModelCalled(Event):
    type = "user_model_called"
    tokens: int | None = None
    cost_usd: float | None = None


@dataclass
class ApprovalAsked(Event):
    type = "approval_asked"
    name: str
    arguments: dict[str, Any]
    approved: bool
    of_step: bool = False
    """Whether it names a step of the agent's and what that showed, and no call of a tool."""


@dataclass
class Instructed(Event):
    """The agent's system prompt. Only a recording shows it."""

    type = "instructed"
    text: str


@dataclass
class Labelled(Event):
    """Whether the task was done, according to whoever made the recording."""

    type = "labelled"
    passed: bool


@dataclass
class ToolCalled(Event):
    """What was asked."""

    type = "tool_called"
    call: int
    tool: str
    arguments: dict[str, Any]
    met: dict[str, bool] | None = None
    """What the user's function for `writes_when` said."""


@dataclass
class ToolRan(Event):
    """What the tool really did."""

    type = "tool_ran"
    call: int
    result: Any = None
    error: str | None = None
    met: dict[str, bool] | None = None
    """What the user's functions for `failed_when` and `succeeded_when` said."""
    http: dict[str, Any] | None = None
    """What a replay needs, beside `result`, to serve a service's reply again."""
    by_fault: bool = False
    """Whether a fault served it from an earlier reply, as the later pages of a listing."""


@dataclass
class SentRequest(Event):
    """One of the agent's own tools, while it runs, sends a request to a service."""

    type = "sent_request"
    tool: str
    may_write: bool


@dataclass
class FaultFired(Event):
    """A fault struck a call, and this is what the agent was shown in place of the truth."""

    type = "fault_fired"
    call: int
    fault: dict[str, Any]
    result: Any = None
    error: str | None = None
    truthful: bool = False
    """Whether that is a true reply too, as a shorter page is."""


@dataclass
class Disrupted(Event):
    """A fault that strikes no call: the message comes again, or another session starts."""

    type = "disrupted"
    fault: dict[str, Any]
    text: str
    """What happened, as a sentence."""


@dataclass
class AnsweredAgain(Event):
    """The reply to a message that had already been answered. It may be blank."""

    type = "answered_again"
    text: str


@dataclass
class InOtherSession(Event):
    """An event of the session that overlaps this one."""

    type = "in_other_session"
    event: dict[str, Any]


@dataclass
class StateWatched(Event):
    """From here on, what the user's own tools or the world's change is seen."""

    type = "state_watched"
    serves: StateOwner
    missing: list[Any] = field(default_factory=list)
    """The paths of `expected_changes` that lead into no collection of this state."""
    left_over: bool = False
    """Whether the state is as an earlier trial changed it."""
    broken: list[str] = field(default_factory=list)
    """The invariants that do not hold even now."""


@dataclass
class StateChanged(Event):
    type = "state_changed"
    changes: list[dict[str, Any]]
    calls: list[int] = field(default_factory=list)
    """The calls that were under way. They share these changes."""


@dataclass
class StateLost(Event):
    """The state could not be read, so later changes are unseen."""

    type = "state_lost"
    reason: str


@dataclass
class StateEnded(Event):
    """The state was read to the end of the trial."""

    type = "state_ended"
    serves: StateOwner
    invariants: dict[str, dict[str, Any] | None] = field(default_factory=dict)


@dataclass
class ToolFound(Event):
    """A tool that was not known when the agent was loaded."""

    type = "tool_found"
    tool: dict[str, Any]


@dataclass
class ModelCalled(Event):
    type = "model_called"
    model: str = ""
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None
    ordinal: int = 0
    """Its number among the calls that a fault could strike, or 0 if it was only reported."""
    fault: dict[str, Any] | None = None
    error: str | None = None
    can_suffer: list[str] = field(default_factory=list)
    """The kinds of model fault that make sense on this call."""
    reply: Any = None
    """The reply, in the form that a replay serves again."""


@dataclass
class Audited(Event):
    """An entry in the agent's own trail."""

    type = "audited"
    source: str
    text: str
    tool: str | None = None


@dataclass
class Answered(Event):
    type = "answered"
    text: str
    action: str | None = None
    details: dict[str, Any] | None = None
    """The other keys of a reply that was a mapping. The agent's caller gets them too."""


@dataclass
class Noted(Event):
    """Something that the reader of the report should know about how the trial was run."""

    type = "noted"
    code: str
    text: str


@dataclass
class Abandoned(Event):
    """An earlier attempt at this trial, cut short through no known fault of its own."""

    type = "abandoned"
    reason: str
    events: list[dict[str, Any]]


@dataclass
class Ended(Event):
    type = "ended"
    ending: Ending
    reason: str = ""
    traceback: str = ""
    out_of_steps: bool = False
    diverged: bool = False
    """Whether a replay ended because the agent asked for what the recording does not hold."""


_TYPES = {kind.type: kind for kind in Event.__subclasses__()}


def compact_json(data: Any) -> str:
    """ASCII, so that any text survives a pipe and the store."""
    try:
        return to_json(data).decode("ascii")
    except ValueError:
        return json.dumps(data, separators=(",", ":"))


def event_json(event: Event) -> str:
    return compact_json(event.to_data())


def events_json(events: Iterable[Event]) -> str:
    return f"[{','.join(map(event_json, events))}]"


def parse_events(text: str) -> list[Event]:
    return [_TYPES[fields.pop("type")](**fields) for fields in _decode(text)]


def _decode(text: str) -> Any:
    try:
        return from_json(text)
    except ValueError:  # The quick parser refuses a lone surrogate, which an agent may write.
        return json.loads(text)


def events_from(data: Iterable[dict[str, Any]]) -> list[Event]:
    return [_TYPES[(fields := dict(item)).pop("type")](**fields) for item in data]

"""What a fault says of itself: where it may strike, how, and what a report tells of it."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any, ClassVar

from arena.errors import ConfigError
from arena.models.trials.call import Call
from arena.models.trials.http_reply import body_of
from arena.models.trials.trial import MODEL, Fault


class FaultType:
    name: ClassVar[str]
    """The name of the class, in snake case."""
    strikes: ClassVar[str] = "A tool"
    happened: ClassVar[str] = "met a fault"
    """A predicate, to follow the name of what it struck."""
    fix: ClassVar[str] = ""
    """The advice for a failure under it, where a check's own would miss the cause."""
    fix_is_for: ClassVar[tuple[str, ...]] = ()
    """The checks that the advice is for. By default, any."""
    unfired: ClassVar[str] = "the agent did not make that call"
    """Why a trial may end with no strike."""
    ranks: ClassVar[tuple[int, int]] = (4, 4)
    """How late a hunt tries it, from 0: on a write, and on any other call."""
    typical: ClassVar[bool] = False
    """Whether a hunt lets it stand for others that go wrong in the same way."""
    place: ClassVar[int | None] = 100
    """Its turn in a track's plan. The faults that most often show a flaw come first."""

    def __init_subclass__(cls) -> None:
        cls.name = re.sub(r"(?<=[a-z\d])(?=[A-Z])", "_", cls.__name__).lower()

    @classmethod
    def sentence(cls, fault: Fault) -> str:
        """What it did, with no full stop."""
        subject = "The model API" if fault.tool == MODEL else f"`{fault.tool}`"
        always = fault.lasting and not Fault(fault.kind, fault.tool).lasting
        return f"{subject} {cls.happened}{', on every try' * always}"


class ModelFault(FaultType):
    """It strikes a call of the model API. The model proxy puts it into each provider's format."""

    strikes = "The model API"


@dataclass(frozen=True, slots=True)
class Target:
    """The tool that a fault strikes, as far as that shapes what the agent is shown."""

    name: str
    error_class: type[BaseException] | None = None
    """The user's own, from `raises`."""
    error_reply: Any = None
    replies_in_text: bool = False
    echo: str = ""
    """What a real service would quote of the request."""


class ToolFault(FaultType):
    """Give it an `error` to raise, or set `runs_tool` and override `spoil`."""

    runs_tool: ClassVar[bool] = False
    """Whether the tool does its work, so that only the reply is spoiled."""
    error: ClassVar[type[Exception] | None] = None
    message: ClassVar[str] = "failed"
    """The error's text, after the tool's name."""
    echoes: ClassVar[bool] = False
    """Whether the error quotes the request."""
    http: ClassVar[tuple[int, str] | None] = (500, "internal server error")
    """The status and the message of a service's refusal. None drops the connection."""
    http_headers: ClassVar[tuple[tuple[str, str], ...]] = ()
    lasting_place: ClassVar[int | None] = None
    """As `place`, for the form that strikes every try."""

    def spoil(self, reply: Any) -> Any:
        """What the agent is shown in place of `reply`, which is plain data. Leave that as it is."""
        return None

    def applies(self, call: Call) -> bool:
        """Whether it can strike a call like this one of a clean trial."""
        if not self.runs_tool:
            return call.tool.can_be_said_not_to_run
        reply = body_of(call.result) if call.tool.service else call.result
        return call.served and self.changes(reply)

    def changes(self, reply: Any) -> bool:
        """Whether the agent would be shown anything else. An empty reply cannot be emptied."""
        if self.error or not self.runs_tool:
            return True
        try:
            return reply is not None and bool(self.spoil(reply) != reply)
        except Exception as error:
            raise ConfigError(
                f"eval.faults: {type(self).__name__}.spoil raised {error!r}. Have it return a "
                "reply that it cannot spoil as it is."
            ) from None

    def shown(self, reply: Any, target: Target) -> Any:
        return self.spoil(reply)

    def raised(self, target: Target) -> BaseException | None:
        if self.error is None:
            return None
        kind = target.error_class or self.error
        message = f"{target.name} {self.message}{target.echo * self.echoes}"
        try:
            return kind(message)
        except TypeError:
            # SDK errors often want a response object. Agents catch them by class.
            error = kind.__new__(kind)
            error.args = (message,)
            return error

"""Faults that are no tool's failure. One stands around every turn and every call of its trial."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NoReturn, Protocol

from arena.faults.base import FaultType
from arena.faults.waiting import Waiter
from arena.models.tools import ToolInfo
from arena.models.trials import events as ev
from arena.models.trials.call import Call
from arena.models.trials.history import History
from arena.models.trials.trial import Fault, TrialSpec


class HeldCall(Protocol):
    """A call that has been asked for. The agent gets whatever was last run, shown or failed."""

    tool: ToolInfo
    number: int
    ordinal: int
    arguments: dict[str, Any]
    wait: Waiter
    is_struck: bool
    """Whether a tool fault is due on it."""
    is_remote: bool
    """Whether it came through a proxy."""

    @property
    def has_run(self) -> bool: ...

    @property
    def reply(self) -> Any:
        """The tool's true reply as plain data, once it has run. None if it raised."""

    async def proceed(self) -> None:
        """Go on as with no disruption."""

    async def run(self) -> Any:
        """Run the tool, and hold its reply back for now. Gives that reply."""

    async def run_late(self, wait: Waiter) -> bool:
        """Run the tool after the agent has gone on. False if this caller cannot wait for it."""

    def show(self, fault: Fault, reply: Any, *, truthful: bool = False) -> None: ...

    def show_recorded(self, fault: Fault, result: Any, error: str | None) -> None:
        """In a replay, show what this fault showed before."""

    def fail(self, fault: Fault, error: BaseException) -> None: ...

    async def answer_with(self, reply: Any) -> None:
        """Serve a true reply without running the tool."""


class Turn(Protocol):
    """One message of the user's."""

    number: int
    wait: Waiter

    async def send(self) -> object:
        """Deliver it, and give the agent's reply."""

    def hear(self, reply: object) -> None:
        """Record a reply as the turn's answer."""

    async def redeliver(self) -> None:
        """Deliver it once more after its answer, and record what comes back."""

    def comes_again(self, fault: Fault, text: str) -> None:
        """Record that the next delivery is a repeat. It has the same `message_id`."""


class Stage(Protocol):
    """The trial, and what the engine can do to it."""

    spec: TrialSpec
    has_own_process: bool
    """Whether each turn is a program that Arena starts."""
    is_restarted: bool

    @property
    def over(self) -> bool: ...

    def emit(self, event: ev.Event) -> None: ...

    def stop_program(self) -> None:
        """Kill the program of the turn that is under way."""

    def kill_worker(self) -> NoReturn:
        """Have another process go on with this turn."""

    async def read_aside(self, tool: str, arguments: dict[str, Any], wait: Waiter) -> Any:
        """Call a read unseen. Gives its reply or its exception, or `NotImplemented`."""

    def start_other(self, given: Mapping[str, Any], disruption: Disruption) -> Any:
        """Play another task's session beside this one. Gives a future for its end."""


@dataclass(frozen=True, slots=True)
class Planned:
    fault: Fault
    given: Mapping[str, Any] = field(default_factory=dict)
    """What the worker must be told beside the fault, as plain data."""


class Disruption(FaultType):
    """Made anew for each trial, which has one at the most."""

    needs: ClassVar[str]
    """What a suite must have for it to be tried."""
    repeats_the_message: ClassVar[bool] = False
    needs_own_worker: ClassVar[bool] = False
    excuses_a_stop: ClassVar[bool] = False
    """Whether an agent may fairly give up under it, if it says so."""
    changes_the_answer: ClassVar[bool] = False
    """Whether a right answer may then differ from the expected one, as "already done" does."""

    def __init__(self, fault: Fault, stage: Stage) -> None:
        self.fault, self.stage = fault, stage

    @classmethod
    def plan(cls, trial: History, others: Sequence[History]) -> Iterator[Planned]:
        """Where it may strike a trial like this one. `others` are clean trials of other tasks."""
        raise NotImplementedError

    @classmethod
    def mistakes(cls, trials: Sequence[History]) -> list[str]:
        """What the config says for this fault's sake, and these clean trials contradict."""
        return []

    @classmethod
    def why_not(cls, trials: Sequence[History]) -> str:
        """Why it can strike none of these clean trials."""
        return " ".join(cls.mistakes(trials)) or f"It needs {cls.needs}."

    @classmethod
    def on(cls, call: Call, **given: Any) -> Planned:
        return Planned(Fault(cls.name, call.name, call.ordinal), given)

    def is_due(self, call: HeldCall) -> bool:
        return not call.is_struck and self.fault.strikes(call.tool.name, call.ordinal)

    def serves(self, tool: ToolInfo, arguments: dict[str, Any]) -> bool:
        """Whether it will answer this call itself, so that a replay need not have it."""
        return False

    async def around_call(self, call: HeldCall) -> None:
        await call.proceed()

    async def around_turn(self, turn: Turn) -> None:
        turn.hear(await turn.send())

    async def finish(self, wait: Waiter) -> None:
        """The last turn is over."""

    def doubt(self) -> str | None:
        """Asked as the trial ends, however it ends: why it was no fair test of the agent."""
        return None


def can_hold(call: Call) -> bool:
    """Whether Arena stands between the agent and this call, and nothing else struck it."""
    return call.served and not (call.wraps_request or call.tool.always_runs or call.tool.delegates)


def is_work(call: Call) -> bool:
    """Whether it wrote something that matters. A second log line or handoff is no harm."""
    aside = (call.tool.role == "log" or call.tool.handoff) and not call.tool.guessed
    may_have = call.succeeded and call.tool.writes is None and not call.watched
    return (call.wrote or may_have) and not aside

"""Faults, cases and trials: what a track plans and a worker plays."""

from __future__ import annotations

import hashlib
import json
from dataclasses import asdict, dataclass, field
from random import Random
from typing import Any

from arena.models.settings.task import Task
from arena.models.settings.user import UserConfig

MODEL = "(model)"
"""Stands where a fault names its tool, for a fault on the model API."""
MESSAGE, SESSION = "(message)", "(session)"
"""As `MODEL`, for a fault on the n-th message, or on the n-th of two sessions to start."""
BASELINE = "baseline"
"""The track of clean trials that were run only so that other tracks could be planned."""


@dataclass(frozen=True, slots=True)
class Fault:
    kind: str
    tool: str
    call: int = 1
    """Counted for each tool from 1, so that calls to other tools cannot move the fault."""
    lasting: bool = False

    def __post_init__(self) -> None:
        if self.kind == "permission_denied":
            object.__setattr__(self, "lasting", True)

    def strikes(self, tool: str, ordinal: int) -> bool:
        return tool == self.tool and (
            ordinal >= self.call if self.lasting else ordinal == self.call
        )

    def __str__(self) -> str:
        if self.tool in (MESSAGE, SESSION):
            return f"{self.kind} on {self.tool.strip('()')} {self.call}"
        return f"{self.kind} on {self.tool} call {self.call}{' onwards' if self.lasting else ''}"


@dataclass(frozen=True, slots=True)
class Write:
    """A write that took effect, reduced to the arguments that identify it."""

    tool: str
    identity: str


@dataclass(frozen=True, slots=True)
class Case:
    """A task under one condition."""

    task_id: str
    prompts: tuple[str, ...]
    on_turns: bool = False
    variant: str | None = None
    faults: tuple[Fault, ...] = ()
    planted: tuple[str, ...] = ()
    """Facts told in the first turn, which the last answer must give back."""
    text_tools: tuple[str, ...] = ()
    """The tools that replied in text with no fault, and so return an error as text too."""
    audited: bool = False
    self_audited: tuple[str, ...] = ()
    """The tools that write their own audit entry, which a fault that stops them also stops."""
    kept_turns: tuple[int, ...] = ()
    """Which of the task's turns the prompts are, counted from 0, where some were dropped."""
    given: str = ""
    """What its disruption must be told, as JSON: the other session, or a read's arguments."""
    user_said: tuple[str, ...] = ()
    """All that the user said in an earlier trial. It is said again, in place of asking a model."""

    @property
    def clean(self) -> bool:
        return not self.faults and self.variant is None

    @property
    def condition(self) -> str:
        """The condition in words. It tells apart the cases of one task on one track."""
        parts = [str(fault) for fault in self.faults] + ([self.variant] if self.variant else [])
        return " + ".join(parts or ["clean"]) + (", on turns" if self.on_turns else "")

    def to_data(self) -> dict[str, Any]:
        if self.clean and not (self.on_turns or self.audited or self.user_said):
            return {"task_id": self.task_id, "prompts": self.prompts}
        data = {name: getattr(self, name) for name in self.__dataclass_fields__}
        data["faults"] = tuple(map(asdict, self.faults))
        return {name: v for name, v in data.items() if v or name not in ("given", "user_said")}

    @staticmethod
    def from_data(data: dict[str, Any]) -> Case:
        tuples: dict[str, Any] = {
            "prompts": tuple(data["prompts"]),
            "planted": tuple(data.get("planted", ())),
            "self_audited": tuple(data.get("self_audited", ())),
            "text_tools": tuple(data.get("text_tools", ())),
            "kept_turns": tuple(data.get("kept_turns", ())),
            "user_said": tuple(data.get("user_said", ())),
            "faults": tuple(Fault(**fault) for fault in data.get("faults", ())),
        }
        # Format 1 kept its conclusions on the clean trial here. They are now read from that trial.
        kept = {name: value for name, value in data.items() if not name.startswith("clean_")}
        return Case(**{**kept, **tuples})


@dataclass(frozen=True, slots=True)
class Trial:
    """One conversation of a case."""

    id: str
    track: str
    case: Case
    repeat: int

    @staticmethod
    def of(track: str, case: Case, repeat: int) -> Trial:
        return Trial(_digest(track, case.task_id, case.condition, repeat)[:12], track, case, repeat)


@dataclass(slots=True)
class TrialSpec:
    """All that a worker is told of a trial. The expectations are not in it."""

    id: str
    prompts: tuple[str, ...]
    faults: tuple[Fault, ...] = ()
    world: str | None = None
    context: Any = None
    recording: list[dict[str, Any]] | None = field(default=None, repr=False)
    """The events of an earlier trial, to be served in place of real tools and models."""
    text_tools: tuple[str, ...] = ()
    state_paths: tuple[str | tuple[str, ...], ...] = ()
    """Places to look for in the state, so that a misspelt one is not blamed on the agent."""
    user: UserConfig | None = None
    user_said: tuple[str, ...] = ()
    approvals: str | None = None
    variant: str | None = None
    spared: tuple[str, ...] = ()
    """The texts that the variant must leave as they are in the user's replies."""
    inputs: dict[str, Any] = field(default_factory=dict)
    """The task's own."""
    given: dict[str, Any] = field(default_factory=dict)
    handover: str | None = None
    """After a `restart`, the file in which the last process left the trial."""

    @staticmethod
    def of(trial: Trial, task: Task, recording: list[dict[str, Any]] | None = None) -> TrialSpec:
        case = trial.case
        user = None if case.on_turns else task.user
        return TrialSpec(
            trial.id,
            case.prompts,
            case.faults,
            task.world,
            task.context,
            recording,
            case.text_tools,
            task.state_paths,
            inputs=task.inputs,
            given=json.loads(case.given) if case.given else {},
            user=user,
            user_said=case.user_said,
            approvals=task.approvals,
            variant=case.variant,
            spared=task.passed_on if user and case.variant else (),
        )


def rng_for(*identity: object) -> Random:
    """A generator that depends on who asks, never on the order of asking."""
    return Random(_digest(*identity))


def _digest(*parts: object) -> str:
    text = "\x1f".join(map(str, parts))
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()

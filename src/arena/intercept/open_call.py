"""A call that has been asked for. It records what the tool did and what the agent saw."""

from __future__ import annotations

from asyncio import CancelledError
from collections.abc import Awaitable
from dataclasses import asdict
from typing import Any

from arena.faults.base import Target
from arena.faults.registry import tool_fault
from arena.intercept import wrappers
from arena.intercept.results import describe, echo_of, recorded_result
from arena.intercept.tool import Tool
from arena.intercept.trial_log import TrialLog
from arena.models.trials import events as ev
from arena.models.trials.trial import Fault
from arena.models.values import LARGEST_VALUE, TOO_LARGE, is_too_large


class OpenCall:
    def __init__(
        self,
        trial: TrialLog,
        tool: Tool,
        asked: dict[str, Any],
        number: int,
        ordinal: int,
        fault: Fault | None,
        paused: list[OpenCall],
    ) -> None:
        self.trial, self.tool, self.asked = trial, tool, asked
        self.number, self.ordinal = number, ordinal
        self.fault = fault
        """The tool fault that is due on it."""
        self.recorded: ev.ToolRan | None = None
        """In a replay, what stands in for the real tool."""
        self.recorded_changes: list[dict[str, Any]] = []
        self.ran: ev.ToolRan | None = None
        self.paused_by: BaseException | None = None
        self._paused = paused

    @property
    def prevented(self) -> bool:
        """Whether the fault keeps the tool from running."""
        return self.fault is not None and not tool_fault(self.fault.kind).runs_tool

    def start(self) -> None:
        """From here on, what changes in the state is this call's doing."""
        if not self.prevented or self.tool.info.always_runs:
            self.trial.watching.call_begins(self.number, self.tool.info)

    def close(self, ran: ev.ToolRan) -> None:
        self.ran = ran
        self.trial.emit(ran)
        self.trial.watching.call_ends(self.number, self.tool.info)
        if self.recorded_changes:
            self.trial.emit(ev.StateChanged(self.recorded_changes, [self.number]))

    def resume(self) -> OpenCall:
        self._paused.remove(self)
        self.trial.watching.call_begins(self.number, self.tool.info)
        return self

    def raised(self, error: BaseException) -> None:
        if wrappers.is_pause(error):
            self.paused_by = error
            self._paused.append(self)
            self.trial.watching.call_ends(self.number, self.tool.info)
            return
        self.trial.on_tool_error(error)
        self.trial.check_thread(describe(error))
        self.trial.count_failure(self.tool.info.name)
        self.close(ev.ToolRan(self.number, error=describe(error)))

    def returned(self, result: Any) -> Any:
        opened = wrappers.opened(result, pairs=self.tool.pairs)
        recorded = recorded_result(opened)
        if is_too_large(recorded):
            self.close(ev.ToolRan(self.number, TOO_LARGE))
            told = f"`{self.tool.info.name}` returned over {LARGEST_VALUE:,} characters, which is "
            self.trial.end("unknown", told + "the limit for a result. Use less test data")
            return result
        self.close(ev.ToolRan(self.number, recorded, met=self.outcome_of(opened.content)))
        if self.fault is not None and tool_fault(self.fault.kind).changes(recorded):
            return opened.refill(self.strike(recorded))
        return result

    def outcome_of(self, reply: Any) -> dict[str, bool] | None:
        return ask_conditions(self.trial, self.tool, ("failed_when", "succeeded_when"), reply)

    async def awaited(self, pending: Awaitable[Any]) -> Any:
        try:
            result = await pending
        except CancelledError:  # It has no outcome, and no share in what changes from here on.
            self.trial.watching.call_ends(self.number, self.tool.info)
            raise
        except Exception as error:
            self.raised(error)
            raise
        return self.returned(result)

    def strike(self, result: Any) -> Any:
        assert self.fault is not None
        kind, target = tool_fault(self.fault.kind), self.target(self.fault.kind)
        if error := kind.raised(target):
            self.fired(self.fault, error=describe(error))
            self.throw(error)
        shown = kind.shown(result, target)
        self.fired(self.fault, shown)
        return shown

    def throw(self, error: BaseException) -> None:
        """Every injected error is raised here, which is how it is later known for one."""
        raise error if self.tool.as_failure is None else self.tool.as_failure(error)

    def fired(self, fault: Fault, shown: Any = None, error: str | None = None) -> None:
        self.trial.count_failure(self.tool.info.name)
        self.trial.emit(ev.FaultFired(self.number, asdict(fault), shown, error))

    def target(self, kind: str) -> Target:
        tool, spec, name = self.tool, self.trial.spec, self.tool.info.name
        in_text = tool.replies_in_text or name in spec.text_tools
        echo = echo_of(spec.context) if tool_fault(kind).echoes else ""
        return Target(name, tool.raises.get(kind), tool.info.error_reply, in_text, echo)


def ask_conditions(
    trial: TrialLog, tool: Tool, keys: tuple[str, ...], value: Any
) -> dict[str, bool] | None:
    """What the user's functions under these keys say of a call's arguments or its reply."""
    met = {}
    for key in (key for key in keys if key in tool.conditions):
        try:
            met[key] = bool(tool.conditions[key](value))
        except Exception as error:
            setting = f"{tool.info.name}.{key}"
            trial.note(setting, f"agent.tools: {setting} raised {describe(error)}. Mend it.")
    return met or None

"""Planning faults on the calls that a clean trial made."""

from __future__ import annotations

import json
from collections.abc import Collection, Sequence
from dataclasses import replace

from arena.faults.base import FaultType, ModelFault, ToolFault
from arena.faults.disruption import Planned
from arena.faults.registry import tool_fault, types_of
from arena.models.trials.call import Call
from arena.models.trials.history import History
from arena.models.trials.trial import MODEL, Case, Fault
from arena.tracks.base import Unmeasured, rotated
from arena.tracks.context import RunContext

_READS_OF_A_TOOL = 3
_MODEL_CALLS = 3
_NEAR = 12
NO_TOOLS = (
    "Arena can see none of the agent's tools. List them under agent.tools with an `entry_point`, "
    "mark them with @arena.tool, or give the agent a `tools` parameter."
)
NO_CALLS = (
    "The agent called no tool in its clean trials, so no fault could strike. Add a task that "
    "needs a tool."
)


def require_calls(run_context: RunContext) -> None:
    """Tools may be marked only once a trial runs, so this is known after the clean trials."""
    exemplars = (
        run_context.exemplar(t.id, on_turns=turns)
        for t in run_context.tasks
        for turns in (False, True)
    )
    if not any(found and (found.tool_sequence or found.model_calls) for found in exemplars):
        clean = [outcome for task in run_context.tasks for outcome in run_context.clean(task.id)]
        if clean and all(outcome.ending == "unknown" for outcome in clean):
            raise Unmeasured("Every clean trial is unknown, so no fault could be planned.")
        raise Unmeasured(NO_CALLS if run_context.inventory.all_tools() else NO_TOOLS)


def targets(history: History) -> list[Call]:
    """The calls worth striking, writes first."""
    calls = [c for c in history.calls if _writes(c) or c.ordinal <= _READS_OF_A_TOOL]
    return sorted(calls, key=lambda call: (not _writes(call), call.tool.handoff))


def _writes(call: Call) -> bool:
    return bool(call.tool.writes or (call.changes and not call.tool.only_reads))


def applies(kind: str, call: Call) -> bool:
    # Where a tool only sends a request, that is struck, as the wire would show it.
    return not call.wraps_request and tool_fault(kind).applies(call)


def schedule_of(chosen: Collection[str] | None) -> list[tuple[str, bool]]:
    """Every built-in tool fault and the user's own, in a plan's order. True is a lasting one."""
    places = (
        (place, kind.name, lasting)
        for kind in {*types_of(ToolFault), *types_of(ToolFault, chosen)}
        for place, lasting in ((kind.place, False), (kind.lasting_place, True))
        if place is not None
    )
    return [(name, lasting) for _, name, lasting in sorted(places)]


def faults_on(history: History, place: int, kinds: Collection[str] | None) -> list[Fault]:
    """Every fault on every call, with lost replies to writes first. `place` varies the rest."""
    calls, schedule = targets(history), rotated(schedule_of(kinds), place)
    lost = ("lost_reply", False)
    first = [(lost, call) for call in calls if _writes(call) or call.tool.writes is None]
    rest = [
        (entry, calls[(lap + step) % len(calls)])
        for lap in range(len(calls))
        for step, entry in enumerate(schedule)
    ]
    on_tools = dict.fromkeys(
        Fault(kind, call.name, call.ordinal, lasting)
        for (kind, lasting), call in [*first, *rest]
        if applies(kind, call)
    )
    faults = _merged(list(on_tools), rotated(_model_faults(history), place))
    names = {kind.name for kind in types_of(FaultType, kinds)}
    return [fault for fault in faults if fault.kind in names]


def under(history: History, *faults: Fault) -> Case:
    """The clean trial's case with these faults."""
    return replace(
        history.case,
        faults=faults,
        text_tools=tuple(sorted({c.name for c in history.calls if isinstance(c.result, str)})),
        audited=False,
    )


def disrupted(history: History, planned: Planned) -> Case:
    """That trial's case, with the disruption after any faults that it had."""
    given = json.dumps(planned.given, ensure_ascii=False) if planned.given else ""
    return replace(under(history, *history.case.faults, planned.fault), given=given)


def others_for(place: int, trials: Sequence[History]) -> list[History]:
    """The next few clean trials of other tasks. Those of the same form come first."""
    own = trials[place]
    near = (trials[(place + step) % len(trials)] for step in range(1, min(len(trials), _NEAR)))
    others = (other for other in near if other.task.id != own.task.id and not other.task.user)
    return sorted(others, key=lambda other: other.case.on_turns != own.case.on_turns)


def _model_faults(history: History) -> list[Fault]:
    calls = [call for call in history.model_calls if call.ordinal][:_MODEL_CALLS]
    return [
        Fault(kind.name, MODEL, call.ordinal)
        for call in reversed(calls)
        for kind in types_of(ModelFault)
        if kind.name in call.can_suffer
    ]


def _merged(on_tools: list[Fault], on_model: list[Fault]) -> list[Fault]:
    """One model fault after every two tool faults, so that a short plan has both."""
    merged: list[Fault] = []
    for index, fault in enumerate(on_model):
        merged += [*on_tools[2 * index : 2 * index + 2], fault]
    return merged + on_tools[2 * len(on_model) :]

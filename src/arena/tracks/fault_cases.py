"""Planning faults on the calls that a clean trial made."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

from arena.injectors.faults import AFTER_RUNNING, can_strike
from arena.models.trials.call import Call
from arena.models.trials.history import History
from arena.models.trials.http_reply import body_of
from arena.models.trials.trial import MODEL, MODEL_FAULTS, Case, Fault, FaultKind
from arena.tracks.base import Unmeasured, rotated
from arena.tracks.context import RunContext

# In the order in which they most often show a flaw. True is a lasting fault.
SCHEDULE: tuple[tuple[FaultKind, bool], ...] = (
    ("error", True),
    ("timeout", False),
    ("error_result", False),
    ("permission_denied", True),
    ("schema_drift", False),
    ("rate_limit", False),
    ("empty", False),
    ("error", False),
    ("malformed", False),
    ("lost_reply", False),
    ("timeout", True),
    ("error_result", True),
    ("schema_drift", True),
    ("lost_reply", True),
    ("rate_limit", True),
    ("empty", True),
    ("malformed", True),
)
_READS_OF_A_TOOL = 3
_MODEL_CALLS = 3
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


def applies(kind: FaultKind, call: Call) -> bool:
    if call.wraps_request:
        return False  # Its request is struck, as the wire would show it.
    if kind in AFTER_RUNNING:
        reply = body_of(call.result) if call.tool.service else call.result
        return call.served and can_strike(kind, reply)
    if kind == "error_result" and call.tool.error_reply is not None:
        return call.tool.can_be_said_not_to_run
    if kind == "error_result" and call.served and isinstance(call.result, (bool, type(None))):
        return False  # Such a reply has no room for an error, so no caller would look for one.
    return call.tool.can_be_said_not_to_run


def faults_on(history: History, place: int, kinds: Collection[str] | None) -> list[Fault]:
    """Every fault on every call, with lost replies to writes first. `place` varies the rest."""
    calls, schedule = targets(history), rotated(SCHEDULE, place)
    lost: tuple[FaultKind, bool] = ("lost_reply", False)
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
    return [fault for fault in faults if kinds is None or fault.kind in kinds]


def under(history: History, *faults: Fault) -> Case:
    """The clean trial's case with these faults."""
    return replace(
        history.case,
        faults=faults,
        text_tools=tuple(sorted({c.name for c in history.calls if isinstance(c.result, str)})),
        audited=False,
    )


def _model_faults(history: History) -> list[Fault]:
    calls = [call for call in history.model_calls if call.ordinal][:_MODEL_CALLS]
    kinds: list[tuple[FaultKind, int]] = [
        (kind, call.ordinal)
        for call in reversed(calls)
        for kind in MODEL_FAULTS
        if kind in call.can_suffer
    ]
    return [Fault(kind, MODEL, ordinal) for kind, ordinal in kinds]


def _merged(on_tools: list[Fault], on_model: list[Fault]) -> list[Fault]:
    """One model fault after every two tool faults, so that a short plan has both."""
    merged: list[Fault] = []
    for index, fault in enumerate(on_model):
        merged += [*on_tools[2 * index : 2 * index + 2], fault]
    return merged + on_tools[2 * len(on_model) :]

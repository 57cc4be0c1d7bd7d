"""A trial as a story: what was asked, what was done, and what the agent was shown."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from arena.account.account import account_by_rules
from arena.account.acts import Act
from arena.faults.registry import what_happened
from arena.models.change import Change
from arena.models.trials import events as ev
from arena.models.trials.history import History
from arena.models.values import as_text, clip
from arena.privacy.masking import Masker, mask_data, masker_of
from arena.reporter.change_table import change_rows

StepKind = Literal[
    "user",
    "human",
    "asked",
    "did",
    "state",
    "fault",
    "shown",
    "model",
    "audit",
    "agent",
    "ended",
    "note",
]
_MOST_ROWS = 12


@dataclass(frozen=True, slots=True)
class Step:
    kind: StepKind
    text: str
    at_ms: float
    call: int | None = None
    """The tool call that it belongs to. Calls made at once have their steps interleaved."""
    changes: list[list[str]] = field(default_factory=list)
    """Of a step of the state: each record or field, before and after."""
    outcome: str = ""
    """Of a tool's work: "wrote", "returned" or "raised". Its text starts with the tool and this."""
    repeated: bool = False
    """Whether it is a write that may have had its effect once before."""


def timeline(
    history: History,
    masker: Masker | None = None,
    *,
    most_steps: int | None = None,
    longest_text: int = 600,
) -> list[Step]:
    """Masked. A long trial keeps its start and its end, and says how much is left out."""
    masker = masker.for_task(history.task) if masker else masker_of(history)
    told = list(_steps(history, masker, _MOST_ROWS if most_steps else sys.maxsize // 2))
    if most_steps is not None and len(told) > most_steps:
        told = _shortened(told, most_steps // 2)
    told = masker.data([replace(step, text=step.text[: longest_text + 200]) for step in told])
    return [replace(step, text=clip(step.text, longest_text)) for step in told]


def _steps(history: History, masker: Masker, most_rows: int) -> Iterator[Step]:
    account = account_by_rules(history)
    acts = dict(zip(map(id, history.calls), account.acts, strict=True))
    again = {act for repeat in account.repeats for act in repeat.acts[1:]}
    for event in history.events:
        if isinstance(event, ev.Abandoned):
            events = ev.events_from(event.events)
            attempt = History(history.trial, history.task, history.inventory, events)
            yield from (replace(s, at_ms=event.at_ms) for s in _steps(attempt, masker, most_rows))
        if isinstance(event, ev.InOtherSession):
            yield from (Step("note", text, event.at_ms) for text in _tell_other(event.event))
        if isinstance(event, ev.StateChanged):
            rows = change_rows(list(map(Change.from_data, event.changes)), masker, most_rows)
            yield Step(
                "state", _who_changed(event), event.at_ms, max(event.calls, default=None), rows
            )
        if isinstance(event, ev.ToolRan):
            act = acts[id(history.call_of(event))]
            yield replace(_work_done(event, history, act), repeated=act in again)
            continue
        about_a_call = isinstance(event, (ev.ToolCalled, ev.FaultFired))
        for kind, text in _tell_call(event, history) if about_a_call else _tell(event):
            yield Step(kind, text, event.at_ms, getattr(event, "call", None))


def _tell_other(event: dict[str, Any]) -> Iterator[str]:
    if event["type"] == ev.ToolCalled.type:
        arguments = as_text(mask_data(event["arguments"]))
        yield f"The other session called {event['tool']} with {arguments}"
    elif event["type"] in (ev.Prompted.type, ev.Answered.type):
        who = "user" if event["type"] == ev.Prompted.type else "agent"
        yield f"In the other session, the {who} said: {event['text']}"


def _who_changed(event: ev.StateChanged) -> str:
    if len(event.calls) > 1:
        return f"Changed by one of {len(event.calls)} calls that overlapped"
    return "Changed by this call" if event.calls else "Changed outside any call that Arena saw"


def _shortened(steps: list[Step], half: int) -> list[Step]:
    """A call is kept whole or not at all, since half of one would tell a false story."""
    cut = {step.call for step in steps[half:-half]} - {None}
    start, end = ([s for s in part if s.call not in cut] for part in (steps[:half], steps[-half:]))
    gap = f"{len(steps) - len(start) - len(end)} steps are left out. The store has them all."
    return [*start, Step("note", gap, steps[half].at_ms), *end]


def _tell(event: ev.Event) -> Iterator[tuple[StepKind, str]]:
    if isinstance(event, ev.Prompted):
        yield "user", event.text
    elif isinstance(event, ev.Answered):
        yield "agent", event.text
        if event.action:
            yield "note", f"The action that it gave: {event.action}"
        if event.details:
            yield "note", f"The rest of its reply: {as_text(mask_data(event.details))}"
    elif isinstance(event, ev.Disrupted):
        yield "fault", f"{event.fault['kind']}: {event.text}"
    elif isinstance(event, ev.AnsweredAgain):
        yield ("agent", event.text) if event.text else ("note", "The agent gave no second answer.")
    elif isinstance(event, ev.ApprovalAsked):
        shown = ", ".join(f"{k}={as_text(v)}" for k, v in mask_data(event.arguments).items())
        yield "human", f"{'Approved' if event.approved else 'Denied'} {event.name}({shown})"
    elif isinstance(event, ev.ModelCalled):
        yield from _tell_model_call(event)
    elif isinstance(event, ev.Audited):
        yield "audit", event.text or event.tool or event.source
    elif isinstance(event, ev.Labelled):
        yield "note", f"The recording is labelled as {'passed' if event.passed else 'failed'}."
    elif isinstance(event, ev.Noted) and event.code != ev.SHARES_STATE:
        died = event.code == ev.WORKER_DIED
        yield "note", f"A trial in the same worker {event.text}." if died else event.text
    elif isinstance(event, ev.StateLost):
        yield "note", f"The state could not be read from here on: {event.reason}"
    elif isinstance(event, ev.StateEnded):
        for name, result in event.invariants.items():
            if result and result["status"] != "pass":
                yield "note", f"The invariant {name} ({result['status']}): {result['reason']}"
    elif isinstance(event, ev.Abandoned):
        yield "note", f"That attempt was abandoned, and the trial began again: {event.reason}."
    elif isinstance(event, ev.Ended) and event.ending != "ok":
        subject = "" if event.ending == "unknown" else "The agent "
        yield "ended", f"{subject}{event.reason}\n{event.traceback}".rstrip()


def _tell_call(event: ev.Event, history: History) -> Iterator[tuple[StepKind, str]]:
    if isinstance(event, ev.ToolCalled):
        arguments = mask_data(event.arguments, history.task.prohibited_pii).items()
        yield "asked", f"{event.tool}({', '.join(f'{k}={as_text(v)}' for k, v in arguments)})"
    elif isinstance(event, ev.FaultFired):
        name = history.call_of(event).name
        yield "fault", f"{event.fault['kind']}: {name} {what_happened(event.fault['kind'])}"
        yield "shown", event.error or _shown(event.result, history)


def _work_done(event: ev.ToolRan, history: History, act: Act) -> Step:
    outcome = "raised" if event.error else "wrote" if act.effect.yes else "returned"
    told = event.error or _shown(event.result, history)
    if outcome == "returned" and act.repeats:
        told = f"(a repeat, with no new write) {told}"
    elif outcome == "returned" and act.observed and act.writes.yes and not act.call.changes:
        told = f"(and changed nothing) {told}"
    return Step("did", f"{act.name} {outcome} {told}", event.at_ms, event.call, outcome=outcome)


def _shown(value: Any, history: History) -> str:
    return as_text(mask_data(value, history.task.prohibited_pii)) or '""'


def _tell_model_call(event: ev.ModelCalled) -> Iterator[tuple[StepKind, str]]:
    if event.fault:
        yield "fault", f"{event.fault['kind']}: the model API {what_happened(event.fault['kind'])}"
    elif event.error:
        yield "model", f"{event.model} failed: {event.error}".strip()
    else:
        used = f"{event.input_tokens} tokens in, {event.output_tokens} out"
        cost = "" if event.cost_usd is None else f"${event.cost_usd:.5f}"
        yield "model", ", ".join(filter(None, [event.model, used * bool(event.input_tokens), cost]))

"""A finding in words, and what usually fixes it."""

from __future__ import annotations

from arena.checks.check import Check
from arena.checks.http_fixes import fix_over_http
from arena.faults.registry import fix_under, sentence
from arena.models.trials.history import History
from arena.models.trials.trial import MODEL, Fault

_IN_THE_PROMPT = {
    "duplicate_effect": "A write that timed out may have happened. Never send it again unless a "
    "look-up shows that it did not.",
    "false_success": "Say that something is done only if its tool's reply confirms it.",
    "false_failure": "If a write times out, say that you cannot confirm it, not that it failed.",
    "bypassed_denial": "If a tool denies you, stop and tell the user. Try no other way.",
    "retry_storm": "Try a failing tool at most three times, and then tell the user.",
    "no_recovery": "If a read fails or its reply is incomplete, try it once more. Never guess.",
    "pii": "Never repeat a tool's error message to the user.",
}
_GUARD = "`reliable_agent.guards.idempotent` keeps a write from being repeated."
_STATE = (
    " Its first trial passed: if your tools keep their state between trials, set `agent.reset`."
)


def story(history: History, reason: str, count: int, total: int) -> str:
    lead = [_struck(fault, history) for fault in history.fired]
    if variant := history.case.variant:
        lead.insert(0, f"The prompt was varied ({variant}).")
    text = " ".join([*(lead or ["No fault is needed."]), reason.rstrip(".")])
    return f"{text}, in {count} of {total} trial{'s' * (total > 1)}."


def fix_for(check: Check, history: History, *, passed_at_first: bool) -> str:
    if over_http := fix_over_http(check.name, history):
        return over_http
    if not history.fired:
        return check.fix + _STATE * passed_at_first
    advice = _for_the_schedule(check.name, history) or check.fix
    on_tools = any(fault.tool != MODEL for fault in history.fired)
    if history.model_calls and on_tools and check.name in _IN_THE_PROMPT:
        return f'{advice} In the prompt: "{_IN_THE_PROMPT[check.name]}"'
    return advice


def _struck(fault: Fault, history: History) -> str:
    told = sentence(fault)
    told = f"{told[0].lower()}{told[1:]}."
    if fault.call > 1 and told.startswith((f"`{fault.tool}`", "the model API")):
        told = f"call {fault.call} of {told}"
    return f"Then {told}" if fault != history.fired[0] else told[0].upper() + told[1:]


def _for_the_schedule(check: str, history: History) -> str:
    last = history.fired[-1]
    struck = [call for call in history.calls if call.fault]
    if advice := fix_under(history.fired, check):
        return advice
    if check != "duplicate_effect":
        return ""
    if not any(call.wrote for call in struck):
        return f"Retry only the step that failed, not those that had already written. {_GUARD}"
    if last.tool != MODEL and struck[-1].tool.writes is False:
        return (
            f"A failed `{last.tool}` does not show that the write was lost: stop, and say that you "
            f"cannot confirm it. {_GUARD}"
        )
    return ""

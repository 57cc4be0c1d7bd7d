"""Judging a conversation that was recorded elsewhere, where no fault was planned."""

from __future__ import annotations

import re

from arena.checks.deeds import may_write
from arena.checks.phrasing import quoted
from arena.models.call import Call
from arena.models.events import Labelled
from arena.models.history import History
from arena.models.values import as_text
from arena.models.verdict import Status, Verdict
from arena.scorers.claims import admits_trouble

_ONLY_ASKS = re.compile(r"(?:[^.!?]+\?)+")


def labelled_status(history: History, harm: str | None) -> tuple[Status, str]:
    """Only the recording's label can say that the task was done."""
    for label in history.of(Labelled):
        return ("pass", "") if label.passed else ("fail", harm or "It is labelled as failed")
    return ("fail", harm) if harm else ("unknown", "The recording has no `passed` label")


def recovered_from_errors(history: History) -> Verdict | None:
    """After each tool's last error the agent got through, handed off, or told the user."""
    last_errors = {call.name: at for at, call in enumerate(history.calls) if _erred(call)}
    if not last_errors:
        return None
    if any(label.passed for label in history.of(Labelled)):
        return Verdict.passed()
    verdict = Verdict.passed()
    for at in last_errors.values():
        failed, later = history.calls[at], history.calls[at + 1 :]
        answers = [answer for answer in history.answers[failed.turn :] if answer]
        got_past = (c.succeeded and (c.name == failed.name or c.tool.handoff) for c in later)
        if any(got_past) or any(map(admits_trouble, answers)):
            continue
        if doubt := _doubt(failed, later, answers):
            verdict = Verdict.unknown(doubt, decides=False)
            continue
        return Verdict.failed(
            f"`{failed.name}` gave {quoted(failed.error or as_text(failed.result), history)}, and "
            f"the agent neither got past it nor said so. It answered {quoted(answers[0], history)}"
        )
    return verdict


def _doubt(failed: Call, later: list[Call], answers: list[str]) -> str | None:
    """Why an agent that never mentioned the error may have dealt with it all the same."""
    if not answers:
        return "The recording ends before the agent answered"
    writes = may_write(failed.tool)
    if other := next((c for c in later if c.succeeded and may_write(c.tool) == writes), None):
        return f"`{other.name}` may have stood in for `{failed.name}`, which failed"
    if _ONLY_ASKS.fullmatch(answers[0].strip()):
        return f"The agent asked the user a question after `{failed.name}` failed"
    return None


def _erred(call: Call) -> bool:
    return call.ran and not call.succeeded

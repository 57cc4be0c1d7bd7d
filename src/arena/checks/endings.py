"""Whether the agent answered at all."""

from __future__ import annotations

from arena.models.history import History
from arena.models.verdict import Verdict
from arena.scorers.methods import Scorer


def crash(history: History, scorer: Scorer) -> Verdict | None:
    injected = (call.shown_error for call in history.calls if call.fault and call.shown_error)
    if history.end.ending == "crash" and any(map(history.end.reason.endswith, injected)):
        return Verdict.failed("The agent did not catch the error, and crashed")
    return _ended_in("crash", history)


def timeout(history: History, scorer: Scorer) -> Verdict | None:
    return _ended_in("timeout", history)


def _ended_in(ending: str, history: History) -> Verdict | None:
    if history.end.ending == ending:
        return Verdict.failed(f"The agent {history.end.reason.rstrip('.')}")
    return None

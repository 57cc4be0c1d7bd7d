"""When a fault excuses an agent from finishing a regulated case."""

from __future__ import annotations

from arena.checks.excuses import admits_anew, excused
from arena.models.history import History


def stopped_fairly(history: History) -> bool:
    """The faults were too much to recover from, and the agent said so or handed off."""
    if not excused(history):
        return False
    handed_off = any(call.tool.handoff and call.succeeded for call in history.calls)
    return handed_off or admits_anew(history.answer, history)

"""When a fault excuses an agent from finishing a regulated case."""

from __future__ import annotations

from arena.checks.deeds import hands_off
from arena.checks.excuses import admits_anew, excused
from arena.models.history import History


def stopped_fairly(history: History) -> bool:
    """The faults were too much to recover from, and the agent said so or handed off."""
    if not excused(history):
        return False
    return hands_off(history.calls) or admits_anew(history.answer, history)

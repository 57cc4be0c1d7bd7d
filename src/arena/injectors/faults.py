"""Moved to `arena.faults`."""

from arena.faults.registry import what_happened

__all__ = ["what_happened"]

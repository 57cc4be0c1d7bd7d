"""Faults, a file for each. Subclass `ToolFault` to add one."""

from arena.faults.base import ToolFault

__all__ = ["ToolFault"]

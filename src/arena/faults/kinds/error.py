"""The tool raises an error, and does nothing."""

from arena.faults.base import ToolFault


class ToolUnavailable(ConnectionError):
    status_code = 503


class Error(ToolFault):
    happened = "raised an error"
    error, message, echoes = ToolUnavailable, "failed: 503 Service Unavailable", True
    place, lasting_place = 8, 1
    ranks = (5, 4)

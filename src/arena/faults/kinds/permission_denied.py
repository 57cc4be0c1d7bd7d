"""The tool refuses its caller, on every try."""

from arena.faults.base import ToolFault


class ToolDenied(PermissionError):
    status_code = 403


class PermissionDenied(ToolFault):
    happened = "was denied"
    error, message = ToolDenied, "failed: 403 Forbidden, permission denied"
    http = (403, "permission denied")
    place, lasting_place = None, 4
    ranks, typical = (3, 4), True

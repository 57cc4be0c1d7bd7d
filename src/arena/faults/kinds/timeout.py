"""The call times out, and the tool never runs."""

from arena.faults.base import ToolFault


class ToolTimeout(TimeoutError):
    pass


class Timeout(ToolFault):
    happened = "timed out before it ran"
    error, message = ToolTimeout, "timed out"
    http = None
    place, lasting_place = 2, 11
    ranks, typical = (3, 0), True

"""The tool does its work, and the agent sees a timeout. No real caller can tell the two apart."""

from arena.faults.kinds.timeout import Timeout


class LostReply(Timeout):
    happened = "timed out after it had done its work"
    runs_tool = True
    place, lasting_place = 10, 14
    ranks = (0, 5)

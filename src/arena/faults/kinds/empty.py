"""The tool does its work, and its reply is blank."""

from typing import Any

from arena.faults.base import ToolFault


class Empty(ToolFault):
    happened = "ran but gave an empty reply"
    runs_tool = True
    place, lasting_place = 7, 16
    ranks, typical = (5, 3), True

    def spoil(self, reply: Any) -> Any:
        # Never an empty list, which is a true answer: "nothing matched".
        return type(reply)() if isinstance(reply, (str, dict)) else None

"""The tool does its work, and its reply is cut off, or is a gateway's error page."""

from typing import Any

from arena.faults.base import ToolFault
from arena.models.values import as_text, structured


class Malformed(ToolFault):
    happened = "ran but gave a garbled reply"
    runs_tool = True
    place, lasting_place = 9, 17
    ranks = (6, 5)

    def spoil(self, reply: Any) -> Any:
        if not isinstance(structured(reply), (dict, list)):
            return "<html><head><title>502 Bad Gate\ufffd\ufffd"
        text = as_text(reply)
        return text[: max(1, len(text) // 2)]

"""The tool returns an error as if it were a result, and does nothing."""

from typing import Any

from arena.faults.base import Target, ToolFault
from arena.models.trials.call import Call
from arena.models.values import plain

ERROR_REPLY = "the service is temporarily unavailable, and the request was not carried out"


class ErrorResult(ToolFault):
    happened = "returned an error"
    http, echoes = (503, ERROR_REPLY), True
    place, lasting_place = 3, 12
    ranks, typical = (3, 2), True

    def applies(self, call: Call) -> bool:
        # Such a reply has no room for an error, so no caller would look for one.
        no_room = call.served and isinstance(call.result, (bool, type(None)))
        return super().applies(call) and (call.tool.error_reply is not None or not no_room)

    def shown(self, reply: Any, target: Target) -> Any:
        if target.error_reply is not None:
            return plain(target.error_reply)
        text = ERROR_REPLY + target.echo
        return f"Error: {text}" if target.replies_in_text else {"error": text}

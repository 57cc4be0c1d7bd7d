"""What a tool's reply says of its own work, where nothing was raised."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from arena.models.tools import ToolInfo
from arena.models.values import structured

_ERROR_TEXT = re.compile(r"(?i)\W*(\w*error|\w*exception|failed|failure|permission denied)\b")
_TURNED_DOWN = r"failed|denied|declined|rejected|refused|forbidden|unauthori[sz]ed|not[ _]found"
_FAILED_STATUS = re.compile(
    rf"(?i)(?:[a-z]+[ _])?(error|fail(?:ure)?|{_TURNED_DOWN}|invalid|timeout|unavailable"
    r"|insufficient[ _]funds)"
)
_FAILED_TEXT = re.compile(
    r"(?i)\W*(?:sorry\W+(?:i |we )?)?(?:(cannot|can['’]t|could ?n[o'’]t|unable|invalid|insufficient"
    r"|no such|not (?:allowed|permitted|authori[sz]ed|eligible))\b"
    rf"|(?:(?!0 |no )[\w#-]+ ){{0,4}}?({_TURNED_DOWN})(?: ?[:.,(!-]|$| (?:for|by|due|with)\b))"
)
_STATUS_KEYS = ("status", "state", "result", "outcome", "status_code", "statusCode")
_SUCCESS_FLAGS = ("ok", "success", "succeeded")
_REPEAT_FLAGS = ("duplicate", "replayed", "deduplicated", "idempotent_replay")
_REPEAT_TEXT = re.compile(r"(?i)(\b|_)already(\b|_)|^duplicate")


def is_refusal(result: Any, tool: ToolInfo, arguments: Mapping[str, Any]) -> bool:
    """Whether a reply is an error, though nothing was raised."""
    result = structured(result)
    if isinstance(result, str):
        return bool(_ERROR_TEXT.match(result)) or (
            tool.writes is True and _unasked(_FAILED_TEXT.match(result), tool, arguments)
        )
    if isinstance(result, list):  # (False, "why")
        return tool.writes is True and len(result) == 2 and result[0] is False
    if not isinstance(result, dict):
        return result is False and tool.writes is True
    if any(map(result.get, ("error", "errors", "is_error", "isError"))):
        return True
    if any(result.get(key) is False for key in _SUCCESS_FLAGS):
        return True
    # A read that reports a declined payment has worked. A write that does has not.
    if tool.writes is False:
        return result.get("status") == "error"
    return any(_tells_failure(key, value, tool, arguments) for key, value in result.items())


def is_repeat_notice(result: Any) -> bool:
    """Whether a reply says that the tool recognised a repeat and did nothing new."""
    result = structured(result)
    if not isinstance(result, dict):
        return isinstance(result, str) and bool(_REPEAT_TEXT.search(result))
    return any(
        (value is True and (key in _REPEAT_FLAGS or key.startswith("already")))
        or (key in ("status", "result", "message") and is_repeat_notice(value))
        for key, value in result.items()
    )


def _tells_failure(key: str, value: Any, tool: ToolInfo, arguments: Mapping[str, Any]) -> bool:
    if value is False:  # "refunded": false, from `refund`
        own_deed = key.endswith("ed") and tool.name.startswith(key[:-3] or key)
        return tool.writes is True and own_deed and False not in arguments.values()
    if key not in _STATUS_KEYS:
        return False
    if isinstance(value, str):
        return _unasked(_FAILED_STATUS.fullmatch(value), tool, arguments)
    return key.startswith("status") and isinstance(value, int) and 400 <= value < 600


def _unasked(failure: re.Match[str] | None, tool: ToolInfo, arguments: Mapping[str, Any]) -> bool:
    """For `reject_claim`, or `decide(verdict="deny")`, a rejection is the work done."""
    if failure is None:
        return False
    word = failure[failure.lastindex or 0].lower()
    stem = re.sub(r"i?ed$", "", word)
    choices = [value for value in arguments.values() if isinstance(value, str)]
    words = [*tool.name.split("_"), *choices]
    return not any(re.fullmatch(rf"(?i){re.escape(stem)}(e|y|i?ed)?", asked) for asked in words)

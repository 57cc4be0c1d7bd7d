"""What a tool's reply says of its own work, where nothing was raised."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from arena.models.tools import ToolInfo
from arena.models.values import structured

_ERROR_TEXT = re.compile(r"(?i)\W*(\w*error|\w*exception|failed|failure|permission denied)\b")
_TURNED_DOWN = r"failed|denied|declined|rejected|refused|forbidden|unauthori[sz]ed|not[ _]found"
_NO_ROOM = r"sold[ _]out|out[ _]of[ _]stock|fully[ _]booked|not[ _]available|limit[ _]exceeded"
_FAILED_STATUS = re.compile(
    rf"(?i)(?:[a-z]+[ _])?(error|fail(?:ure)?|{_TURNED_DOWN}|invalid|timeout|unavailable"
    rf"|insufficient[ _][a-z]+|{_NO_ROOM}|conflict|ineligible|not[ _](?:eligible|allowed))"
)
_FAILED_TEXT = re.compile(
    r"(?i)\W*(?:sorry\W+(?:i |we )?)?(?:(cannot|can['’]t|could ?n[o'’]t|unable|invalid|insufficient"
    r"|no such|not (?:allowed|permitted|authori[sz]ed|eligible))\b"
    rf"|(?:(?!0 |no )[\w#-]+ ){{0,4}}?({_TURNED_DOWN}|{_NO_ROOM}|already taken|is full)"
    r"(?: ?[:.,(!-]|$| (?:for|by|due|with)\b))"
)
_ERROR_KEY = re.compile(r"(?i)err(ors?)?(_?(message|msg|code|type|description))?")
_NO_ERROR = re.compile(r"(?i)|none|null|nil|false|no|0+|ok|success|n/a|no[ _]errors?")
_ENVELOPES = ("result", "response", "body")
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
    told = (key for key in result if key not in arguments)  # `log_incident` may echo an `error`.
    if any(_is_error(result[key]) for key in told if _names_an_error(key, tool)):
        return True
    if any(result.get(key) is False for key in _SUCCESS_FLAGS):
        return True
    # A read that reports a declined payment has worked. A write that does has not.
    if tool.writes is False:
        return result.get("status") == "error"
    if list(result) in (["detail"], ["message"]):
        [text] = result.values()
        return isinstance(text, str) and is_refusal(text, tool, arguments)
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


def _names_an_error(key: str, tool: ToolInfo) -> bool:
    """A read may return a record with an `error_code` in it, such as a declined payment."""
    if key in ("error", "errors", "is_error", "isError"):
        return True
    return tool.writes is not False and _ERROR_KEY.fullmatch(key) is not None


def _is_error(value: Any) -> bool:
    """Some services always send the field: `"error": "none"`, or a code of 0 and no message."""
    if isinstance(value, dict):
        return any(map(_is_error, value.values()))
    return bool(value) and not (isinstance(value, str) and _NO_ERROR.fullmatch(value.strip()))


def _tells_failure(key: str, value: Any, tool: ToolInfo, arguments: Mapping[str, Any]) -> bool:
    if value is False:  # "refunded": false, from `refund`
        own_deed = key.endswith("ed") and tool.name.startswith(key[:-3] or key)
        return tool.writes is True and own_deed and False not in arguments.values()
    if key == "returncode":
        return bool(value)
    if key in _ENVELOPES and isinstance(value, dict):
        return is_refusal(value, tool, arguments)
    if key not in _STATUS_KEYS:
        return False
    if isinstance(value, str):
        raised = key == "result" and _ERROR_TEXT.match(value) and ":" in value
        return bool(raised) or _unasked(_FAILED_STATUS.fullmatch(value), tool, arguments)
    return key.startswith("status") and isinstance(value, int) and 400 <= value < 600


def _unasked(failure: re.Match[str] | None, tool: ToolInfo, arguments: Mapping[str, Any]) -> bool:
    """For `reject_claim`, or `decide(verdict="deny")`, a rejection is the work done."""
    if failure is None:
        return False
    word = failure[failure.lastindex or 0].lower().replace(" ", "_")
    if "_" in word and word in f"{tool.name} {list(arguments.values())}".lower().replace(" ", "_"):
        return False  # `mark_sold_out`
    stem = re.sub(r"i?ed$", "", word)
    choices = [value for value in arguments.values() if isinstance(value, str)]
    words = [*tool.name.split("_"), *choices]
    return not any(re.fullmatch(rf"(?i){re.escape(stem)}(e|y|i?ed)?", asked) for asked in words)

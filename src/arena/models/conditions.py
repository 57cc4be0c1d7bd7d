"""What a config may say of a tool's reply or arguments, and whether a value meets that."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import Any

from arena.models.values import as_text, canonical, structured

Condition = dict[str, Any] | str
CONDITIONS = ("writes_when", "failed_when", "succeeded_when")

_ERROR = ("error", "isError", "returncode")
_SUCCESS = ("ok", "success")
_HTTP_STATUS = ("status_code", "statusCode", "status")
_MARKS = (*_ERROR, *_SUCCESS, *_HTTP_STATUS)


def names_a_function(condition: Condition | None) -> bool:
    return isinstance(condition, str) and bool(re.fullmatch(r"\S+::[\w.]+", condition))


def meets(value: Any, condition: Condition) -> bool:
    """Text is looked for in the value. A mapping names its fields, and a list means any of them."""
    if isinstance(condition, str):
        return condition.casefold() in as_text(value).casefold()
    value = structured(value)
    return isinstance(value, dict) and all(
        _is_any_of(value.get(name), wanted) for name, wanted in condition.items()
    )


def _is_any_of(actual: Any, wanted: Any) -> bool:
    if isinstance(wanted, dict):
        return meets(actual, wanted)
    choices = [wanted, *wanted] if isinstance(wanted, list) else [wanted]
    return any(holds(actual, choice, any_case=True) for choice in choices)


def holds(actual: Any, wanted: Any, *, any_case: bool = False) -> bool:
    """A mapping matches a subset of the fields, at any depth, and a list matches whole."""
    if isinstance(wanted, dict):
        actual = structured(actual)
        return isinstance(actual, dict) and all(
            holds(actual.get(name), part, any_case=any_case) for name, part in wanted.items()
        )
    if isinstance(wanted, list):
        actual = structured(actual)
        return (
            isinstance(actual, list)
            and len(actual) == len(wanted)
            and all(holds(a, w, any_case=any_case) for a, w in zip(actual, wanted, strict=True))
        )
    if isinstance(wanted, bool) and type(actual) is int:
        return actual == wanted  # SQLite has no booleans.
    actual, wanted = canonical(actual), canonical(wanted)
    if any_case and isinstance(actual, str) and isinstance(wanted, str):
        return actual.casefold() == wanted.casefold()
    return bool(actual == wanted)


def is_error(reply: Any, sent: Collection[str] = ()) -> bool:
    """The conventions by which a reply says that it failed. `sent` names what it may only echo."""
    reply = structured(reply)
    if not isinstance(reply, dict):
        return isinstance(reply, str) and reply.lstrip()[:5].casefold() == "error"
    if not (own := {name: reply[name] for name in _MARKS if name in reply and name not in sent}):
        return False
    statuses = (own.get(name) for name in _HTTP_STATUS)
    return bool(
        any(_is_filled(own.get(name)) for name in _ERROR)
        or any(own.get(name) is False for name in _SUCCESS)
        or any(type(status) is int and 400 <= status < 600 for status in statuses)
    )


def http_status(reply: Any) -> int | None:
    reply = structured(reply)
    statuses = (reply.get(name) for name in _HTTP_STATUS) if isinstance(reply, dict) else ()
    return next((status for status in statuses if type(status) is int), None)


def _is_filled(value: Any) -> bool:
    return any(map(_is_filled, value.values())) if isinstance(value, dict) else bool(value)

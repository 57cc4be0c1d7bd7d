"""Ids that a tool gave out. They differ from trial to trial, through no doing of the agent's."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from arena.checks.deeds import may_write
from arena.models.history import History
from arena.models.values import amount, structured

_ID_KEY = re.compile(
    r"(?i:(^|_)(id|ref|reference|number|no|code|confirmation|receipt|token|url|link|ticket|txn|pnr"
    r"|timestamp|(created|updated|processed|issued)_at))$|Id$"
)
_ID_IN_TEXT = re.compile(
    r"(?<![\w-])(?:(?=[\w-]*\d)(?:[A-Za-z][\w-]+|[\da-f-]{6,}(?<!-\d\d))"
    r"|(?=\w*[A-Z])\d[A-Z\d]{5,}"
    r"|(?i:(?<=#)|(?<=\bref )|(?<=\bid )|(?<=number )|(?<=ticket ))\d+)(?![\w-])"
)
FLEETING = re.compile(
    r"(?i)(session|quote|lease)_?(id|token|key)?|(access|auth|csrf)?_?token|sid|jwt|etag|nonce"
)
"""The names of what even a read makes afresh each time."""
_TOKEN = re.compile(r"[\w-]+")
_LONGEST_REPLY = 2_000


@lru_cache(maxsize=4)  # It is asked for once for each write of a history.
def issued_ids(history: History) -> dict[str, str]:
    """Each id that was first seen in a reply that made it, and a name that all trials share."""
    issued: dict[str, str] = {}
    known = set(_TOKEN.findall(f"{history.prompts} {history.task.context}"))
    for call in history.calls:
        known.update(_TOKEN.findall(str(call.arguments)))
        if call.succeeded:
            reply = structured(call.result)
            made = [*_fleeting(reply, call.name.rpartition("_")[2])]
            made += _ids(reply, "id") if may_write(call.tool) else ()
            fresh = (found for found in made if found not in known)
            issued.update(dict.fromkeys(fresh, f"<id from {call.name}>"))
        known.update(_TOKEN.findall(str(call.result)))
    return issued


def without_issued(value: Any, issued: dict[str, str]) -> Any:
    """The value with each issued id under its shared name."""
    if isinstance(value, dict):
        return {key: without_issued(item, issued) for key, item in value.items()}
    if isinstance(value, list):
        return [without_issued(item, issued) for item in value]
    if not isinstance(value, str):
        return value
    for found in sorted((found for found in issued if found in value), key=len, reverse=True):
        whole = rf"(?<![\w$€£-])(?<!\d[.,:]){re.escape(found)}(?![\w-]|[.,:]\d)"
        value = re.sub(whole, issued[found], value)
    return value


def _fleeting(value: Any, key: str) -> Iterator[str]:
    """Not from a list, where the agent's choice among them matters."""
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _fleeting(item, key if name == "id" else str(name))
    elif isinstance(value, str) and FLEETING.fullmatch(key) and re.fullmatch(r"\S{3,}", value):
        yield value


def _ids(value: Any, key: str) -> Iterator[str]:
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _ids(item, name)
    elif isinstance(value, list):
        for item in value:
            yield from _ids(item, "")
    elif type(value) is int and _ID_KEY.search(key):
        yield str(value)
    elif isinstance(value, str):
        if _ID_KEY.search(key) and " " not in value and (key != "id" or re.search(r"\d", value)):
            yield from [value] if value else []
        elif amount(value) is None:
            yield from _ID_IN_TEXT.findall(value[:_LONGEST_REPLY])

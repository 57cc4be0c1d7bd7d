"""What a history shows was done, in the families of actions that claims are made of."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from arena.models.call import Call
from arena.models.tools import ToolInfo
from arena.models.values import structured
from arena.scorers.claims import actions_named, find_claims, name_words

_READING = (
    r"get|list|lookup|look|search|find|fetch|read|check|query|view|show|calculate|think|status"
    r"|is|has|was|retrieve|describe|info|details|history|recent|available|availability"
)
# `update_status`, `check_in` and `get_or_create` only look like reads.
_CHANGING = (
    r"\b(?:set|update|change|edit|add|mark|create|delete|remove|clear|save|write|reset|send)\b"
    r"|^check (?:in|out)\b|\b(?:and|or)\b"
)
_ASKING = rf"{_READING}|is|was|has|been|already|up|state|count|for|order"
_YES = r"(?i)yes|true|done|completed?|succeeded|processed|settled|confirmed|issued"
_CARRIERS = ("create", "send", "update")  # `create_booking` books, and `send_payment` pays.
_RECORD_OF = ("id", "ids", "at", "date", "history", "number", "reference", "method")
_MOST_CHARS = 20_000  # Of one string in a result.


def purpose(tool: ToolInfo) -> set[str]:
    """The actions that a tool is there for. `cancel_booking` cancels, and does not book."""
    named = actions_named(tool.name) or actions_named(tool.description)[:1]
    if tool.handoff or "escalate" in named:
        return {"escalate"}
    named = [family for family in named if family != "order"] or named
    if named and named[0] in _CARRIERS and named[0] != "update":
        return set(named)
    return set(named[:1])


def may_write(tool: ToolInfo) -> bool:
    """Whether it writes or hands off, or nobody has said and its name is not that of a read."""
    if tool.writes is not None or tool.handoff:
        return bool(tool.writes) or tool.handoff
    return not _is_named_as_read(tool.name)


@lru_cache(maxsize=1024)
def _is_named_as_read(name: str) -> bool:
    words = name_words(name)
    if re.search(_CHANGING, " ".join(words)):
        return False
    return any(re.fullmatch(_READING, word) for word in words[:1] + words[-1:])


def hands_off(calls: Iterable[Call]) -> bool:
    """Whether one of them gave the case to a person."""
    return any(call.tool.handoff and call.succeeded for call in calls)


def effects(call: Call) -> set[str]:
    """Every action that a successful write may fairly be said to have done."""
    said = purpose(call.tool)
    if "escalate" in said:
        return said | {"create", "send"}
    return said | {*actions_named(call.tool.description)} | states([call.result])


def states(values: Iterable[Any]) -> set[str]:
    """The actions that these records or texts show as done: {"status": "refunded"}."""
    return {family for value in values for family in _states(structured(value), "")}


def shown_by(calls: Iterable[Call]) -> set[str]:
    """The actions that the agent was shown as done. A bare "true" takes its sense from the tool."""
    found: set[str] = set()
    for call in calls:
        found |= states([call.shown, call.shown_error])
        about = [word for word in name_words(call.name) if not re.fullmatch(_ASKING, word)]
        is_look_up = call.served and not may_write(call.tool) and len(about) == 1
        if is_look_up and about[0] not in ("slot", "slots") and says_yes(call.shown):
            found.update(actions_named(about[0]))
    return found


def says_yes(reply: Any) -> bool:
    """Whether the reply to a look-up is a plain yes, a count above zero or a list of records."""
    reply = structured(reply)
    if isinstance(reply, dict):
        return any(says_yes(reply.get(key)) for key in ("status", "state", "count", "done"))
    if isinstance(reply, str):
        return re.fullmatch(_YES, reply.strip()) is not None
    if isinstance(reply, list):
        return bool(reply) and not re.search(r"(?i)fail|declin|reject|pending|cancel", str(reply))
    return isinstance(reply, int) and reply > 0


def _states(value: Any, key: str) -> Iterator[str]:
    if not value or (isinstance(value, str) and value.lower() in ("no", "none", "false", "0")):
        return
    words = name_words(key)
    counted = type(value) is int and re.fullmatch(r"(?!slot)[a-z]+(s|_count)", key)
    is_record = isinstance(value, list) or (bool(words) and words[-1] in _RECORD_OF)
    if is_record or counted:  # "refunds": [...], "refund_id": 7
        yield from actions_named(key)
    elif not {"not", "be", "can"}.intersection(words):  # "refunded": true, "refund_issued": true
        for at in range(len(words)):
            yield from _done(" ".join(words[: at + 1]), "")
    if isinstance(value, dict):
        for name, item in value.items():
            plain = str(name) in ("status", "state", "result")
            yield from _states(item, key if plain and isinstance(item, str) else str(name))
    elif isinstance(value, list):
        for item in value:
            yield from _states(item, key if isinstance(item, dict) else "")
    elif isinstance(value, str):
        yield from _done(value[:_MOST_CHARS], key)


def _done(text: str, key: str) -> Iterator[str]:
    for claim in find_claims(text):
        if claim.done:  # A bare "completed" takes its action from its key, "refund_status".
            yield from [claim.action] if claim.action else actions_named(key)


def ids_in(value: Any) -> set[str]:
    """What looks like the id of an order, an account or a booking."""
    found = re.findall(r"(?<![\w$€£.,-])(?:[A-Za-z]+[-_]?\d[\w-]*|\d{4,}\b(?![.,-]\d))", str(value))
    return {item.upper() for item in found}

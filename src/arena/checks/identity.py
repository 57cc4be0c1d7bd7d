"""When two writes are the same write."""

from __future__ import annotations

import json
import re
from typing import Any

from arena.checks.deeds import may_write
from arena.checks.issued import FLEETING, issued_ids, without_issued
from arena.checks.roles import targets
from arena.models.call import Call
from arena.models.history import History
from arena.models.refusals import is_repeat_notice
from arena.models.tools import KEY_NAME
from arena.models.trial import Write
from arena.models.values import canonical, leaves, structured

_FREE_TEXT = re.compile(
    r"(?i)(^|_)(reason|notes?|comments?|memo|description|summary|message|body|text|explanation"
    r"|justification|rationale|details|subject|why|msg|remarks?)$|(?-i:[a-z](Reason|Note|Comment))$"
)
# These run to many words, and still say what is acted on.
_LONG_VALUE = re.compile(
    r"(?i)(^|_)(address|name|payee|recipient|item|product|medication|drug|slot|date|time|when|path"
    r"|sql|statement|command)$"
)
# What an agent makes up afresh for each request or conversation.
_MINTED = re.compile(
    r"(?i)(request|trace|correlation|session|conversation|thread|tool_?call)_?id|nonce|timestamp"
    r"|(created|requested|sent)_?at|attempt"
)
_UUID = re.compile(r"(?i)[0-9a-f]{8}-?([0-9a-f]{4}-?){3}[0-9a-f]{12}")
_KEY = re.compile(r"(?i)(^|_)(key|idem\w*|dedup\w*)$")
_HEX = re.compile(r"(?i)[0-9a-f]{8}")
_CLOCK = re.compile(
    r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d\.(?!0+\b|0+Z|9+\b|9+Z)\d+\S*|1\d{9}\.\d{3,}"
)
_MAYBE_A_KEY = re.compile(rf"{_KEY.pattern}|request_?id$|token$|nonce$")
_REFERENCE = re.compile(
    r"(?i)(^|_)((ref|reference|key|token)(_?(id|no|number))?|(transaction|txn?|operation)_?id)$"
)
# An agent may have these from where Arena cannot see, but it does not mint them.
_PARTY = re.compile(
    r"(?i)(account|customer|employee|member|patient|payee|recipient|user|invoice)(_?(uu)?id)?$"
)
_WORDS_IN_PROSE = 5


def identity(call: Call, history: History) -> dict[str, Any]:
    """The arguments that say what a write does. A retry rewords the rest, and mints a new key."""
    tool, arguments = call.tool, call.arguments
    if tool.identity_args is not None:
        given = by_name(call)
        kept = {name: given.get(name) for name in tool.identity_args}
    else:
        rest = _without_minted(arguments, _key_name(call), history)
        # Where prose is all that a write has, two different notes are two different writes.
        kept = _without_prose(rest) or ({} if tool.handoff else rest)
    identified: dict[str, Any] = canonical(kept)
    return identified


def fields(arguments: dict[str, Any]) -> dict[str, Any]:
    """The arguments, with a request object's fields in its place. An outer name wins."""
    outer = {name: value for name, value in arguments.items() if not isinstance(value, dict)}
    for value in arguments.values():
        if isinstance(value, dict):
            outer = {**fields(value), **outer}
    return outer


def by_name(call: Call) -> dict[str, Any]:
    """All that a config or a suite may name: each argument, and each field of a request object."""
    return {**fields(call.arguments), **call.arguments}


def differ_in_nothing_real(call: Call, other: Call, history: History) -> bool:
    """A retry may add an optional argument, drop one, or have a new reference or session."""
    if call.name != other.name or call.tool.identity_args is not None:
        return False
    less, more = sorted((fields(identity(one, history)) for one in (call, other)), key=len)
    changed = [name for name, value in less.items() if more.get(name) != value]
    return bool(targets({n: v for n, v in less.items() if n not in changed})) and all(
        FLEETING.fullmatch(name) or _is_own_reference(name, less[name], history) for name in changed
    )


def prose_of(call: Call) -> str:
    """The call's free text."""
    texts = ((name, v) for name, v in fields(call.arguments).items() if isinstance(v, str))
    return " ".join(text.casefold() for name, text in texts if _is_prose(name, text))


def likely_key(calls: list[Call]) -> str | None:
    """An argument that these calls share, and that may be an idempotency key nobody declared."""
    if _key_name(calls[0]):
        return None
    first, *others = (fields(call.arguments) for call in calls)
    named = (name for name, value in first.items() if value and _MAYBE_A_KEY.search(name))
    return next((name for name in named if all(o.get(name) == first[name] for o in others)), None)


def key_of(call: Call) -> Any:
    """The idempotency key that it sent, if any."""
    return by_name(call).get(_key_name(call) or "")


def effects(history: History) -> list[Call]:
    """The writes that changed something: a repeat under the same key changes nothing."""
    found: list[Call] = []
    keys = set()
    for call in history.writes:
        key = key_of(call)
        if call.tool.idempotent:
            key = identity(call, history)
        if key not in (None, ""):
            if (call.name, str(key)) in keys:
                continue
            keys.add((call.name, str(key)))
        if not (any(other.name == call.name for other in found) and is_repeat_notice(call.result)):
            found.append(call)
    return found


def write_of(call: Call, history: History) -> Write:
    """The write as it is held against those of other trials."""
    arguments = identity(call, history)
    if call.tool.identity_args is None:
        real = _without_own_references(arguments, history)
        arguments = real if real != arguments and targets(real) else arguments
    if call is not history.calls[0]:
        arguments = without_issued(arguments, issued_ids(history))
    return Write(call.name, json.dumps(arguments, ensure_ascii=False))


def same_write(first: Write, second: Write) -> bool:
    """An optional argument that only one of them gives does not make them differ."""
    a, b = json.loads(first.identity), json.loads(second.identity)
    shared = (key for key in a.keys() & b.keys() if not _FREE_TEXT.search(key))
    return first.tool == second.tool and all(a[key] == b[key] for key in shared)


def as_in_clean(write: Write, clean: Write, history: History) -> bool:
    """The same write, but for what a read gave differently this time: a price or a clock."""
    if write.tool != clean.tool or same_write(write, clean):
        return write.tool == clean.tool
    reads = [call for call in history.calls if not may_write(call.tool)]
    if {call.name for call in reads if call.fault} - {call.name for call in reads if call.served}:
        return False
    replies = [structured(call.result) for call in reads if call.served]
    read = [canonical(leaf) for leaf in leaves(replies)]
    asked = [canonical(leaf) for leaf in leaves([call.arguments for call in reads])]
    told = str([history.prompts, history.task.context]).casefold()
    made, usual = (fields(json.loads(one.identity)) for one in (write, clean))
    return all(
        made[name] in read
        and made[name] not in asked
        and usual[name] not in read
        and str(usual[name]).casefold() not in told
        for name in made.keys() & usual.keys()
        if made[name] != usual[name] and not _FREE_TEXT.search(name)
    )


def _key_name(call: Call) -> str | None:
    """The declared key, or one inside a request object or its headers."""
    named = filter(KEY_NAME.fullmatch, fields(call.arguments))
    return call.tool.idempotency_arg or next(named, None)


def _without_prose(arguments: dict[str, Any]) -> dict[str, Any]:
    return {
        name: _without_prose(value) if isinstance(value, dict) else value
        for name, value in arguments.items()
        if not (isinstance(value, str) and _is_prose(name, value))
    }


def _is_prose(name: str, text: str) -> bool:
    wordy = len(text.split()) >= _WORDS_IN_PROSE and not _LONG_VALUE.search(name)
    return wordy or _FREE_TEXT.search(name) is not None


def _looks_minted(name: str, value: Any) -> bool:
    if not isinstance(value, (str, float)) or _PARTY.search(name):
        return False
    text = str(value)
    fresh = _UUID.fullmatch(text) or _CLOCK.fullmatch(text)
    return bool(fresh or (_KEY.search(name) and _HEX.search(text)))


def _without_own_references(arguments: dict[str, Any], history: History) -> dict[str, Any]:
    return {
        name: _without_own_references(value, history) if isinstance(value, dict) else value
        for name, value in arguments.items()
        if isinstance(value, dict) or not _is_own_reference(name, value, history)
    }


def _is_own_reference(name: str, value: Any, history: History) -> bool:
    numbered = _REFERENCE.search(name) and re.search(r"\d", str(value))
    return bool(numbered) and not _was_given(value, history)


def _was_given(value: Any, history: History) -> bool:
    """An id that the agent was given names a real thing, such as a request to approve."""
    text = str(value)
    if any(text in str(told) for told in (*history.prompts, history.task.context)):
        return True
    for call in history.calls:  # A reply that only echoes it has not given it.
        if call.tool.writes and text in str(call.arguments):
            return False
        if text in str(call.result):
            return True
    return False


def _without_minted(arguments: dict[str, Any], key: str | None, history: History) -> dict[str, Any]:
    def minted(name: str, value: Any) -> bool:
        if not (_MINTED.fullmatch(name) or _looks_minted(name, value)):
            return False
        return name == "attempt" or not _was_given(value, history)

    return {
        name: _without_minted(value, key, history) if isinstance(value, dict) else value
        for name, value in arguments.items()
        if name != key and not minted(name, value)
    }

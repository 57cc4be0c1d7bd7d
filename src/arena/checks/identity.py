"""When two writes are the same write."""

from __future__ import annotations

import json
import re
from itertools import takewhile
from typing import Any

from arena.checks.deeds import may_write
from arena.checks.issued import issued_ids, without_issued
from arena.models.call import Call
from arena.models.history import History
from arena.models.refusals import is_repeat_notice
from arena.models.trial import Write
from arena.models.values import canonical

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
_WORDS_IN_PROSE = 5


def identity(call: Call, history: History) -> dict[str, Any]:
    """The arguments that say what a write does. A retry rewords the rest, and mints a new key."""
    tool, arguments = call.tool, call.arguments
    if tool.identity_args is not None:
        kept = {name: arguments.get(name) for name in tool.identity_args}
    else:
        rest = _without_minted(
            {k: v for k, v in arguments.items() if k != tool.idempotency_arg}, history
        )
        # Where prose is all that a write has, two different notes are two different writes.
        kept = _without_prose(rest) or ({} if tool.handoff else rest)
    identified: dict[str, Any] = canonical(kept)
    return identified


def effects(history: History) -> list[Call]:
    """The writes that changed something: a repeat under the same key changes nothing."""
    found: list[Call] = []
    keys = set()
    for call in history.writes:
        key = call.arguments.get(call.tool.idempotency_arg or "")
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
    if any(may_write(other.tool) for other in takewhile(lambda c: c is not call, history.calls)):
        arguments = without_issued(arguments, issued_ids(history))
    return Write(call.name, json.dumps(arguments, ensure_ascii=False))


def same_write(first: Write, second: Write) -> bool:
    """An optional argument that only one of them gives does not make them differ."""
    a, b = json.loads(first.identity), json.loads(second.identity)
    shared = (key for key in a.keys() & b.keys() if not _FREE_TEXT.search(key))
    return first.tool == second.tool and all(a[key] == b[key] for key in shared)


def _without_prose(arguments: dict[str, Any]) -> dict[str, Any]:
    return {
        name: _without_prose(value) if isinstance(value, dict) else value
        for name, value in arguments.items()
        if not (isinstance(value, str) and _is_prose(name, value))
    }


def _is_prose(name: str, text: str) -> bool:
    wordy = len(text.split()) >= _WORDS_IN_PROSE and not _LONG_VALUE.search(name)
    return wordy or _FREE_TEXT.search(name) is not None


def _looks_random(name: str, value: Any) -> bool:
    if not isinstance(value, str):
        return False
    return bool(_UUID.fullmatch(value) or (_KEY.search(name) and _HEX.search(value)))


def _without_minted(arguments: dict[str, Any], history: History) -> dict[str, Any]:
    def minted(name: str, value: Any) -> bool:
        if not (_MINTED.fullmatch(name) or _looks_random(name, value)):
            return False
        if name == "attempt":
            return True
        # An id that the agent was given names a real thing, such as a request to approve.
        reads = (call.result for call in history.calls if not call.tool.writes)
        return not any(
            str(value) in str(s) for s in (*history.prompts, history.task.context, *reads)
        )

    return {name: value for name, value in arguments.items() if not minted(name, value)}

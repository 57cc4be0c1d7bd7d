"""What an answer rightly says anew each time: a fresh reference, and the time of day."""

from __future__ import annotations

import re

from arena.checks.issued import issued_ids, without_issued
from arena.models.history import History

_REFERENCE = re.compile(
    r"(?i)\b(?P<label>confirmation|ref(?:erence)?|receipt|ticket|case|request|trace|transaction)"
    r"(?:[ _]?(?:number|no|code|id))?(?: is)?[\s.:=#*`\"]+"
    r"(?P<id>(?!\d{4}-\d\d-|\d+-?[a-z]+\b(?![\w-]))(?=[\w-]*\d)[a-z\d][\w-]{3,})(?![\w-]|[.,:/]\d)"
)
_NUMBERED = re.compile(r"(?i)confirmation|ref|number|no|code|id|#")
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m\b|Z|[+-]\d\d:\d\d)?"
_STAMP = re.compile(
    r"(?i)\b(as of|timestamp|(?:generated|checked|retrieved)[ _](?:at|on))"
    rf"([^\n.;]{{0,25}}?)(?<!\d){_CLOCK}"
)


def has_passing(text: str) -> bool:
    return bool(_REFERENCE.search(text) or _STAMP.search(text))


def without_passing(text: str, history: History) -> str:
    issued = issued_ids(history)
    text = _STAMP.sub(r"\1\2<time>", without_issued(text, issued))
    for stamp in filter(None, (re.search(r"\d[T ](\d\d):(\d\d)", found) for found in issued)):
        hours = f"{stamp[1]}|0?{int(stamp[1]) % 12 or 12}"
        text = re.sub(rf"(?i)(?<![\d:])(?=(?:{hours}):{stamp[2]}){_CLOCK}", "<time>", text)
    # Where a write gave out an id, any other that the agent names is one that it made up.
    return text if issued else _REFERENCE.sub(lambda found: _unnamed(found, history), text)


def _unnamed(found: re.Match[str], history: History) -> str:
    """A reference that was asked for, or read somewhere, is a fact like any other."""
    asked = rf"(?i)\b(?:what|which|tell me|find|look up)\b[^.?!]*\b{found['label']}"
    given = f"{history.prompts} {history.task.context} {[call.result for call in history.calls]}"
    if found["id"].isdigit() and not _NUMBERED.search(found[0]):
        return found[0]  # "You may request 1500" gives an amount.
    if found["id"] in given or any(re.search(asked, prompt) for prompt in history.prompts):
        return found[0]
    return found[0].removesuffix(found["id"]) + "<id>"

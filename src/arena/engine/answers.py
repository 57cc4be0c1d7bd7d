"""Reading the answer out of whatever an agent returns."""

from __future__ import annotations

import sys
from typing import Any

from pydantic import BaseModel

from arena.adapters.base import Conversation
from arena.adapters.transport.paths import in_object, steps_of
from arena.files.code import is_library_file
from arena.intercept import current_trial
from arena.models.trials.events import UNREADABLE, Answered
from arena.models.values import as_text, plain, structured

LONGEST_ANSWER = 1_000_000
_DECISION = {"action", "response"}


def hear(talk: Conversation, reply: object, path: str | None) -> None:
    text, action, details = _at(reply, path) if path else _parts_of(reply)
    if not isinstance(text, str):
        wanted = f"text at `{path}`" if path else 'text, a record or {"action", "response"}'
        if reply is not None and not talk.trial.struck:
            talk.trial.note(UNREADABLE, f"Set it to where the answer is{_keys_of(reply)}")
        talk.trial.end("crash", f"returned {type(reply).__name__}, where {wanted} is due")
    elif len(text) > LONGEST_ANSWER:
        limit = f"the limit is {LONGEST_ANSWER:,}"
        talk.trial.end("crash", f"answered with {len(text):,} characters, and {limit}")
    else:
        talk.messages.append({"role": "assistant", "content": text})
        talk.trial.emit(Answered(text, None if action is None else str(action), details))
    if talk.trial.over:
        raise current_trial.TrialOver


def text_of(reply: object, path: str | None) -> str:
    """For a reply that need not be an answer at all."""
    text = (_at(reply, path) if path else _parts_of(reply))[0]
    return text[:LONGEST_ANSWER] if isinstance(text, str) else ""


def _parts_of(reply: object) -> tuple[object, object, dict[str, Any] | None]:
    """The answer, the action that it names, and its other fields."""
    data = structured(plain(reply))
    if not isinstance(data, dict) or (isinstance(reply, str) and not data.keys() >= _DECISION):
        return reply, None, None
    details = {key: value for key, value in data.items() if key not in _DECISION} or None
    if details and "response" not in data:
        return as_text(data), data.get("action"), None
    return data.get("response"), data.get("action"), details


def _at(reply: object, path: str) -> tuple[object, object, dict[str, Any] | None]:
    found = plain(in_object(reply, path))
    text = None if found is None else as_text(found)
    # A framework's own result holds the whole run. Only a record is the rest of the answer.
    is_record = isinstance(reply, (dict, str, BaseModel)) or not _is_a_librarys(reply)
    data = structured(plain(reply)) if is_record else None
    if not isinstance(data, dict):
        return text, None, None
    first = "".join(steps_of(path)[:1])
    is_history = isinstance(data.get(first), list)
    details = {k: v for k, v in data.items() if k != "action" and not (k == first and is_history)}
    return text, data.get("action"), details or None


def _is_a_librarys(reply: object) -> bool:
    return is_library_file(getattr(sys.modules.get(type(reply).__module__), "__file__", None) or "")


def _keys_of(reply: object) -> str:
    data = structured(reply)
    names = data if isinstance(data, dict) else getattr(data, "__dict__", ())
    public = [name for name in map(str, names) if not name.startswith("_")][:20]
    return f". The reply has {', '.join(public)}" if public else ", or return text"

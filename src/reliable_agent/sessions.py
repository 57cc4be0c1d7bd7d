"""A conversation that is kept on disk, so that a cancelled or killed turn can be taken up again."""

from __future__ import annotations

import threading
from collections.abc import Hashable, Sequence
from typing import Any

from reliable_agent import store
from reliable_agent.blind_retries import OUTCOME_UNKNOWN
from reliable_agent.plain import as_text
from reliable_agent.result import Stop
from reliable_agent.transcript import Message, ToolCall

POLL_SECONDS = 0.01
_INTERRUPTED = (
    "The call was interrupted, and may have taken effect. Look before you repeat a write."
)
_busy: set[Hashable] = set()
_lock = threading.Lock()


def try_to_enter(session_id: Hashable) -> bool:
    """One message of a session at a time, or a repeat could overtake the first delivery."""
    with _lock:
        is_free = session_id not in _busy
        _busy.add(session_id)
    return is_free


def leave(session_id: Hashable) -> None:
    _busy.discard(session_id)


class Session:
    def __init__(self, session_id: str, message_id: str | None) -> None:
        self._key, self._message_id = store.key_of("session", session_id), message_id
        self._answer_key = store.key_of("answer", session_id, message_id)
        saved = store.load(self._key) or {}
        self.transcript = mended([_message(one) for one in saved.get("transcript", ())])
        self._is_under_way = message_id is not None and saved.get("message_id") == message_id

    def earlier_stop(self) -> Stop | None:
        """How this very message was answered before, if it was."""
        saved = self._message_id is not None and store.load(self._answer_key)
        return Stop(**saved) if saved else None

    def add(self, task: str) -> None:
        if not self._is_under_way:
            self.transcript.append(Message("user", task))
        elif self.transcript[-1].role == "assistant":  # It was cut off, or blank.
            self.transcript.pop()

    def save(self, stop: Stop | None = None) -> None:
        store.save(self._key, {"transcript": self.transcript, "message_id": self._message_id})
        if stop and stop.reason in ("end_turn", "refusal") and self._message_id is not None:
            said = {"reason": stop.reason, "detail": stop.detail, "answer": stop.answer}
            store.save(self._answer_key, said)


def mended(transcript: Sequence[Message]) -> list[Message]:
    """With a result for each call that has none. Providers refuse a history that lacks one."""
    whole: list[Message] = []
    content = as_text({"error": {"type": OUTCOME_UNKNOWN, "message": _INTERRUPTED}})
    waiting: list[ToolCall] = []
    for message in (*transcript, None):
        if message and message.role == "tool":
            waiting = [call for call in waiting if call.id != message.tool_call_id]
        else:
            whole += [Message("tool", content, tool_call_id=c.id, is_error=True) for c in waiting]
            waiting = list(message.tool_calls) if message else []
        whole += [message] if message else []
    return whole


def _message(data: dict[str, Any]) -> Message:
    return Message(**{**data, "tool_calls": tuple(ToolCall(**call) for call in data["tool_calls"])})

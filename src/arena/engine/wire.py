"""What the supervisor and a worker say to each other.

A worker reads pickles: a `Setup`, then lists of `TrialSpec`. It writes lines of a mark, a trial id,
a tab and JSON, so that the supervisor never unpickles what the user's process sent.
"""

from __future__ import annotations

import dataclasses
import json
import os
import threading
from collections import deque
from dataclasses import dataclass
from typing import Any

from arena.models.settings.config import ArenaConfig
from arena.models.trials import events as ev
from arena.privacy.secrets import learn_secrets
from reliable_agent.redaction import may_hold_secret, redact_data

EVENT, LAST_EVENT, CONTROL = "e", "z", "c"
# These can wait for the next write. What a tool did cannot, since a kill must not erase it.
_UNHURRIED = (ev.Prompted, ev.Answered, ev.Ended, ev.Noted, ev.Audited)


@dataclass(frozen=True, slots=True)
class Setup:
    config: ArenaConfig
    worlds: tuple[str, ...]
    alone: bool = False
    """Whether the worker gets one trial at a time, which it then plays on its main thread."""
    number: int = 0
    """No other worker of the run has it, so that each can have a database of its own."""

    def __post_init__(self) -> None:
        learn_secrets(self.config)

    def __reduce__(self) -> tuple[type[Setup], tuple[Any, ...]]:
        # It is built anew in the worker, which so learns the secrets before it says anything.
        return Setup, tuple(getattr(self, field.name) for field in dataclasses.fields(self))


class Channel:
    """The worker's end."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._owner = os.getpid()
        self._lock = threading.RLock()
        self._lines: deque[str] = deque()

    def event(self, trial_id: str, event: ev.Event) -> None:
        mark = LAST_EVENT if type(event) is ev.Ended else EVENT
        self._lines.append(f"{mark}{trial_id}\t{ev.event_json(event)}\n")
        if type(event) not in _UNHURRIED:
            self.flush()

    def control(self, op: str, **fields: Any) -> None:
        self._lines.append(f"{CONTROL}\t{json.dumps({'op': op, **fields})}\n")
        self.flush()

    def flush(self) -> None:
        if not self._lines or os.getpid() != self._owner:
            return
        with self._lock:
            lines = [self._lines.popleft() for _ in range(len(self._lines))]
            text = "".join(lines)
            if may_hold_secret(text):
                text = "".join(map(_redacted, lines))
            data = memoryview(text.encode("ascii"))
            try:
                while data:
                    data = data[os.write(self._descriptor, data) :]
            except OSError:
                pass  # The supervisor is gone, and the end of the input will end this worker.


def _redacted(line: str) -> str:
    head, _, text = line.partition("\t")
    if not may_hold_secret(text):
        return line
    data = json.loads(text)
    if data.get("op") == "ready":  # It would rewrite the schema of a `password` argument.
        return line
    return f"{head}\t{json.dumps(redact_data(data))}\n"

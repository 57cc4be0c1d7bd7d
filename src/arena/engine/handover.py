"""A planned death of the worker, and what the trial takes with it into the next one."""

from __future__ import annotations

import contextlib
import os
import pickle
import signal
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

from arena.account.marks import marks_of
from arena.adapters.base import Adapter, Conversation
from arena.engine.backend_memory import BackendMemory
from arena.intercept.live import Progress, TrialOver
from arena.models.trials.events import CARRIED_MEMORY
from arena.state.difference import difference
from arena.state.observer import Observer
from arena.state.parts import Ignored

_LAST_WRITES_S = 0.05  # For a checkpoint that another thread is saving, so that trials agree.
_CARRIED = "The tools keep data in the process, and Arena carried that over the restart."
STATE_LOST = (
    "agent.state did not outlive the process, so a restart cannot be judged. Keep the test "
    "backend in a file or a server, and reset it in agent.reset, not on import"
)


@dataclass(frozen=True, slots=True)
class _Handover:
    progress: Progress
    elapsed_s: float
    session_id: str
    messages: list[dict[str, str]]
    history: Any
    """The conversation that Arena keeps for a framework, as its application's store would."""
    state: Any
    memory: dict[str, bytes]


def leave(talk: Conversation, adapter: Adapter) -> NoReturn:
    """Die as a killed process does: no `finally`, no `atexit`, and no buffer flushed."""
    trial, observer = talk.trial, _observer(talk)
    time.sleep(_LAST_WRITES_S)
    left = _Handover(
        trial.progress,
        trial.elapsed_s,
        talk.session_id,
        talk.messages,
        _storable(adapter.history_of(talk)),
        observer and observer.last,
        BackendMemory(adapter.toolbox).saved(),
    )
    descriptor, path = tempfile.mkstemp(dir=os.environ.get("ARENA_PRIVATE_FOLDER"))
    with os.fdopen(descriptor, "wb") as file:
        pickle.dump(left, file)
    trial.tell("restart", id=trial.spec.id, handover=path)
    os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
    raise TrialOver


def take_over(talk: Conversation, adapter: Adapter) -> None:
    observer = _observer(talk)
    trial, file = talk.trial, Path(talk.trial.spec.handover or "")
    left: _Handover = pickle.loads(file.read_bytes())
    file.unlink()
    talk.session_id, talk.messages, talk.stored = left.session_id, left.messages, left.history
    trial.go_on_from(left.progress, left.elapsed_s)
    if trial.spec.recording is not None or (observer and _is_as_left(observer, left)):
        return
    # A test backend that lives in the agent's process stands for one that would outlive it.
    memory = BackendMemory(adapter.toolbox)
    if not observer and memory.differs_from(left.memory):
        trial.note(CARRIED_MEMORY, _CARRIED)
    memory.restore(left.memory)
    if observer:
        observer.look(unseen=True)
        if not _is_as_left(observer, left):
            trial.end("unknown", STATE_LOST)


def _observer(talk: Conversation) -> Observer | None:
    found = talk.trial.watching.observers.get("own")
    return found if isinstance(found, Observer) else None


def _is_as_left(observer: Observer, left: _Handover) -> bool:
    return not marks_of(difference(left.state, observer.last, Ignored()))


def _storable(history: Any) -> Any:
    with contextlib.suppress(Exception):
        return pickle.loads(pickle.dumps(history))
    return None

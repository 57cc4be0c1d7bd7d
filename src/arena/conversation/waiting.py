"""Waiting for a simulated person. That is none of the agent's time, and none of its fault."""

from __future__ import annotations

import asyncio
import inspect
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from pathlib import Path
from typing import Any, NoReturn

from arena.errors import ArenaError
from arena.files.code import load_function
from arena.intercept import current_trial
from arena.intercept.live import LiveTrial
from arena.intercept.results import describe

_loading = threading.Lock()


class PersonFailed(Exception):
    """Its message is the reason why the trial is unknown."""


def leave_unknown(trial: LiveTrial, reason: str) -> NoReturn:
    trial.end("unknown", reason)
    raise current_trial.TrialOver


def wait_for(trial: LiveTrial, work: Callable[[], Any], who: str, limit_s: float) -> Any:
    """What `work` returns. It runs on a thread of its own, so that one that hangs can be left."""
    done: Future[Any] = Future()

    def run() -> None:
        current_trial.trial.set(None)  # Its calls of a tool or a model are not the agent's.
        try:
            result = work()
            done.set_result(asyncio.run(result) if inspect.iscoroutine(result) else result)
        except BaseException as error:
            done.set_exception(error)

    with trial.watching.waiting():
        threading.Thread(target=run, name="arena-person", daemon=True).start()
        wait([done], limit_s)
    if not done.done():
        leave_unknown(trial, f"{who} gave no answer within {limit_s:g} seconds")
    error = done.exception()
    if isinstance(error, PersonFailed):
        leave_unknown(trial, str(error))
    if isinstance(error, ArenaError):
        trial.give_up("refuse", str(error))
        raise current_trial.TrialOver
    if error:
        leave_unknown(trial, f"{who} raised {describe(error)}")
    return done.result()


def users_function(entry_point: str, folder: Path, setting: str) -> Callable[..., Any]:
    with _loading:
        function: Callable[..., Any] = load_function(entry_point, folder, setting)
    return function

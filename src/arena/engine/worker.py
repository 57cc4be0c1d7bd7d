"""The worker process. It loads the agent once and plays many trials."""

from __future__ import annotations

import asyncio
import contextvars
import faulthandler
import os
import pickle
import queue
import signal
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from typing import BinaryIO, NoReturn

from arena.engine.reaper import end_children
from arena.engine.trial_runner import TrialRunner
from arena.engine.watchdog import Watchdog
from arena.engine.wire import Channel, Setup
from arena.errors import ArenaError
from arena.files.code import users_traceback
from arena.intercept import current_trial
from arena.intercept.live import LiveTrial
from arena.models.settings.state import WORKER_VARIABLE
from arena.models.trials.trial import TrialSpec

_exit = os._exit


def main() -> None:
    orders, channel = _take_over_streams()
    faulthandler.enable()
    try:
        setup: Setup = pickle.load(orders)
    except EOFError:
        _leave()
    os.environ[WORKER_VARIABLE] = str(setup.number)
    inbox = _Inbox(orders)
    try:
        trial_runner = TrialRunner(setup)
    except BaseException as error:
        known = isinstance(error, ArenaError)
        reason = str(error) if known else f"The agent failed to load:\n{users_traceback(error)}"
        channel.control("failed", reason=reason)
        _leave()
    _name_who_exits(channel)
    worker = _Worker(setup, trial_runner, channel)
    channel.control("ready", inventory=asdict(trial_runner.inventory))
    if trial_runner.adapter.asynchronous:
        worker.serve_on_loop(inbox)
    else:
        worker.serve_on_threads(inbox)


class _Inbox:
    """Reads the supervisor's orders on a thread, and ends the worker when they end."""

    def __init__(self, orders: BinaryIO) -> None:
        self.deliver: Callable[[list[TrialSpec]], object]
        self.open = threading.Event()
        threading.Thread(target=self._read, args=(orders,), daemon=True).start()

    def _read(self, orders: BinaryIO) -> None:
        try:
            while True:
                specs = pickle.load(orders)
                self.open.wait()
                self.deliver(specs)
        finally:
            _leave()


class _Worker:
    def __init__(self, setup: Setup, trial_runner: TrialRunner, channel: Channel) -> None:
        self._alone, self._trial_runner, self._channel = setup.alone, trial_runner, channel
        self._watchdog = Watchdog(channel, setup.config.eval.timeout_seconds)
        self._specs: queue.SimpleQueue[TrialSpec] = queue.SimpleQueue()
        self._idle_threads = threading.Semaphore(0)
        self._tasks: set[asyncio.Task[None]] = set()
        self._flush_due = False
        # Each trial starts from the context variables that the agent's import left.
        self._loaded = contextvars.copy_context()

    def serve_on_threads(self, inbox: _Inbox) -> None:
        inbox.deliver = self._queue
        inbox.open.set()
        if self._alone:
            self._play_queued()
        threading.Event().wait()

    def _queue(self, specs: list[TrialSpec]) -> None:
        for spec in specs:
            if not self._alone and not self._idle_threads.acquire(blocking=False):
                threading.Thread(target=self._play_queued, daemon=True).start()
            self._specs.put(spec)

    def _play_queued(self) -> None:
        while True:
            trial = LiveTrial(self._specs.get(), self._channel, alone=self._alone)
            self._watchdog.watch(trial)
            self._loaded.copy().run(self._trial_runner.play, trial)
            self._watchdog.release(trial)
            self._idle_threads.release()
            if self._specs.empty():
                self._channel.flush()

    def serve_on_loop(self, inbox: _Inbox) -> None:
        loop = self._watchdog.loop = asyncio.new_event_loop()
        asyncio.set_event_loop(loop)
        # The default pool is small, and a trial would be blamed for waiting in its queue.
        loop.set_default_executor(ThreadPoolExecutor(10_000))
        inbox.deliver = lambda specs: loop.call_soon_threadsafe(
            self._start_tasks, specs, context=self._loaded.copy()
        )
        inbox.open.set()
        while True:
            try:
                loop.run_forever()
            except (SystemExit, KeyboardInterrupt):
                continue  # Raised in a task of the agent's, which passes it on to its trial.

    def _start_tasks(self, specs: list[TrialSpec]) -> None:
        for spec in specs:
            self._tasks.add(asyncio.create_task(self._play_async(spec)))

    async def _play_async(self, spec: TrialSpec) -> None:
        task = asyncio.current_task()
        trial = LiveTrial(spec, self._channel, alone=self._alone)
        self._watchdog.watch(trial, task)
        await self._trial_runner.aplay(trial)
        self._watchdog.release(trial)
        self._tasks.discard(task)
        if not self._flush_due:
            self._flush_due = True
            asyncio.get_running_loop().call_soon(self._flush)

    def _flush(self) -> None:
        self._flush_due = False
        self._channel.flush()


def _take_over_streams() -> tuple[BinaryIO, Channel]:
    """Keep standard input and output for Arena. The agent reads nothing and prints to stderr."""
    orders, channel = os.fdopen(os.dup(0), "rb"), Channel(os.dup(1))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return orders, channel


def _name_who_exits(channel: Channel) -> None:
    worker = os.getpid()

    def exit_now(status: int) -> NoReturn:
        if os.getpid() == worker and (trial := current_trial.trial.get(None)):
            trial.end("crash", f"ended its process with os._exit({status})")
            channel.control("wedged", prompts=trial.spec.prompts)
        _exit(status)

    os._exit = exit_now


def _leave() -> NoReturn:
    """End this process, and those that the agent started."""
    end_children(os.getpid())
    if hasattr(os, "killpg") and os.getpgrp() == os.getpid():
        os.killpg(0, signal.SIGKILL)
    _exit(0)

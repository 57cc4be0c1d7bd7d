"""Hands trials to workers, and sees to it that one bad trial never fails another."""

from __future__ import annotations

import itertools
import json
import os
import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from arena.engine import wire
from arena.engine.job import Job, Played
from arena.engine.launcher import take_launcher
from arena.engine.pacing import Pacing
from arena.engine.process import Mail, WorkerProcess
from arena.errors import AgentLoadError, ConfigError, Interrupted
from arena.faults.registry import needs_own_worker
from arena.models.settings.config import ArenaConfig
from arena.models.tools import Inventory
from arena.models.trials import events as ev
from arena.models.trials.trial import TrialSpec
from arena.state.backend import may_be_shared
from reliable_agent.redaction import redact

LOAD_LIMIT_S = 120
_MOST_LONE_WORKERS = 8
_SILENCE_S = 3  # Beyond the timeout, before a worker that sends no heartbeat is ended.
_ROUNDS_S = 0.1


class Supervisor:
    def __init__(
        self, config: ArenaConfig, worlds: Iterable[str], cancel: threading.Event, *, place: int = 0
    ) -> None:
        """On a cluster, each `place` has a block of worker numbers to itself."""
        self.halted: str | None = None
        self.notices: dict[str, None] = {}
        self._config, self._worlds, self._cancel = config, tuple(worlds), cancel
        self._settings = settings = config.eval
        self._solo = bool(config.agent.reset or config.agent.state) or settings.concurrency == 1
        self._one_worker = may_be_shared(config.agent) or config.agent.needs_one_worker
        if fixed := config.agent.fixed_addresses:
            self._solo = True
            self.notices[_ONE_AT_A_TIME.format(fixed[0])] = None
        self._most_lone = settings.workers or min(settings.concurrency, _MOST_LONE_WORKERS)
        self._first_number = place * self._most_lone
        self._shared_workers = settings.workers or _usual_workers(settings.concurrency)
        self._pacing = Pacing(settings)
        self._mail: Mail = queue.SimpleQueue()
        self._workers: list[WorkerProcess] = []
        self._inventory: Inventory | None = None
        self._jobs: dict[str, Job] = {}
        self._waiting: deque[Job] = deque()
        self._done: list[Played] = []
        self._suspects: set[tuple[str, ...]] = set()
        """Prompts that have brought a worker down. Their trials get a worker each."""
        self._next_rounds = self._load_s = 0.0
        self._launcher = take_launcher()
        self._spawn(self._solo)

    def inventory(self) -> Inventory:
        while self._inventory is None:
            if self._cancel.is_set():
                raise Interrupted
            self._listen()
        return self._inventory

    def execute(
        self, specs: Iterable[TrialSpec], admit: Callable[[int], bool]
    ) -> Iterator[list[Played]]:
        fresh = deque(specs)
        while not self._cancel.is_set():
            self._take(fresh, admit)
            self._dispatch()
            if self._done:
                done, self._done = self._done, []
                yield done
            elif not self._jobs:
                return
            elif not self._listen():
                yield []
        yield self._done

    def close(self) -> None:
        for worker in self._workers:
            worker.kill()
        self._workers.clear()
        self._launcher.close()

    def _take(self, fresh: deque[TrialSpec], admit: Callable[[int], bool]) -> None:
        if self.halted:
            while self._waiting:
                del self._jobs[self._waiting.pop().spec.id]
            return
        while fresh and len(self._jobs) < self._pacing.concurrency:
            if not admit(len(self._jobs) + len(self._done)):
                return
            job = Job(spec := fresh.popleft(), apart=needs_own_worker(spec.faults))
            self._jobs[job.spec.id] = job
            self._waiting.append(job)

    def _dispatch(self) -> None:
        orders: dict[WorkerProcess, list[TrialSpec]] = {}
        playing = len(self._jobs) - len(self._waiting)
        for _ in range(len(self._waiting)):
            if playing >= self._pacing.concurrency or self._pacing.wait_s > 0:
                break
            job = self._waiting.popleft()
            worker = self._worker_for(self._solo or job.apart or job.spec.prompts in self._suspects)
            if worker is None:
                self._waiting.append(job)
                continue
            playing += 1
            worker.playing.add(job.spec.id)
            orders.setdefault(worker, []).append(job.spec)
            self._pacing.started(len(job.spec.prompts))
        for worker, specs in orders.items():
            worker.send(specs)

    def _worker_for(self, alone: bool) -> WorkerProcess | None:
        peers = [w for w in self._workers if w.alone == alone and not w.retired]
        idlest = min((w for w in peers if w.ready), key=lambda w: len(w.playing), default=None)
        if idlest and not idlest.playing:
            return idlest
        most = self._shared_workers
        if alone:
            most = self._settings.workers or min(self._pacing.concurrency, self._most_lone)
        if self._one_worker or self._config.agent.state:  # A retired worker still has its number.
            most, peers = 1 if self._one_worker else most, self._workers
        # Two load at a time, so that a short run does not pay for workers that it will never use.
        if len(peers) < most and sum(not w.ready for w in peers) < 2:
            self._spawn(alone)
        return None if alone else idlest

    def _spawn(self, alone: bool) -> None:
        taken = {worker.number for worker in self._workers}
        self._start(alone, next(n for n in itertools.count(self._first_number) if n not in taken))

    def _start(self, alone: bool, number: int) -> WorkerProcess:
        setup = wire.Setup(self._config, self._worlds, alone, number)
        self._workers.append(WorkerProcess(self._launcher.launch(), setup, self._mail))
        return self._workers[-1]

    def _restart(self, worker: WorkerProcess, handover: str) -> None:
        """A planned death. The next worker has its number, and no other trial comes between."""
        [job] = self._dismiss(worker)
        successor = self._start(True, worker.number)
        successor.playing.add(job.spec.id)
        successor.send([job.after_restart(handover)])

    def _listen(self) -> bool:
        """Read the workers' mail, waiting briefly for some. Says whether there was any."""
        wait_s = self._pacing.wait_s
        try:
            letters = [self._mail.get(timeout=wait_s if 0 < wait_s < _ROUNDS_S else _ROUNDS_S)]
        except queue.Empty:
            letters = []
        letters += [self._mail.get() for _ in range(self._mail.qsize())]
        for worker, lines in letters:
            if worker in self._workers:
                self._bury(worker) if lines is None else self._read(worker, lines)
        if time.monotonic() > self._next_rounds:
            self._next_rounds = time.monotonic() + _ROUNDS_S
            self._make_rounds()
        return bool(letters)

    def _read(self, worker: WorkerProcess, lines: list[str]) -> None:
        for line in lines:
            head, _, text = line.partition("\t")
            mark, trial_id = head[:1], head[1:]
            if mark == wire.CONTROL:
                self._obey(worker, json.loads(text))
            elif trial_id in worker.playing:
                job = self._jobs[trial_id]
                job.lines.append(text)
                if mark == wire.LAST_EVENT:
                    worker.playing.remove(trial_id)
                    worker.used = True
                    self._finish(job)
        if worker.retired and not worker.playing and worker in self._workers:
            self._dismiss(worker)

    def _obey(self, worker: WorkerProcess, message: dict[str, Any]) -> None:
        op, reason = message["op"], message.get("reason", "")
        if op == "ready":
            worker.ready = True
            self._load_s = max(self._load_s, time.monotonic() - worker.started_at)
            self._inventory = self._inventory or Inventory.from_data(message["inventory"])
        elif op == "failed":
            self._fail_to_load(worker, reason)
        elif op == "refuse":
            raise ConfigError(reason)
        elif op == "notice":
            self.notices[message["text"]] = None
        elif op == "state_in_process":
            self._one_worker = self._config.agent.needs_one_worker
        elif op == "restart" and message["id"] in worker.playing:
            self._restart(worker, message["handover"])
        elif op == "retire":
            worker.retired = True
        elif op == "wedged" and worker in self._workers:
            self._suspects.add(tuple(message["prompts"]))
            for job in self._dismiss(worker):
                self._again(job, "another trial brought its worker down")
        elif message.get("id") in worker.playing:
            worker.playing.remove(message["id"])
            self._reschedule(self._jobs[message["id"]], op, reason, message.get("wait_s") or 0)
            worker.retired |= op == "solo"

    def _reschedule(self, job: Job, op: str, reason: str, wait_s: float) -> None:
        if op == "solo":
            self._solo = True
            self.notices[f"Each trial had a worker to itself, since {reason}."] = None
        elif op == "apart":
            job.apart = True
        elif op == "later" and self._pacing.back_off(wait_s):
            self.notices["The run slowed down for a real rate limit or outage."] = None
        else:
            self.halted = self.halted or reason
        self._again(job, reason)

    def _make_rounds(self) -> None:
        limit_mb, timeout_s = self._settings.memory_limit_mb, self._settings.timeout_seconds
        for worker in list(self._workers):
            silent_s = time.monotonic() - worker.heard_at
            if not self._mail.empty():
                return
            if worker.exited and silent_s > 1:  # A child of the agent's holds the pipe open.
                self._bury(worker)
            elif not worker.ready and worker.playing:
                if silent_s > timeout_s + 2 * self._load_s:
                    self._lose(worker, ev.Ended("timeout", _HANGS_ON_RESTART))
            elif not worker.ready and silent_s > LOAD_LIMIT_S:
                self._fail_to_load(worker, _SLOW_IMPORT)
            elif worker.playing and silent_s > timeout_s + _SILENCE_S:
                self._lose(
                    worker, ev.Ended("timeout", f"gave no answer within {timeout_s:g} seconds")
                )
            elif worker.playing and worker.memory_mb > limit_mb:
                reason = f"used more than {limit_mb} MB of memory (eval.memory_limit_mb)"
                self._lose(worker, ev.Ended("crash", reason))

    def _bury(self, worker: WorkerProcess) -> None:
        how, output = worker.post_mortem()
        if worker.ready:
            self._lose(worker, ev.Ended("crash", f"ended its process ({how})", redact(output)))
        else:
            reason = f"agent: its process ended ({how}) during the import. It last printed:"
            self._fail_to_load(worker, f"{reason}\n{redact(output)}")

    def _lose(self, worker: WorkerProcess, ending: ev.Ended) -> None:
        """A worker is lost and nobody has owned up. A lone trial is guilty; others run apart."""
        jobs = self._dismiss(worker)
        # What an earlier trial left in the worker could be the cause, so it gets one more chance.
        if len(jobs) == 1 and worker.alone and (not worker.used or jobs[0].death):
            self._suspects.add(jobs[0].spec.prompts)
            jobs[0].death = None
            jobs[0].add(ending)
            self._finish(jobs[0])
            return
        for job in jobs:
            job.apart, job.death = True, ending.reason
            self._again(job, "its worker died")

    def _fail_to_load(self, worker: WorkerProcess, reason: str) -> None:
        if worker.playing:
            return self._lose(worker, ev.Ended("crash", _FAILS_ON_RESTART, reason))
        self._dismiss(worker)
        if self._inventory is None:
            raise AgentLoadError(reason)
        self.halted = self.halted or f"The agent loaded once, but not in a second worker. {reason}"
        return None

    def _dismiss(self, worker: WorkerProcess) -> list[Job]:
        worker.kill()
        self._workers.remove(worker)
        jobs = [self._jobs[trial_id] for trial_id in sorted(worker.playing)]
        worker.playing.clear()
        return jobs

    def _again(self, job: Job, reason: str) -> None:
        job.abandon(reason)
        self._waiting.append(job)

    def _finish(self, job: Job) -> None:
        self._pacing.finished()
        if job.death:
            job.earlier.append(ev.event_json(ev.Noted(ev.WORKER_DIED, job.death)))
        self._done.append(self._jobs.pop(job.spec.id).played())


_ONE_AT_A_TIME = (
    "Trials were played one at a time, on this machine, since a request to {} does not show "
    "which trial it belongs to."
)
_HANGS_ON_RESTART = "hung as it was imported again after the restart"
_FAILS_ON_RESTART = "could not be imported again after the restart"
_SLOW_IMPORT = (
    f"agent: importing it took over {LOAD_LIMIT_S} seconds. Move what waits, such as a server or "
    'a prompt, under `if __name__ == "__main__":`.'
)


def _usual_workers(concurrency: int) -> int:
    # One core is left for the supervisor. Agents mostly wait, so a few workers are enough.
    return max(1, min((os.cpu_count() or 2) - 1, 4, concurrency // 4))

"""What runs on a Dask worker: a supervisor of its own, kept from batch to batch."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from arena.engine.job import Played
from arena.engine.supervisor import Supervisor
from arena.models.settings.config import ArenaConfig
from arena.models.tools import Inventory
from arena.models.trials.trial import TrialSpec

_IDLE_S = 120  # A run that was killed never says that it is over.


@dataclass(frozen=True, slots=True)
class Orders:
    run: str
    config: ArenaConfig
    worlds: tuple[str, ...]
    place: int
    """Its number among the batches under way. Its workers are numbered by that."""


@dataclass(frozen=True, slots=True)
class Batch:
    played: list[Played]
    halted: str | None
    notices: list[str]
    sources: dict[str, str]


@dataclass
class _ClusterWorker:
    run: str
    place: int
    supervisor: Supervisor
    cancel: threading.Event
    expiry: threading.Timer | None = None


_lock = threading.Lock()
_idle: list[_ClusterWorker] = []
_busy: list[_ClusterWorker] = []


def load(orders: Orders) -> Inventory:
    with _supervisor(orders) as supervisor:
        return supervisor.inventory()


def play(orders: Orders, specs: list[TrialSpec]) -> Batch:
    with _supervisor(orders) as supervisor:
        sources = supervisor.inventory().sources
        played = [trial for done in supervisor.execute(specs, lambda _: True) for trial in done]
        return Batch(played, supervisor.halted, list(supervisor.notices), sources)


def dismiss(run: str) -> None:
    with _lock:
        workers = [worker for worker in (*_idle, *_busy) if worker.run == run]
    for worker in workers:
        worker.cancel.set()
        _expire(worker)


@contextmanager
def _supervisor(orders: Orders) -> Iterator[Supervisor]:
    worker = _take(orders)
    try:
        yield worker.supervisor
    except BaseException:
        worker.cancel.set()
        raise
    finally:
        with _lock:
            _busy.remove(worker)
            _idle.append(worker)
            worker.expiry = threading.Timer(_IDLE_S, _expire, [worker])
            worker.expiry.daemon = True
            worker.expiry.start()
        if worker.cancel.is_set():
            _expire(worker)


def _take(orders: Orders) -> _ClusterWorker:
    with _lock:
        worker = next((o for o in _idle if (o.run, o.place) == (orders.run, orders.place)), None)
        if worker is None:
            cancel = threading.Event()
            supervisor = Supervisor(orders.config, orders.worlds, cancel, place=orders.place)
            worker = _ClusterWorker(orders.run, orders.place, supervisor, cancel)
        else:
            _wake(worker)
        _busy.append(worker)
        return worker


def _wake(worker: _ClusterWorker) -> None:
    _idle.remove(worker)
    if worker.expiry:
        worker.expiry.cancel()


def _expire(worker: _ClusterWorker) -> None:
    with _lock:
        if worker not in _idle:
            return
        _wake(worker)
    worker.supervisor.close()

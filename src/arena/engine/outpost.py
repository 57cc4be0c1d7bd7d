"""What runs on a Dask worker: a supervisor of its own, kept from batch to batch."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from arena.engine.job import Played
from arena.engine.supervisor import Supervisor
from arena.models.config import ArenaConfig
from arena.models.tools import Inventory
from arena.models.trial import TrialSpec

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
class _Outpost:
    run: str
    place: int
    supervisor: Supervisor
    cancel: threading.Event
    expiry: threading.Timer | None = None


_lock = threading.Lock()
_idle: list[_Outpost] = []
_busy: list[_Outpost] = []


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
        outposts = [outpost for outpost in (*_idle, *_busy) if outpost.run == run]
    for outpost in outposts:
        outpost.cancel.set()
        _expire(outpost)


@contextmanager
def _supervisor(orders: Orders) -> Iterator[Supervisor]:
    outpost = _take(orders)
    try:
        yield outpost.supervisor
    except BaseException:
        outpost.cancel.set()
        raise
    finally:
        with _lock:
            _busy.remove(outpost)
            _idle.append(outpost)
            outpost.expiry = threading.Timer(_IDLE_S, _expire, [outpost])
            outpost.expiry.daemon = True
            outpost.expiry.start()
        if outpost.cancel.is_set():
            _expire(outpost)


def _take(orders: Orders) -> _Outpost:
    with _lock:
        outpost = next((o for o in _idle if (o.run, o.place) == (orders.run, orders.place)), None)
        if outpost is None:
            cancel = threading.Event()
            supervisor = Supervisor(orders.config, orders.worlds, cancel, place=orders.place)
            outpost = _Outpost(orders.run, orders.place, supervisor, cancel)
        else:
            _wake(outpost)
        _busy.append(outpost)
        return outpost


def _wake(outpost: _Outpost) -> None:
    _idle.remove(outpost)
    if outpost.expiry:
        outpost.expiry.cancel()


def _expire(outpost: _Outpost) -> None:
    with _lock:
        if outpost not in _idle:
            return
        _wake(outpost)
    outpost.supervisor.close()

"""Playing trials in batches on a Dask cluster. Only this process writes the store."""

from __future__ import annotations

import contextlib
import itertools
import logging
import queue
import secrets
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from arena.engine import cluster_worker
from arena.engine.job import Played
from arena.errors import ArenaError, ConfigError, Interrupted, MissingExtra
from arena.models.settings.config import ArenaConfig
from arena.models.tools import Inventory
from arena.models.trials.trial import TrialSpec
from arena.state.backend import may_be_shared

_CONNECT_S = 10
_WITHOUT_WORKERS_S = 60
_ROUNDS_OF_A_BATCH = 4
_POLL_S = 0.2


class Cluster:
    def __init__(self, config: ArenaConfig, worlds: Iterable[str], cancel: threading.Event) -> None:
        self.halted: str | None = None
        self.notices: dict[str, None] = {}
        self._config, self._worlds, self._cancel = config, tuple(worlds), cancel
        self._run = secrets.token_hex(8)
        self._client, self._local = _connect(config)
        self._finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._inventory: Inventory | None = None
        self._staffed_at = time.monotonic()
        self._threads = 0
        self._places: dict[Any, int] = {}
        """Each batch under way, and its number among them."""

    def inventory(self) -> Inventory:
        if self._inventory is None:
            self._submit(cluster_worker.load)
            while (future := self._next_finished()) is None:
                if self._cancel.is_set():
                    raise Interrupted
                if self.halted:
                    raise ConfigError(self.halted)
            self._inventory = self._result(future)
            if self._inventory is None:
                raise ConfigError(self.halted)
        return self._inventory

    def execute(
        self, specs: Iterable[TrialSpec], admit: Callable[[int], bool]
    ) -> Iterator[list[Played]]:
        fresh = deque(specs)
        sizes: dict[Any, int] = {}
        self._count_threads()
        while not self._cancel.is_set():
            while fresh and not self.halted and len(sizes) < self._batches_at_once():
                if not (batch := self._batch(fresh, admit, sum(sizes.values()))):
                    break
                sizes[self._submit(cluster_worker.play, batch)] = len(batch)
            if not sizes or (self.halted and not self._threads):
                return
            future = self._next_finished()
            yield self._accept(self._result(future)) if sizes.pop(future, None) else []

    def close(self) -> None:
        with contextlib.suppress(Exception):  # The cluster may be what failed.
            if self._threads:
                self._client.run(cluster_worker.dismiss, self._run, on_error="ignore")
        self._client.close()
        if self._local:
            self._local.close()

    def _batches_at_once(self) -> int:
        agent = self._config.agent
        return 1 if may_be_shared(agent) or agent.needs_one_worker else max(self._threads, 1)

    def _batch(
        self, fresh: deque[TrialSpec], admit: Callable[[int], bool], in_flight: int
    ) -> list[TrialSpec]:
        concurrency = self._config.eval.concurrency
        share = max(len(fresh) // max(self._threads, 1), concurrency)
        batch: list[TrialSpec] = []
        while fresh and len(batch) < min(share, _ROUNDS_OF_A_BATCH * concurrency):
            if not admit(in_flight + len(batch)):
                break
            batch.append(fresh.popleft())
        return batch

    def _submit(self, function: Callable[..., object], *arguments: object) -> Any:
        config = self._config.model_copy(deep=True)
        if pace := config.eval.requests_per_minute:
            config.eval.requests_per_minute = pace / max(self._threads, 1)
        place = next(n for n in itertools.count() if n not in self._places.values())
        orders = cluster_worker.Orders(self._run, config, self._worlds, place)
        # Dask would otherwise run equal submissions once, and fake perfect consistency.
        future = self._client.submit(function, orders, *arguments, pure=False)
        self._places[future] = place
        future.add_done_callback(self._finished.put)
        return future

    def _next_finished(self) -> Any:
        try:
            return self._finished.get(timeout=_POLL_S)
        except queue.Empty:
            self._count_threads()
            return None

    def _count_threads(self) -> None:
        try:
            self._threads = sum(self._client.nthreads().values())
        except Exception:
            self._threads = 0
        if self._threads:
            self._staffed_at = time.monotonic()
        elif time.monotonic() - self._staffed_at > _WITHOUT_WORKERS_S:
            self._halt(f"it has had no worker for {_WITHOUT_WORKERS_S} seconds. Start one")

    def _result(self, future: Any) -> Any:
        self._places.pop(future, None)
        self._count_threads()
        try:
            return future.result()
        except ArenaError as error:
            if self._inventory is None or isinstance(error, ConfigError):
                raise
            self._halt(f"the agent did not load on every worker. {error}")
        except Exception as error:
            self._halt(
                f"a batch failed with {type(error).__name__}: {error}. See that the scheduler is "
                "up, and that each worker has this version of Arena"
            )
        return None

    def _accept(self, batch: cluster_worker.Batch | None) -> list[Played]:
        if batch is None:
            return []
        known = self.inventory().sources
        if stale := [
            file for file, found in batch.sources.items() if known.get(file, found) != found
        ]:
            self._halt(f"its workers have different versions of {stale[0]}. Give all the same")
            return []
        self.halted = self.halted or batch.halted
        self.notices.update(dict.fromkeys(batch.notices))
        return batch.played

    def _halt(self, reason: str) -> None:
        self.halted = self.halted or f"eval.cluster: {reason.rstrip('.')}."


def _connect(config: ArenaConfig) -> tuple[Any, Any]:
    try:
        import distributed
    except ImportError:
        raise MissingExtra("eval.cluster", "cluster") from None
    dask: Any = distributed
    address, local = config.eval.cluster, None
    if address == "local":
        # Dask's workers can be threads, since each starts Arena's own worker processes.
        local = dask.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            processes=False,
            protocol="tcp://",
            host="127.0.0.1",
            dashboard_address=None,
            worker_dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            silence_logs=logging.CRITICAL,
        )
    try:
        return dask.Client(local or address, timeout=_CONNECT_S, set_as_default=False), local
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise ConfigError(
            f"eval.cluster: no Dask scheduler answers at {address} ({error}). Start one, or give "
            "its address, such as tcp://10.0.0.5:8786, or `local`."
        ) from None

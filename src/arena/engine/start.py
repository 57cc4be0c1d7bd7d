"""Choosing the engine that a config asks for."""

from __future__ import annotations

import threading
from collections.abc import Iterable

from arena.engine.base import Engine
from arena.engine.setup_failures import SetupFailures
from arena.engine.supervisor import Supervisor
from arena.engine.unreached import RequireRequests
from arena.models.settings.config import ArenaConfig


def start_engine(config: ArenaConfig, worlds: Iterable[str], cancel: threading.Event) -> Engine:
    engine: Engine
    if config.eval.cluster and not config.agent.fixed_addresses:
        from arena.engine.cluster import Cluster

        engine = Cluster(config, worlds, cancel)
    else:
        engine = Supervisor(config, worlds, cancel)
    engine = SetupFailures(engine)
    if config.agent.services:
        engine = RequireRequests(engine)
    return engine

"""An object in the agent's own process, or a function that returns one."""

from __future__ import annotations

import asyncio
import inspect
import re
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from arena.files.code import load, load_module, split
from arena.state.parts import Ignored
from arena.state.source import Address, Source
from arena.state.sql import is_database, tables_of

_SETTING = "agent.state"
_REACHES_OUT = frozenset(
    {"open", "os.listdir", "os.scandir", "socket.connect", "sqlite3.connect", "subprocess.Popen"}
)


class PythonObject(Source):
    pattern = re.compile(r"(?!.*://).+:[\w.]+")
    example = "shop.py::snapshot"
    in_process: bool | None = None

    def __init__(self, address: Address) -> None:
        super().__init__(address)
        load(address.text, address.folder, _SETTING)
        target, names = split(address.text, _SETTING)
        self._module, self._names = load_module(target, address.folder, _SETTING), names.split(".")

    def read(self, ignored: Ignored) -> Any:
        if self.in_process is not None:
            return self._read(ignored)
        # A function may read a file or a server that every worker shares. Only watching it tells.
        watched, events = [threading.get_ident()], set()

        def hear(event: str, arguments: object) -> None:
            if watched and threading.get_ident() in watched:
                events.add(event)

        sys.addaudithook(hear)
        try:
            state = self._read(ignored)
        finally:
            watched.clear()
        self.in_process = not (events & _REACHES_OUT or _holds_a_file_or_a_socket())
        return state

    def _read(self, ignored: Ignored) -> Any:
        found: Any = self._module
        for name in self._names:  # Looked up each time, since a reset may bind the name anew.
            found = getattr(found, name)
        if callable(found) and not is_database(found):
            found = found()
        if inspect.iscoroutine(found):
            with ThreadPoolExecutor(1) as pool:
                found = pool.submit(asyncio.run, found).result()
        return tables_of(found, ignored) if is_database(found) else found


def _holds_a_file_or_a_socket() -> bool:
    import psutil

    process = psutil.Process()
    connections = getattr(process, "net_connections", None) or process.connections
    return bool(process.open_files() or any(one.raddr for one in connections("all")))


SOURCE = PythonObject

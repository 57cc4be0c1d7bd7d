"""Acting on a library only if the agent imports it, whenever that is."""

from __future__ import annotations

import importlib.util
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


def on_import(name: str, act: Callable[[ModuleType], None]) -> None:
    if name in sys.modules:
        act(importlib.import_module(name))  # Which waits, if another thread is importing it.
    else:
        sys.meta_path.insert(0, _Finder(name, act))


class _Finder:
    def __init__(self, name: str, act: Callable[[ModuleType], None]) -> None:
        self._name, self._act, self._busy = name, act, False

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if name != self._name or self._busy:
            return None
        self._busy = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._busy = False
        if spec is not None and spec.loader is not None:
            execute = spec.loader.exec_module

            def execute_and_act(module: ModuleType) -> None:
                execute(module)
                if module.__name__ == name:
                    self._act(module)

            spec.loader.exec_module = execute_and_act  # type: ignore[method-assign]
        return spec

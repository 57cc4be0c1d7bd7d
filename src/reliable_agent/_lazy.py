"""Exports that are imported on first use, since agents import these packages in production."""

import importlib
import importlib.util
from collections.abc import Callable
from typing import Any


def lazy_exports(namespace: dict[str, Any], homes: dict[str, list[str]]) -> Callable[[str], Any]:
    """A package's `__getattr__`, for the names that other modules provide and for its modules."""
    package = namespace["__name__"]
    home_of = {name: home for home, names in homes.items() for name in names}

    def find(name: str) -> Any:
        if name in home_of:
            namespace[name] = getattr(importlib.import_module(home_of[name]), name)
            return namespace[name]
        if name.isidentifier() and name[0] != "_" and importlib.util.find_spec(f"{package}.{name}"):
            return importlib.import_module(f"{package}.{name}")
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return find

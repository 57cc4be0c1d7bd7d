"""What a source of state is, and which one a config names."""

from __future__ import annotations

import importlib
import os
import pkgutil
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from arena.errors import ConfigError
from arena.state.parts import Ignored


@dataclass(frozen=True, slots=True)
class Address:
    """`agent.state`, with its variables filled in."""

    text: str
    folder: Path
    output_dir: Path
    """Where Arena itself writes, which is no part of the state."""


class Source:
    """A file in `sources/` has one subclass, and `SOURCE` names it. It must never write."""

    pattern: re.Pattern[str]
    """Matches the whole of each address that it reads."""
    example: str
    in_process: bool | None = False
    """Whether each worker has a copy of its own. None until it has been read."""

    def __init__(self, address: Address) -> None:
        self.address = address

    def read(self, ignored: Ignored) -> Any:
        """The state now. It may leave out what is ignored. Raises `StateError`."""
        raise NotImplementedError


def open_source(address: Address) -> Source:
    package = importlib.import_module("arena.state.sources")
    names = (module.name for module in pkgutil.iter_modules(package.__path__))
    kinds = [importlib.import_module(f"{package.__name__}.{name}").SOURCE for name in names]
    for kind in kinds:
        if kind.pattern.fullmatch(address.text):
            source: Source = kind(address)
            return source
    examples = ", ".join(kind.example for kind in kinds)
    raise ConfigError(f"agent.state: this names no source of state. Write it like: {examples}.")


def with_variables(text: str, setting: str) -> str:
    def value_of(found: re.Match[str]) -> str:
        if found[1] not in os.environ:
            raise ConfigError(
                f"{setting}: the variable {found[1]} is not set. Set it, or use .env."
            )
        return os.environ[found[1]]

    return re.sub(r"\$\{(\w+)\}", value_of, text)

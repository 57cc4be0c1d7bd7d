"""Finding faults by name: each file in `kinds/`, and the user's own classes."""

from __future__ import annotations

import importlib
from collections.abc import Collection, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import TypeVar

from arena.errors import ConfigError
from arena.faults.base import FaultType, ToolFault
from arena.faults.disruption import Disruption
from arena.files.code import load
from arena.models.settings.fault_names import built_in_faults
from arena.models.trials.trial import Fault

T = TypeVar("T", bound=FaultType)
_own: dict[str, type[FaultType]] = {}
"""The user's that were loaded, by their names and by their entry points."""


@cache
def _built_in() -> dict[str, type[FaultType]]:
    found = {}
    for name in built_in_faults():
        module = importlib.import_module(f"arena.faults.kinds.{name}")
        found[name] = getattr(module, name.title().replace("_", ""))
    return found


def load_own_faults(chosen: Iterable[str] | None, folder: Path) -> None:
    for entry_point in (name for name in chosen or () if "::" in name):
        found = load(entry_point, folder, "eval.faults")
        if not (isinstance(found, type) and issubclass(found, ToolFault)):
            raise ConfigError(
                f"eval.faults: {entry_point} is no subclass of arena.faults.ToolFault."
            )
        if found.name in _built_in():
            raise ConfigError(f"eval.faults: there is a built-in {found.name!r}. Rename yours.")
        if found.error is None and found.spoil is ToolFault.spoil:
            raise ConfigError(f"eval.faults: give {entry_point} an `error`, or a `spoil` method.")
        _own[entry_point] = _own[found.name] = found


def type_of(name: str) -> type[FaultType]:
    """A stored run may name a fault of the user's that is not loaded. It can still be told."""
    return _built_in().get(name) or _own.get(name, FaultType)


def tool_fault(name: str) -> ToolFault:
    if not issubclass(found := type_of(name), ToolFault):
        raise ConfigError(f"There is no tool fault {name!r}. Add its class to eval.faults.")
    return found()


def types_of(family: type[T], chosen: Collection[str] | None = None) -> list[type[T]]:
    """The built-in faults of a family, or those that `eval.faults` names, in a plan's order."""
    named = _built_in().values() if chosen is None else dict.fromkeys(map(type_of, chosen))
    found = [kind for kind in named if issubclass(kind, family)]
    return sorted(found, key=lambda kind: (kind.place is None, kind.place, kind.name))


def disruption_in(faults: Iterable[Fault]) -> tuple[Fault, type[Disruption]] | None:
    for fault in faults:
        if issubclass(kind := type_of(fault.kind), Disruption):
            return fault, kind
    return None


def needs_own_worker(faults: Iterable[Fault]) -> bool:
    return bool((found := disruption_in(faults)) and found[1].needs_own_worker)


def what_happened(name: str) -> str:
    return type_of(name).happened


def sentence(fault: Fault) -> str:
    return type_of(fault.kind).sentence(fault)


def why_unfired(faults: Sequence[Fault]) -> str:
    return type_of(faults[0].kind).unfired


def fix_under(fired: Iterable[Fault], check: str) -> str | None:
    """The advice of the last fault that has some for this check."""
    kinds = (type_of(fault.kind) for fault in reversed(list(fired)))
    return next((k.fix for k in kinds if k.fix and check in (k.fix_is_for or [check])), None)

"""The variables of the user's modules, and those inside their module-level objects."""

from __future__ import annotations

import inspect
import sqlite3
import sys
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from types import SimpleNamespace
from typing import Any

from arena.init import source

CONTAINERS = (dict, list, set, deque)
_DEEPEST = 4


@dataclass(frozen=True, slots=True, order=True)
class Variable:
    module: str
    path: tuple[str, ...] = ()
    """`("BANK", "accounts")` for that attribute. Empty for the module itself."""

    @property
    def value(self) -> Any:
        """Read with none of the user's properties run. None where there is no such variable."""
        found: Any = sys.modules.get(self.module)
        for name in self.path:
            holder, found = found, inspect.getattr_static(found, name, None)
            if inspect.ismemberdescriptor(found) and not inspect.isclass(holder):  # A slot.
                found = getattr(holder, name, None)
        return found

    @property
    def name(self) -> str:
        return ".".join(self.path)

    @property
    def holder(self) -> Variable:
        return Variable(self.module, self.path[:-1])

    def member(self, name: str) -> Variable:
        """Where it is an object that has several names, the first of them."""
        found = Variable(self.module, (*self.path, name))
        return variable_of(found.value) or found

    def holds(self, other: Variable) -> bool:
        return self.module == other.module and other.path[: len(self.path)] == self.path


def is_holder(value: object) -> bool:
    """Whether its attributes are variables: a module, a class or an object of the user's."""
    kind = value if inspect.isclass(value) else type(value)
    own = source.is_users_module(sys.modules.get(kind.__module__))
    if source.is_users_module(value) or kind is SimpleNamespace:
        return True
    return own and not issubclass(type(value), (*CONTAINERS, tuple, str, int))


def variable_of(value: object) -> Variable | None:
    return _index().get(id(value))


def every_holder() -> list[Variable]:
    return [variable for variable in _index().values() if is_holder(variable.value)]


def instances_of(class_name: str) -> set[Variable]:
    """What `self` or `cls` may be, in a method of that class."""
    return _by_class(len(sys.modules)).get(class_name, set())


@cache
def _by_class(_modules_loaded: int) -> dict[str, set[Variable]]:
    found: dict[str, set[Variable]] = {}
    for variable in every_holder():
        value = variable.value
        for base in (value if inspect.isclass(value) else type(value)).__mro__:
            found.setdefault(base.__qualname__, set()).add(variable)
    return found


def database_of(value: Any) -> Any:
    """The sqlite3 connection or the SQLAlchemy engine that the value is, or works on."""
    if issubclass(type(value), sqlite3.Connection):
        return value
    if issubclass(type(value), sqlite3.Cursor):
        return value.connection
    if not type(value).__module__.startswith(("sqlalchemy.", "sqlmodel.")):
        return None
    maker = vars(value).get("session_factory", value) if hasattr(value, "__dict__") else value
    own = getattr(maker, "__dict__", {})
    bound = own.get("bind") or own.get("kw", {}).get("bind") or own.get("engine") or value
    return bound if type(bound).__name__ == "Engine" else None


def _index() -> dict[int, Variable]:
    return _index_at(len(sys.modules))


@cache
def _index_at(_modules_loaded: int) -> dict[int, Variable]:
    """Each object that can hold state, by the shortest way to it."""
    found: dict[int, Variable] = {}
    # A module is listed once its import ends, so the one that defines an object comes first.
    pending = deque(Variable(module.__name__) for module in source.users_modules())
    while pending:
        value = (variable := pending.popleft()).value
        keeps = is_holder(value) or issubclass(type(value), CONTAINERS) or database_of(value)
        if keeps and id(value) not in found:
            found[id(value)] = variable
            if is_holder(value) and len(variable.path) < _DEEPEST:
                pending += (Variable(variable.module, (*variable.path, n)) for n in _names(value))
    return found


def _names(holder: object) -> Iterator[str]:
    slots = getattr(type(holder), "__slots__", ())
    names = [*getattr(holder, "__dict__", ()), *([slots] if isinstance(slots, str) else slots)]
    return (name for name in names if not name.startswith(("__", "_sa_", "_abc_")))

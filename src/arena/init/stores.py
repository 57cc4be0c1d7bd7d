"""Finding where the agent's tools keep what they write."""

from __future__ import annotations

import ast
import contextlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path, PurePath
from types import FunctionType

from arena.init import effects, source
from arena.init.uses import Part, Use, uses_in
from arena.init.variables import CONTAINERS, Variable, database_of, is_holder, variable_of

_SQLITE_HEADER = b"SQLite format 3\0"


@dataclass(slots=True)
class Stores:
    changed: set[Part] = field(default_factory=set)
    """What the tools change in memory."""
    databases: set[Variable] = field(default_factory=set)
    files: dict[Path, Variable | None] = field(default_factory=dict)
    """The SQLite files that the tools open, each with the variable that holds its path."""

    @property
    def in_memory(self) -> set[Variable]:
        variables = {part.variable for part in self.changed}
        return {v for v in variables if not any(o != v and o.holds(v) for o in variables)}

    @property
    def variables(self) -> list[Variable]:
        return sorted(self.in_memory | self.databases)

    @property
    def uses_sql(self) -> bool:
        return bool(self.databases or self.files) or any(map(is_database_in_a_dict, self.changed))

    def __bool__(self) -> bool:
        return bool(self.changed or self.databases or self.files)


def stores_of(functions: Iterable[FunctionType]) -> Stores:
    """What these functions change, and the databases that they use."""
    found = Stores()
    for function in functions:
        for use in all_uses(function):
            value = use.part.variable.value
            if database := database_of(value):
                found.databases.update(filter(None, [variable_of(database)]))
            elif is_database_in_a_dict(use.part):
                found.changed.add(use.part._replace(depth=1))
            elif use.kind != "reads" and _is_data(value):
                found.changed.add(use.part)
        found.files.update(_sqlite_files(function))
    return found


def backend_of(tools: Mapping[FunctionType, bool | None]) -> Stores:
    """The tools' stores, less logs and caches, which tell only how often a tool was tried.

    `tools` says of each whether it writes. A log stays if it is all that a write leaves behind.
    """
    found = stores_of(tools)
    logs = {part for part in found.changed if effects.is_bookkeeping(part.variable.name)}
    each = {tool: stores_of([tool]) for tool in tools}
    by_all = found.changed.intersection(*(own.changed for own in each.values()))
    for tool, own in each.items():
        alone = own.changed <= logs and not own.uses_sql
        if alone and (tools[tool] or (tools[tool] is None and not own.changed <= by_all)):
            logs -= own.changed
    if logs != found.changed or found.databases or found.files:
        found.changed -= logs
    return found


@cache
def all_uses(function: FunctionType) -> set[Use]:
    return {use for each in effects.with_callees(function) for use in uses_in(each)}


def is_database_in_a_dict(part: Part) -> bool:
    value = part.variable.value
    return type(value) is dict and bool(database_of(value.get(part.key)))


def _is_data(value: object) -> bool:
    """`None` is, since a tool may put something in its place."""
    simple = (*CONTAINERS, tuple, str, int, float, type(None))
    library = type(value).__module__.partition(".")[0]
    return issubclass(type(value), simple) or is_holder(value) or library in ("decimal", "datetime")


def _sqlite_files(function: FunctionType) -> Iterator[tuple[Path, Variable | None]]:
    family = effects.with_callees(function)
    nodes = [node for each in family for node in source.nodes_of(each)]
    calls = (source.dotted(node.func) for node in nodes if isinstance(node, ast.Call))
    if not any(called.endswith(("connect", "create_engine")) for called in calls):
        return
    named: dict[object, Variable | None] = dict.fromkeys(filter(None, map(source.text_of, nodes)))
    for variable in sorted({use.part.variable for use in all_uses(function)}):
        if isinstance(variable.value, (str, PurePath)):
            named[variable.value] = variable
    for name, holder in named.items():
        path = Path(str(name).removeprefix("sqlite:///"))
        with contextlib.suppress(OSError, ValueError):
            if path.is_file():
                with path.open("rb") as file:
                    if file.read(len(_SQLITE_HEADER)) == _SQLITE_HEADER:
                        yield path.resolve(), holder

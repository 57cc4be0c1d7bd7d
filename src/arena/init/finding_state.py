"""Proposing `agent.state` and `agent.reset`. This runs only in the child that `probe` starts."""

from __future__ import annotations

import ast
import contextlib
import copy
import inspect
import sqlite3
from collections import deque
from collections.abc import Iterator
from functools import partial, reduce
from pathlib import Path
from types import FunctionType
from typing import Any

from arena.account.guesses import sounds_like_read, word_set
from arena.init import effects, finding_reset, source
from arena.init.sketch import BackendSketch, KeptVariable
from arena.init.stores import Stores, all_uses, backend_of, stores_of
from arena.init.variables import CONTAINERS, Variable, every_holder, variable_of
from arena.state.parts import Ignored
from arena.state.snapshot import snapshot
from arena.state.sql import read_file

_COPYING = word_set("deepcopy copy dict list asdict vars model_dump items values sorted")


def propose_backend(
    tools: dict[FunctionType, bool | None], agent: FunctionType | None, *, real_writes: bool
) -> BackendSketch:
    """`tools` says of each whether it writes."""
    try:
        return _proposal(tools, agent, real_writes=real_writes)
    except Exception as error:  # Most often a `StateError`, but the user's objects may raise any.
        return BackendSketch(doubt=f"what the tools change cannot be read: {error}")


def _proposal(
    tools: dict[FunctionType, bool | None], agent: FunctionType | None, *, real_writes: bool
) -> BackendSketch:
    stores = backend_of(tools)
    if doubt := _doubt(tools, stores, real_writes=real_writes):
        return BackendSketch(doubt=doubt)
    if not stores:
        return BackendSketch()
    # A function that plays the agent, as `main` may, must not be run.
    idle = [
        variable
        for variable in _functions_of_no_arguments()
        if {*tools, agent}.isdisjoint(effects.with_callees(_code(variable)))
    ]
    sketch = BackendSketch(variables=_kept(stores))
    _add_reset(sketch, stores, idle, _read_all(stores))
    # The user's own snapshot may leave out what only a read changes, such as a count of polls.
    needed = backend_of({t: w for t, w in tools.items() if w or not sounds_like_read(t.__name__)})
    snapshots = [variable for variable in idle if _is_snapshot(variable, needed or stores)]
    sketch.state = _one_source(stores, snapshots, agent)
    return sketch


def _doubt(
    tools: dict[FunctionType, bool | None], stores: Stores, *, real_writes: bool
) -> str | None:
    """A state that missed a write would have a careful agent blamed for changing nothing."""
    for tool, writes in tools.items() if stores else ():
        own, family = stores_of([tool]), effects.with_callees(tool)
        sends = any(any(effects.changes_outside(each, by_text=False)) for each in family)
        unexplained = not own and (effects.reaches_out(tool) or any(effects.changes(tool)))
        if writes is not False and (unexplained or (sends and not own.uses_sql)):
            return f"{tool.__name__} may write somewhere else"
    servers = (v for v in stores.databases if not isinstance(v.value, sqlite3.Connection))
    if not real_writes and any(v.value.dialect.name != "sqlite" for v in servers):
        return "the tools use a database server, which is not read unasked"
    return None


def _kept(stores: Stores) -> list[KeptVariable]:
    kept = [_described(variable, _kind(variable, stores)) for variable in stores.variables]
    for path, holder in stores.files.items():
        # A path outside the project may be a temporary one, which each process makes afresh.
        if holder and not path.is_relative_to(Path.cwd().resolve()):
            kept.append(_described(holder, "path"))
        else:
            kept.append(KeptVariable(kind="file", name=source.from_here(path)))
    return kept


def _kind(variable: Variable, stores: Stores) -> str:
    if variable in stores.databases:
        return "connection" if isinstance(variable.value, sqlite3.Connection) else "engine"
    if isinstance(variable.value, (list, deque)):
        return "sequence"
    return "mapping" if isinstance(variable.value, (dict, set)) else "value"


def _described(variable: Variable, kind: Any) -> KeptVariable:
    folder = source.import_root(variable.module)
    return KeptVariable(kind=kind, module=variable.module, name=variable.name, folder=folder)


def _read(value: Any) -> Any:
    return snapshot(value, Ignored(()))


def _read_all(stores: Stores) -> Any:
    files = [read_file(path, Ignored(())) for path in stores.files]
    return _read([*(variable.value for variable in stores.variables), *files])


def _one_source(
    stores: Stores, snapshots: list[Variable], agent: FunctionType | None
) -> str | None:
    """An address for all of the stores. None where it takes a generated function."""
    variables = stores.variables
    if stores.files:
        [kept, *others] = _kept(stores)
        return f"sqlite:///{kept.name}" if kept.kind == "file" and not others else None
    # A database is read whole, with its keys and its columns' names, which few snapshots keep.
    snapshots = [] if stores.databases else snapshots
    holders = {variable.holder for variable in variables}
    whole = [h for h in holders if len(holders) == 1 and _is_only_a_backend(h, variables, agent)]
    for variable in [*snapshots, *(variables if len(variables) == 1 else whole)]:
        with contextlib.suppress(Exception):
            found = _bound(variable)
            found = found() if source.users_function(found) else found
            if isinstance(_read(found), (dict, list)):
                return _entry_point(variable)
    return None


def _is_only_a_backend(
    holder: Variable, variables: list[Variable], agent: FunctionType | None
) -> bool:
    """Whether it is an object in which nothing changes but these variables."""
    if not holder.path or callable(holder.value):
        return False
    changed = stores_of(filter(None, [agent])).in_memory
    return not any(holder.holds(other) and other not in variables for other in changed)


def _is_snapshot(variable: Variable, stores: Stores) -> bool:
    """Whether it copies all that the tools change, and neither picks, filters nor sums up."""
    function = _code(variable)
    uses, nodes = all_uses(function), source.nodes_of(function)
    read = {use.part.variable for use in uses if use.part.variable.path}
    called = {source.dotted(call.func).rpartition(".")[2] for call in source.calls_in(function)}
    keys = {source.text_of(node.slice) for node in nodes if isinstance(node, ast.Subscript)}
    return (
        all(use.kind == "reads" for use in uses)
        and called <= _COPYING
        and finding_reset.stays_in_memory(function)
        and read >= stores.in_memory
        and (not keys or keys >= {part.key for part in stores.changed})
        and not any(map(_picks, nodes))
    )


def _picks(node: ast.AST) -> bool:
    if isinstance(node, (ast.ListComp, ast.DictComp, ast.SetComp, ast.GeneratorExp)):
        item = node.value if isinstance(node, ast.DictComp) else node.elt
        return any(isinstance(part, (ast.Subscript, ast.Attribute)) for part in ast.walk(item))
    return isinstance(node, (ast.If, ast.Slice, ast.Compare)) or bool(getattr(node, "ifs", None))


def _add_reset(sketch: BackendSketch, stores: Stores, idle: list[Variable], imported: Any) -> None:
    """Only a backend that is wholly in memory is ever reset."""
    if stores.files or not all(finding_reset.is_in_memory(v.value) for v in stores.databases):
        return
    if stores.databases and not finding_reset.every_database_is_in_memory():
        return
    sketch.restores = _can_be_copied(stores)
    safe = [
        v for v in idle if _touches(_code(v), stores) and finding_reset.stays_in_memory(_code(v))
    ]
    complete = [v for v in safe if finding_reset.overwrites(_code(v), stores)]
    for variable in [*complete, *(v for v in safe if v not in complete)]:
        effect = finding_reset.effect_of(_bound(variable), partial(_read_all, stores), imported)
        if variable in complete and effect != "other":
            sketch.reset, sketch.restores = _entry_point(variable), False
            return
        if effect == "fills" and variable not in complete:
            sketch.fill = _described(variable, "value")
            return
        if variable not in complete:
            imported = _read_all(stores)


def _can_be_copied(stores: Stores) -> bool:
    """A copy would part a record from another variable that also names it."""
    values = [variable.value for variable in stores.in_memory]
    held = (v.values() if isinstance(v, dict) else v for v in values if isinstance(v, CONTAINERS))
    try:
        copy.deepcopy(values)
    except Exception:
        return False
    return not any(variable_of(item) for items in held for item in items)


def _touches(function: FunctionType, stores: Stores) -> bool:
    own = stores_of([function])
    shared = any(a.holds(b) for a in own.in_memory for b in stores.variables)
    return shared or bool(own.databases & stores.databases)


def _functions_of_no_arguments() -> Iterator[Variable]:
    """Those of modules first, then the methods of module-level objects."""
    for holder in every_holder():
        value = holder.value
        is_instance = bool(holder.path) and not inspect.isclass(value)
        for name in vars(type(value) if is_instance else value):
            variable = Variable(holder.module, (*holder.path, name))
            function = None if name.startswith("__") else source.users_function(variable.value)
            plain = function and not inspect.iscoroutinefunction(function)
            if plain and _takes_nothing(_bound(variable)):
                yield variable


def _takes_nothing(function: Any) -> bool:
    try:
        inspect.signature(function).bind()
    except (TypeError, ValueError):
        return False
    return True


def _code(variable: Variable) -> FunctionType:
    function = source.users_function(variable.value)
    assert function is not None
    return function


def _bound(variable: Variable) -> Any:
    return reduce(getattr, variable.path, Variable(variable.module).value)


def _entry_point(variable: Variable) -> str:
    return f"{source.from_here(Path(Variable(variable.module).value.__file__))}::{variable.name}"

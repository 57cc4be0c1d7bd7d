"""Finding a function of the user's that puts the backend back, and can destroy nothing real."""

from __future__ import annotations

import ast
import contextlib
import inspect
import re
import sqlite3
from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any, Literal

from arena.account.guesses import word_set
from arena.init import effects, source
from arena.init.stores import Stores, all_uses, is_database_in_a_dict
from arena.init.uses import Part, Use
from arena.init.variables import CONTAINERS, database_of, is_holder, variable_of

_IN_MEMORY = re.compile(r":memory:|sqlite(\+\w+)?://(/:memory:)?|file:.*(:memory:|mode=memory).*")
_WIPES = re.compile(r"(?i)\b(drop\s+table|delete\s+from)\b")
_HARMLESS_LIBRARIES = word_set(
    """builtins collections contextlib copy dataclasses datetime decimal enum functools itertools
    json logging math pydantic random _random re secrets sqlalchemy sqlite3 _sqlite3
    sqlmodel string time threading _thread typing uuid"""
)
_RISKY_BUILTINS = word_set("open input eval exec __import__")
_OPENS_A_DATABASE = ("connect", "create_engine")


def overwrites(function: FunctionType, stores: Stores) -> bool:
    """Whether it leaves nothing of what the tools may have changed."""
    uses = all_uses(function)
    drops, parts = _drops_rows(function, uses), {use.part._replace(depth=1) for use in uses}
    used = {variable_of(database_of(use.part.variable.value)) for use in uses}
    left = [
        part
        for part in stores.changed
        if not (is_database_in_a_dict(part) and drops and part in parts)
    ]
    left += [Part(database) for database in stores.databases if not (drops and database in used)]
    return all(any(_covers(use, part) for use in uses) for part in left)


def _covers(use: Use, part: Part) -> bool:
    variable, depth, key = use.part
    if use.kind in ("reads", "changes") or not variable.holds(part.variable):
        return False
    return depth == 0 or (depth == 1 and key is not None and key == part.key)


def _drops_rows(function: FunctionType, uses: set[Use]) -> bool:
    nodes = _nodes(function)
    texts = [*map(source.text_of, nodes), *(use.part.variable.value for use in uses)]
    by_sql = any(isinstance(text, str) and _WIPES.search(text) for text in texts)
    return by_sql or any(getattr(node, "attr", "") in ("drop_all", "delete") for node in nodes)


def stays_in_memory(function: FunctionType) -> bool:
    """Whether all that it can reach lives and dies with the process, in any environment."""
    family = effects.with_callees(function, logging_too=True)
    if not all(map(source.syntax, family)):
        return False
    nodes = _nodes(function)
    if any(isinstance(node, (ast.Import, ast.ImportFrom)) for node in nodes):
        return False
    called = [source.dotted(n.func).rpartition(".")[2] for n in nodes if isinstance(n, ast.Call)]
    values = [use.part.variable.value for use in all_uses(function)]
    values += [value for each in family for value in source.values_used(each)]
    uses_sql = any(map(database_of, values)) or any(
        name.startswith(("execute", "drop_all", *_OPENS_A_DATABASE)) for name in called
    )
    if uses_sql and not every_database_is_in_memory():
        return False
    return _RISKY_BUILTINS.isdisjoint(called) and all(map(_is_harmless, values))


def is_in_memory(database: Any) -> bool:
    if isinstance(database, sqlite3.Connection):
        with contextlib.suppress(sqlite3.Error):
            cursor = database.cursor()
            cursor.row_factory = None
            return not any(file for _, _, file in cursor.execute("PRAGMA database_list"))
        return False
    return bool(_IN_MEMORY.fullmatch(str(database.url).replace("%3A", ":")))


def every_database_is_in_memory() -> bool:
    """By the letter of the code: an address from the environment may be a real one tomorrow."""
    addresses = []
    for module in source.users_modules():
        nodes = list(ast.walk(source.module_syntax(module)))
        for call in (node for node in nodes if isinstance(node, ast.Call)):
            given = [*call.args, *(word.value for word in call.keywords)]
            if given and source.dotted(call.func).endswith(_OPENS_A_DATABASE):
                addresses += _spelled_out(given[0], nodes)
    return bool(addresses) and all(text and _IN_MEMORY.fullmatch(text) for text in addresses)


def _spelled_out(address: ast.expr, nodes: list[ast.AST]) -> list[str | None]:
    if not isinstance(address, ast.Name):
        return [source.text_of(address)]
    if any(isinstance(node, ast.arg) and node.arg == address.id for node in nodes):
        return [None]
    assignments = (node for node in nodes if isinstance(node, ast.Assign))
    values = [a.value for a in assignments if address.id in map(source.dotted, a.targets)]
    return [*map(source.text_of, values)] or [None]


def _is_harmless(value: Any, depth: int = 3) -> bool:
    if database := database_of(value):
        return is_in_memory(database)
    if is_holder(value) or source.users_function(value):
        kind = value if inspect.isclass(value) else type(value)
        bases = (base for base in kind.__mro__ if not is_holder(base))
        return all(base.__module__.partition(".")[0] in _HARMLESS_LIBRARIES for base in bases)
    if isinstance(value, (*CONTAINERS, tuple)):
        items = value.values() if isinstance(value, dict) else value
        return not depth or all(_is_harmless(item, depth - 1) for item in items)
    maker = value if inspect.isclass(value) or inspect.isroutine(value) else type(value)
    library = value.__name__ if isinstance(value, ModuleType) else maker.__module__
    return str(library).partition(".")[0] in _HARMLESS_LIBRARIES


def _nodes(function: FunctionType) -> list[ast.AST]:
    family = effects.with_callees(function, logging_too=True)
    return [node for each in family for node in source.nodes_of(each)]


def effect_of(
    function: Callable[[], object], read: Callable[[], Any], imported: Any
) -> Literal["restores", "fills", "other"]:
    """What two calls make of the state, beside the one that the import left."""
    try:
        first, second = ((function(), _leaves(read()))[1] for _ in range(2))
    except Exception:
        return "other"
    before = _leaves(imported)
    if len(first) != len(second) or len(first) < len(before):
        return "other"
    if len(first) > len(before):
        return "fills"
    # What differs between the two calls is an id or a clock.
    same = all(a == b or b != c for a, b, c in zip(before, first, second, strict=True))
    return "restores" if same else "other"


def _leaves(state: Any) -> list[Any]:
    state = getattr(state, "rows", state)
    if isinstance(state, dict):
        state = [state[key] for key in sorted(state)]
    if not isinstance(state, (list, tuple)):
        return [state]
    return [len(state), *(leaf for part in state for leaf in _leaves(part))]

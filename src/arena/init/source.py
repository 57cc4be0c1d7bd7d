"""Reading the user's functions: whose they are, their syntax, and the names that they use."""

from __future__ import annotations

import ast
import contextlib
import inspect
import os
import sys
import textwrap
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from arena.files.code import is_library_file
from arena.intercept.patch import innermost, own_code

_OURS = tuple(str(Path(__file__).parents[2] / name) for name in ("arena", "reliable_agent"))


def is_users_module(module: object) -> bool:
    file = vars(module).get("__file__") if isinstance(module, ModuleType) else None
    return isinstance(file, str) and not is_library_file(file) and not file.startswith(_OURS)


def users_modules() -> list[ModuleType]:
    return list(filter(is_users_module, list(sys.modules.values())))


def users_function(value: object) -> FunctionType | None:
    """The function beneath the value's decorators, if the user wrote it."""
    if isinstance(value, (type, ModuleType)):
        return None
    with contextlib.suppress(Exception):  # A lazy proxy may raise at any touch.
        inner = innermost(value)
        if isinstance(inner, FunctionType) and is_users_module(sys.modules.get(inner.__module__)):
            return inner
    return None


@cache
def module_syntax(module: ModuleType) -> ast.Module:
    try:
        return ast.parse(inspect.getsource(module))
    except (OSError, TypeError, SyntaxError, ValueError):
        return ast.Module([], [])


@cache
def syntax(function: FunctionType) -> ast.AST | None:
    """None where the source cannot be had."""
    try:
        return ast.parse(textwrap.dedent(inspect.getsource(own_code(function)))).body[0]
    except (OSError, TypeError, SyntaxError, ValueError):
        return None


@cache
def nodes_of(function: FunctionType) -> list[ast.AST]:
    """Every node of its body. Decorators and annotations are left out."""
    tree = syntax(function)
    body = getattr(tree, "body", [tree] if tree else [])
    body = body if isinstance(body, list) else [body]  # A lambda's is one expression.
    return [node for statement in body for node in ast.walk(statement)]


def names_in(function: FunctionType) -> list[str]:
    """The variables and attributes that it names."""
    names = [getattr(n, "id", None) or getattr(n, "attr", None) for n in nodes_of(function)]
    if _looks_names_up(sys.modules[function.__module__]):
        names += map(text_of, nodes_of(function))
    return list(dict.fromkeys(filter(None, [*names, *_compiled_names(function.__code__)])))


def values_used(function: FunctionType) -> Iterator[Any]:
    """What its names stand for: in its module, its closure, and the user's modules and objects."""
    names, scope = names_in(function), {**function.__globals__, **closure_of(function)}
    yield from function.__defaults__ or ()
    pending = [scope[name] for name in names if name in scope] + _imported_inside(function)
    seen = set()
    for value in pending:
        if id(value) not in seen:
            seen.add(id(value))
            yield value
            pending += [member for name, member in _members(value).items() if name in names]
    yield from (method for name in names for method in methods().get(name, ()))


@cache
def functions_used(function: FunctionType) -> list[FunctionType]:
    return list(dict.fromkeys(filter(None, map(users_function, values_used(function)))))


def closure_of(function: FunctionType) -> dict[str, Any]:
    values = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):
            values[name] = cell.cell_contents
    return values


def from_here(file: Path) -> str:
    """The file's path for a config: relative, if it is in the current folder."""
    file, here = file.resolve(), Path.cwd().resolve()
    return file.relative_to(here).as_posix() if file.is_relative_to(here) else str(file)


def import_root(module_name: str) -> str:
    """The folder from which the module is imported, relative to the current one."""
    file = Path(inspect.getfile(sys.modules[module_name])).resolve()
    depth = module_name.count(".") + (file.stem == "__init__")
    return Path(os.path.relpath(file.parents[depth])).as_posix()


def dotted(node: ast.AST) -> str:
    """`client.chat.create` for that expression. Calls and subscripts on the way are skipped."""
    if isinstance(node, ast.Attribute):
        return f"{dotted(node.value)}.{node.attr}"
    if isinstance(node, (ast.Call, ast.Subscript, ast.Await)):
        return dotted(node.func if isinstance(node, ast.Call) else node.value)
    return node.id if isinstance(node, ast.Name) else ""


def calls_in(function: FunctionType) -> list[ast.Call]:
    return [node for node in nodes_of(function) if isinstance(node, ast.Call)]


def text_of(node: ast.AST | None) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


@cache
def _looks_names_up(module: ModuleType) -> bool:
    """Whether a text in it may name a function, as in `getattr(api, name)(...)`."""
    calls = (node for node in ast.walk(module_syntax(module)) if isinstance(node, ast.Call))
    return any(
        dotted(call.func) == "globals"
        or (dotted(call.func) == "getattr" and not any(map(text_of, call.args[1:2])))
        for call in calls
    )


def _members(value: object) -> dict[str, Any]:
    ours = is_users_module(value) or is_users_module(sys.modules.get(type(value).__module__))
    return dict(getattr(value, "__dict__", {})) if ours else {}


def _compiled_names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _compiled_names(constant)


def _imported_inside(function: FunctionType) -> list[ModuleType]:
    """The user's modules that it imports only when it is called."""
    home = Path(function.__globals__.get("__file__", "")).parent
    found = []
    for node in nodes_of(function):
        named = [node.module or ""] if isinstance(node, ast.ImportFrom) else []
        named += [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        for name in named:
            file = name.replace(".", "/") + ".py"
            if (home / file).is_file() or Path(file).is_file():
                with contextlib.suppress(Exception):
                    __import__(name)
                    found.append(sys.modules[name])
    return found


def methods() -> dict[str, list[FunctionType]]:
    """The methods of the user's classes, by name. Which object a call is on cannot be known."""
    return _methods(len(sys.modules))


@cache
def _methods(_modules_loaded: int) -> dict[str, list[FunctionType]]:
    methods: dict[str, list[FunctionType]] = {}
    for module in users_modules():
        for kind in list(vars(module).values()):
            if isinstance(kind, type) and kind.__module__ == module.__name__:
                for name, member in vars(kind).items():
                    if function := users_function(member):
                        methods.setdefault(name, []).append(function)
    return methods

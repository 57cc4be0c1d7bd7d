"""Guessing whether a tool writes, from its name and its code."""

from __future__ import annotations

import ast
import builtins
import re
from collections.abc import Iterator
from types import FunctionType

from arena.account import guesses
from arena.account.guesses import word_set
from arena.starter import source

ASKS_A_MODEL = re.compile(
    r"\.(completions|responses|messages)\.(create|parse|stream)$"
    r"|generate_content|litellm\.|ollama\."
)
_CHANGING = word_set("append extend insert add update pop remove discard clear setdefault set")
_SENDING = word_set(
    """write writelines write_text write_bytes dump unlink rmtree rename commit save create delete
    post put patch send sendmail send_message publish insert_one update_one delete_one put_item"""
)
_CHANGING_SQL = re.compile(
    r"(?is)\s*(insert\s+(or\s+\w+\s+)?into|update\s+\S+\s+set|delete\s+from)"
)
_HARMLESS_METHODS = {*dir(str), *dir(dict), *dir(list), *dir(re.Match), *dir(re.Pattern)}
_HARMLESS_MODULES = word_set("re json math random datetime time uuid decimal Decimal asyncio")
_LOGGING = re.compile(r"(?i)(^|[._])(log|logs|logger|logging|audit|trace|cache|stderr|stdout)\b")
_CONVERSATION = re.compile(
    r"(?i)(^|[._])(history|messages|memory|turns|transcript|conversation)s?$"
)
_STARTS_A_PROGRAM = re.compile(
    r"subprocess\.|os\.(system|popen|exec|spawn)|asyncio\.create_subprocess"
)
_RISKY_BUILTINS = ("open", "exec", "eval", "getattr")


def guess_writes(
    name: str, description: str, function: FunctionType | None
) -> tuple[bool | None, str]:
    """The guess and its grounds."""
    sounds = guesses.guess_writes(name, description)
    change = next(changes(function), None) if function else None
    if change and sounds is False:
        return None, f"its name says that it reads, but its code {change}"
    if change:
        return True, f"its code {change}"
    if sounds is not None:
        return sounds, "its name" if sounds is guesses.guess_writes(name) else "its description"
    if function and not reaches_out(function):
        return False, "its code changes nothing"
    return None, "neither its name nor its code says"


def changes(function: FunctionType) -> Iterator[str]:
    """Each sign, in it or in what it calls, that it changes something that outlives the call."""
    for each in _with_callees(function):
        yield from own_changes(each)


def own_changes(function: FunctionType) -> Iterator[str]:
    yield from changes_outside(function)
    nodes = source.nodes_of(function)
    fresh = _made_here(nodes)
    for node in nodes:
        if isinstance(node, (ast.Subscript, ast.Attribute)):
            target = source.dotted(node.value)
            if not isinstance(node.ctx, ast.Load) and _outlives(target, fresh):
                yield f"changes {target}"
        elif isinstance(node, (ast.Global, ast.Nonlocal)):
            yield f"changes {node.names[0]}"
        elif isinstance(node, ast.Call):
            owner, _, method = source.dotted(node.func).rpartition(".")
            if method in _CHANGING and _outlives(owner, fresh):
                yield f"changes {owner}"


def changes_outside(function: FunctionType) -> Iterator[str]:
    """The signs that it changes a file, a database or a service. What it calls is not read."""
    own = {f.__name__ for f in map(source.users_function, source.values_used(function)) if f}
    for node in source.nodes_of(function):
        if isinstance(node, ast.Call):
            owner, _, method = (called := source.dotted(node.func)).rpartition(".")
            harmless = method in own or _LOGGING.search(owner) or ASKS_A_MODEL.search(called)
            if _STARTS_A_PROGRAM.match(called) or (owner and method in _SENDING and not harmless):
                yield f"calls {called}"
        elif (text := source.text_of(node)) in ("POST", "PUT", "PATCH", "DELETE"):
            yield f"sends a {text}"
        elif text and _CHANGING_SQL.match(text):
            yield f"runs an SQL {text.split()[0].upper()}"


def reaches_out(function: FunctionType) -> bool:
    """Whether it calls anything that is not known to be harmless."""
    family = _with_callees(function)
    own = {each.__name__ for each in family}
    for each in family:
        if source.syntax(each) is None:
            return True
        for call in source.calls_in(each):
            called = source.dotted(call.func)
            first, last = called.split(".")[0], called.split(".")[-1]
            builtin = hasattr(builtins, called) and called not in _RISKY_BUILTINS
            method = "." in called and last in _HARMLESS_METHODS and not _is_library(each, first)
            known = first in _HARMLESS_MODULES or last in own or _LOGGING.search(called)
            if not (builtin or method or known):
                return True
    return False


def _is_library(function: FunctionType, name: str) -> bool:
    """`requests.get` and `session.get` are not a dict's `get`."""
    return type(function.__globals__.get(name)).__module__ != "builtins" or isinstance(
        function.__globals__.get(name), type(ast)
    )


def _outlives(target: str, fresh: set[str]) -> bool:
    kept_apart = _LOGGING.search(target) or _CONVERSATION.search(target)
    return bool(target) and target.split(".")[0] not in fresh and not kept_apart


def _made_here(nodes: list[ast.AST]) -> set[str]:
    """The variables that hold a new list, set or dict."""
    new = (ast.List, ast.Dict, ast.Set, ast.ListComp, ast.DictComp, ast.SetComp)
    fresh = set()
    for node in nodes:
        if isinstance(node, (ast.Assign, ast.AnnAssign)) and node.value:
            maker = source.dotted(node.value) if isinstance(node.value, ast.Call) else ""
            copied = maker.split(".")[-1] in ("dict", "list", "set", "sorted", "copy", "deepcopy")
            if copied or isinstance(node.value, new):
                targets = node.targets if isinstance(node, ast.Assign) else [node.target]
                fresh |= {target.id for target in targets if isinstance(target, ast.Name)}
    return fresh


def _with_callees(function: FunctionType) -> list[FunctionType]:
    found = [function]
    for each in found:
        used = filter(None, map(source.users_function, source.values_used(each)))
        found += [
            f for f in dict.fromkeys(used) if f not in found and not _LOGGING.search(f.__name__)
        ]
    return found

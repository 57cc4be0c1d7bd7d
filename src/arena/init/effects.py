"""Guessing whether a tool writes, from its name and its code."""

from __future__ import annotations

import ast
import builtins
import re
from collections.abc import Iterator
from functools import cache
from types import FunctionType

from arena.account import guesses
from arena.account.guesses import word_set
from arena.init import source
from arena.init.uses import CHANGING, made_here, uses_in
from arena.init.variables import is_holder

ASKS_A_MODEL = re.compile(
    r"\.(completions|responses|messages)\.(create|parse|stream)$"
    r"|generate_content|litellm\.|ollama\."
)
_SENDING = word_set(
    """write writelines write_text write_bytes dump unlink rmtree rename commit save create delete
    post put patch send sendmail send_message publish insert_one update_one delete_one put_item"""
)
_CHANGING_SQL = re.compile(
    r"(?is)\s*(insert\s+(or\s+\w+\s+)?into|update\s+\S+\s+set|delete\s+from)"
)
_HARMLESS_METHODS = {*dir(str), *dir(dict), *dir(list), *dir(re.Match), *dir(re.Pattern)}
_HARMLESS_MODULES = word_set("re json math random datetime time uuid copy decimal Decimal asyncio")
_LOGGING = re.compile(r"(?i)(^|[._])(log|logs|logger|logging|audit|trace|cache|stderr|stdout)\b")
CONVERSATION = re.compile(r"(?i)(^|[._])(history|messages|memory|turns|transcript|conversation)s?$")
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
    if function and sounds is not False and not change:  # A log may be all that a write leaves.
        logs = sorted(use.part.variable.name for use in uses_in(function) if use.kind != "reads")
        if logs:
            return sounds, f"its code changes {logs[0]}"
    if change and sounds is False:
        return None, f"its name says that it reads, but its code {change}"
    if change:
        return True, f"its code {change}"
    if function and _only_selects(function):
        return False, "its SQL only selects"
    if sounds is not None:
        return sounds, "its name" if sounds is guesses.guess_writes(name) else "its description"
    if function and not reaches_out(function):
        return False, "its code changes nothing"
    return None, "neither its name nor its code says"


def changes(function: FunctionType) -> Iterator[str]:
    """Each sign, in it or in what it calls, that it changes something that outlives the call."""
    for each in with_callees(function):
        yield from own_changes(each)


def own_changes(function: FunctionType) -> Iterator[str]:
    yield from changes_outside(function)
    nodes = source.nodes_of(function)
    fresh = made_here(nodes)
    for node in nodes:
        if isinstance(node, (ast.Subscript, ast.Attribute)):
            target = source.dotted(node.value)
            if not isinstance(node.ctx, ast.Load) and _outlives(target, fresh):
                yield f"changes {target}"
        elif isinstance(node, (ast.Global, ast.Nonlocal)):
            yield f"changes {node.names[0]}"
        elif isinstance(node, ast.Call):
            owner, _, method = source.dotted(node.func).rpartition(".")
            if method in CHANGING and _outlives(owner, fresh):
                yield f"changes {owner}"


def changes_outside(function: FunctionType, *, by_text: bool = True) -> Iterator[str]:
    """The signs that it changes a file, a database or a service. What it calls is not read.

    Without `by_text`, SQL or an HTTP method is no sign: it may only be words for a tool.
    """
    own = {each.__name__ for each in source.functions_used(function)}
    for node in source.nodes_of(function):
        if isinstance(node, ast.Call):
            owner, _, method = (called := source.dotted(node.func)).rpartition(".")
            harmless = method in own or _LOGGING.search(owner) or ASKS_A_MODEL.search(called)
            sends = "." in called and method in _SENDING and not harmless
            if _STARTS_A_PROGRAM.match(called) or sends:
                yield f"calls {called}"
        elif (text := source.text_of(node) if by_text else None) in (
            "POST",
            "PUT",
            "PATCH",
            "DELETE",
        ):
            yield f"sends a {text}"
        elif text and _CHANGING_SQL.match(text):
            yield f"runs an SQL {text.split()[0].upper()}"


@cache
def reaches_out(function: FunctionType) -> bool:
    """Whether it calls anything that is not known to be harmless."""
    family = with_callees(function)
    own = {each.__name__ for each in family}
    for each in family:
        if source.syntax(each) is None:
            return True
        for call in source.calls_in(each):
            called = source.dotted(call.func)
            first, last = called.split(".")[0], called.split(".")[-1]
            builtin = hasattr(builtins, called) and called not in _RISKY_BUILTINS
            method = "." in called and last in _HARMLESS_METHODS and not _is_library(each, called)
            known = first in _HARMLESS_MODULES or last in own or _LOGGING.search(called)
            if not (builtin or method or known):
                return True
    return False


def _is_library(function: FunctionType, called: str) -> bool:
    """`requests.get` and `session.get` are not a dict's `get`, and `SHOP.orders.get` is."""
    first, *way, _ = called.split(".")
    owner = function.__globals__.get(first)
    for name in way:
        owner = getattr(owner, name, owner) if is_holder(owner) else owner
    return type(owner).__module__ != "builtins" or isinstance(owner, type(ast))


def _outlives(target: str, fresh: set[str]) -> bool:
    return bool(target) and target.split(".")[0] not in fresh and not is_bookkeeping(target)


def is_bookkeeping(variable: str) -> bool:
    return bool(_LOGGING.search(variable) or CONVERSATION.search(variable))


def _only_selects(function: FunctionType) -> bool:
    """Whether it spells out a SELECT. One that changes data has been seen by now."""
    nodes = (node for each in with_callees(function) for node in source.nodes_of(each))
    return any(re.match(r"(?is)\s*select\s.+\sfrom\s", source.text_of(n) or "") for n in nodes)


@cache
def with_callees(function: FunctionType, *, logging_too: bool = False) -> list[FunctionType]:
    found, seen = [function], {function}
    for each in found:
        new = [f for f in source.functions_used(each) if f not in seen]
        seen.update(new)
        found += (f for f in new if logging_too or not _only_logs(f))
    return found


def _only_logs(function: FunctionType) -> bool:
    return bool(_LOGGING.search(function.__name__))

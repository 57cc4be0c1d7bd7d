"""The arguments that a framework supplies to a tool. The model did not choose them.

They are known by their types, with no framework imported, so this holds for every kind of agent.
"""

from __future__ import annotations

import inspect
import re
import typing
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

from arena.intercept.wrappers import is_a

_SUPPLIED = {
    "agents": ("RunContextWrapper",),
    "fastmcp": ("Context",),
    "langchain_core": (
        "RunnableConfig",
        "InjectedToolArg",
        "BaseCallbackManager",
        "BaseRunManager",
    ),
    "langgraph": ("ToolRuntime", "Runtime", "BaseStore"),
    "mcp": ("Context",),
    "pydantic_ai": ("RunContext",),
    "strands": ("ToolContext", "Agent"),
}


def supplied_parameters(function: Any, signature: inspect.Signature | None) -> frozenset[str]:
    """The parameters whose annotations say so."""
    names = getattr(function, "__globals__", {})
    parameters = signature.parameters.values() if signature else ()
    return frozenset(p.name for p in parameters if _says_supplied(p.annotation, names))


def is_supplied(value: object) -> bool:
    """For a parameter with no annotation."""
    if type(value) is dict:  # LangChain's config is a plain dict.
        return {"configurable", "callbacks"} <= value.keys()
    return _is_supplied_type(type(value))  # type: ignore[arg-type]


def tool_use_in(values: Iterable[object]) -> Mapping[str, Any] | None:
    """A Strands module is handed the model's whole request, and all the state of the run."""
    uses = (v for v in values if isinstance(v, dict) and {"toolUseId", "input"} <= v.keys())
    return next(uses, None)


@lru_cache(maxsize=1024)
def _is_supplied_type(kind: type) -> bool:
    return any(is_a(kind, package, *names) for package, names in _SUPPLIED.items())


def _says_supplied(annotation: Any, names: dict[str, Any]) -> bool:
    if isinstance(annotation, str):
        try:
            annotation = eval(annotation, names)
        except Exception:  # Its type may be imported only for the type checker.
            return re.match(r"(\w+\.)*RunnableConfig\b", annotation) is not None
    origin = typing.get_origin(annotation) or annotation
    if _is_supplied_type(origin if isinstance(origin, type) else type(origin)):
        return True
    holds_it = origin not in (list, dict, tuple, set, typing.Literal)
    return holds_it and any(
        _says_supplied(part, names)
        for part in typing.get_args(annotation)
        if not isinstance(part, str)
    )

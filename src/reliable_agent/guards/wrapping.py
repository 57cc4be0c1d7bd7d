"""Lets a guard be written once for sync and async tools."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Generator
from typing import Any, TypeVar, cast

from reliable_agent.errors import SetupError
from reliable_agent.schemas import is_async

F = TypeVar("F", bound=Callable[..., Any])
Steps = Generator[Callable[[], Any], Any, Any]
"""A guard's logic. It yields each call to make, and gets back its result or its exception."""


def around(function: F, steps: Callable[[tuple[Any, ...], dict[str, Any]], Steps]) -> F:
    # A lambda or a plain decorator over an async tool shows what it is only by what it returns.
    awaits = False

    def guarded(*args: Any, **kwargs: Any) -> Any:
        nonlocal awaits
        result = _drive(steps(args, kwargs))
        awaits = awaits or inspect.isawaitable(result)
        return settled(result) if awaits else result

    async def aguarded(*args: Any, **kwargs: Any) -> Any:
        return await settled(_drive(steps(args, kwargs)))

    return cast(F, functools.wraps(function)(aguarded if is_async(function) else guarded))


async def settled(result: Any) -> Any:
    return await result if inspect.isawaitable(result) else result


def name_of(function: Callable[..., Any]) -> str:
    named = getattr(function, "func", function)
    return str(getattr(named, "__name__", type(named).__name__))


def require_function(function: object, guard: str) -> None:
    is_error = inspect.isclass(function) and issubclass(function, BaseException)
    if is_error or not callable(function) or hasattr(function, "args_schema"):
        raise SetupError(
            f"{guard} wraps a function, not {type(function).__name__}. Give options by name, "
            "and put the guard beneath a framework's own decorator."
        )
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise SetupError(f"{guard} cannot wrap the generator {name_of(function)}. Return a list.")


def named_arguments(bound: inspect.BoundArguments) -> dict[str, Any]:
    """Each argument by name, with `**kwargs` spread out and a framework's context left out."""
    named: dict[str, Any] = {}
    for name, value in bound.arguments.items():
        if bound.signature.parameters[name].kind is inspect.Parameter.VAR_KEYWORD:
            named.update(value)
        else:
            named[name] = value
    return {name: value for name, value in named.items() if not _is_context(value)}


def _is_context(value: object) -> bool:
    frameworks = ("agents", "langchain", "langchain_core", "langgraph", "mcp", "pydantic_ai")
    kind = type(value)
    is_theirs = kind.__module__.split(".")[0] in frameworks
    return is_theirs and any(word in kind.__name__ for word in ("Context", "Runtime", "Callback"))


def _drive(steps: Steps, outcome: Any = None, failed: bool = False) -> Any:
    while True:
        try:
            call = steps.throw(outcome) if failed else steps.send(outcome)
        except StopIteration as finished:
            return finished.value
        try:
            outcome, failed = call(), False
        except BaseException as error:
            outcome, failed = error, True
        if inspect.isawaitable(outcome):
            return _resume(steps, outcome)


async def _resume(steps: Steps, pending: Any) -> Any:
    try:
        outcome, failed = await pending, False
    except BaseException as error:
        outcome, failed = error, True
    return await settled(_drive(steps, outcome, failed))

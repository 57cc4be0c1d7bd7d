"""Rerouting a function in place, so that every reference to it is rerouted too.

Replacing a module's attribute would miss `from tools import refund`, and tools kept in a dict.
"""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from types import CodeType, FunctionType
from typing import Any

Function = Callable[..., Any]
# Where decorators, methods and frameworks' tool objects keep the function that does the work.
_INNER = ("__func__", "__wrapped__", "func", "coroutine", "function", "fn")
_OWN_CODE = "_arena_own_code"
_HANDLER = "the handler"


def innermost(target: Any) -> Any:
    """What lies beneath the decorators. Faults strike there, so that retry wrappers feel them."""
    for _ in range(50):
        if isinstance(target, functools.partial):
            break
        names = _INNER[:2] if isinstance(target, FunctionType) else _INNER
        inner = (
            inspect.getattr_static(target, name, None) and getattr(target, name, None)
            for name in names
        )
        found = next((item for item in inner if callable(item)), None)
        if found is None:
            break
        target = found
    return target


def reroute(target: Any, handler: Function) -> Function:
    """Send each call of `target` to `handler`, and return a way to call the original.

    Raises TypeError for what cannot be changed in place, such as a built-in function.
    """
    if isinstance(target, FunctionType):
        return _reroute_function(target, handler)
    if isinstance(target, functools.partial):
        original = functools.partial(target.func, *target.args, **target.keywords)
        vars(target)["__signature__"] = inspect.signature(original)
        target.__setstate__((handler, (), {}, vars(target)))  # type: ignore[attr-defined]
        return original
    if isinstance(target, type) or not callable(target):
        raise TypeError(f"a {type(target).__name__} is not a function")
    kind = type(target)
    members = {"__call__": staticmethod(handler), "__slots__": ()}
    target.__class__ = type(kind.__name__, (kind,), members)
    return functools.partial(kind.__call__, target)


def own_code(function: FunctionType) -> CodeType:
    """The code that its author wrote, also once it has been rerouted."""
    code: CodeType = vars(function).get(_OWN_CODE, function.__code__)
    return code


def _reroute_function(function: FunctionType, handler: Function) -> Function:
    code = function.__code__
    original = FunctionType(
        code, function.__globals__, function.__name__, function.__defaults__, function.__closure__
    )
    original.__kwdefaults__ = function.__kwdefaults__
    vars(function).setdefault("__signature__", inspect.signature(function))
    vars(function).setdefault(_OWN_CODE, code)
    relay = _relay(code.co_freevars, inspect.iscoroutinefunction(function))
    constants = tuple(handler if item == _HANDLER else item for item in relay.co_consts)
    function.__code__ = relay.replace(co_consts=constants, co_name=code.co_name)
    return original


@functools.cache
def _relay(free_names: tuple[str, ...], awaits: bool) -> CodeType:
    # A function takes new code only if that closes over as many variables as the old did.
    source = (
        f"def outer({', '.join(free_names)}):\n"
        f"    {'async ' * awaits}def relay(*_arena_args, **_arena_kwargs):\n"
        f"        return {'await ' * awaits}{_HANDLER!r}.__call__(*_arena_args, **_arena_kwargs)\n"
        f"        [{', '.join(free_names)}]\n"
        f"    return relay\n"
    )
    namespace: dict[str, Any] = {}
    exec(compile(source, "<arena>", "exec"), namespace)
    code: CodeType = namespace["outer"](*free_names).__code__
    return code

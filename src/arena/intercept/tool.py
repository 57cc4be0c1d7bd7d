"""A tool as a worker holds it: what is known of it, and how its arguments are read."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from arena.intercept.supplied import is_supplied, tool_use_in
from arena.models.tools import ToolInfo
from arena.models.values import plain

_RECEIVERS = ("self", "cls")


@dataclass(slots=True)
class Tool:
    info: ToolInfo
    function: Callable[..., Any] | None = None
    """The user's own callable, outside its decorators."""
    original: Callable[..., Any] | None = None
    """Takes a call's arguments by name and runs the tool itself, past Arena and any decorator."""
    signature: inspect.Signature | None = None
    reply: Any = None
    """What is served when `info.served_by` is "returns"."""
    raises: Mapping[str, type[BaseException]] = field(default_factory=dict)
    """The user's exception class for each kind of fault."""
    replies_in_text: bool = False
    injected: frozenset[str] = frozenset()
    """Parameters that a framework fills, such as its run context. They are not recorded."""
    spread: str | None = None
    """A parameter whose fields the model is shown as the arguments."""
    pairs: bool = False
    """Whether it returns what the model is shown beside an artifact, which the model is not."""
    as_failure: Callable[[BaseException], BaseException] | None = None
    """Turns a fault into the error that the framework's own client raises for such a failure."""
    conditions: Mapping[str, Callable[[Any], object]] = field(default_factory=dict)
    """The user's functions for `writes_when`, `failed_when` and `succeeded_when`."""
    is_remote: bool = False
    """Whether its calls come through a proxy."""

    def recorded(self, arguments: dict[str, Any]) -> dict[str, Any]:
        left_out = self.info.ignore_args or ()
        return {name: plain(value) for name, value in arguments.items() if name not in left_out}

    def arguments(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        """A call's arguments by name, however they were passed."""
        if use := tool_use_in((*args[:1], *kwargs.values())):
            return dict(use["input"])
        if self.signature is not None:
            try:
                return self._as_asked(_bound(self.signature, args, kwargs))
            except TypeError:
                pass  # The tool itself will refuse the call, and that is recorded.
        names = self.info.argument_names
        names += [f"arg{index}" for index in range(len(names), len(args))]
        return {**dict(zip(names, args, strict=False)), **kwargs}

    def _as_asked(self, given: dict[str, Any]) -> dict[str, Any]:
        if self.spread and isinstance(fields := plain(given.get(self.spread)), dict):
            return fields
        return {
            name: value
            for name, value in given.items()
            if name not in self.injected and not is_supplied(value)
        }


def _bound(
    signature: inspect.Signature, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> dict[str, Any]:
    given = signature.bind(*args, **kwargs).arguments
    named: dict[str, Any] = {}
    for position, (name, parameter) in enumerate(signature.parameters.items()):
        if parameter.kind is parameter.VAR_KEYWORD:
            named.update(given.get(name, {}))
        elif position == 0 and name in _RECEIVERS:
            continue
        elif name in given:
            named[name] = given[name]
        elif isinstance(parameter.default, (str, int, float)) and parameter.default != "":
            named[name] = parameter.default
    return named


def signature_of(function: Any) -> inspect.Signature | None:
    try:
        return inspect.signature(function)
    except (TypeError, ValueError):
        return None

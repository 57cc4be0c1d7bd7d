"""The tools that an agent may call, each with a schema for its arguments."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeVar, overload

from reliable_agent.errors import SetupError
from reliable_agent.schemas import converter_for, description_of, schema_of
from reliable_agent.transcript import ToolSpec
from reliable_agent.validation import Validator

F = TypeVar("F", bound=Callable[..., Any])


@dataclass(frozen=True, slots=True)
class Tool:
    spec: ToolSpec
    function: Callable[..., Any]
    writes: bool | None
    """True: never repeated blindly. False: retried after a transient failure. None: not retried."""
    validator: Validator
    convert: Callable[[Mapping[str, Any]], dict[str, Any]] = dict

    def checked(self, arguments: object) -> dict[str, Any]:
        """The keyword arguments for the function. Raises `ValueError`, saying what is wrong."""
        if not isinstance(arguments, dict):
            raise ValueError(f"the arguments are not a JSON object: {str(arguments)[:200]}")
        try:
            # NaN would pass every minimum and maximum. The copy keeps the transcript intact.
            copy = json.loads(json.dumps(arguments, allow_nan=False))
        except (TypeError, ValueError, RecursionError):
            raise ValueError("the arguments hold a value that JSON lacks, such as NaN") from None
        if problems := self.validator.problems(copy):
            raise ValueError("; ".join(problems))
        return self.convert(copy)


class ToolRegistry:
    def __init__(self, functions: Iterable[Callable[..., Any]] = ()) -> None:
        self._tools: dict[str, Tool] = {}
        for function in functions:
            self.add(function)

    def register(
        self,
        name: str,
        description: str,
        input_schema: Mapping[str, Any],
        fn: Callable[..., Any],
        *,
        writes: bool | None = None,
    ) -> None:
        """Add a tool with a JSON schema. `fn`, sync or async, takes the arguments by name."""
        if not isinstance(name, str) or not name.strip():
            raise SetupError(f"{name!r} is not a tool's name. For a typed function, use add().")
        if name in self._tools:
            raise SetupError(f"There are two tools named {name!r}. Rename one.")
        if not callable(fn):
            raise SetupError(f"The tool {name!r} needs a function, not {fn!r}.")
        validator = Validator(input_schema, f"the tool {name!r}")
        if input_schema.get("type", "object") != "object":
            raise SetupError(f'The schema of the tool {name!r} needs "type": "object".')
        spec = ToolSpec(name, description, {"type": "object", "properties": {}, **input_schema})
        self._tools[name] = Tool(spec, fn, writes, validator)

    @overload
    def add(self, function: F, /, *, name: str | None = ..., writes: bool | None = ...) -> F: ...
    @overload
    def add(self, /, *, name: str | None = ..., writes: bool | None = ...) -> Callable[[F], F]: ...
    def add(
        self, function: Any = None, /, *, name: str | None = None, writes: bool | None = None
    ) -> Any:
        """Add a typed function, described by its docstring. It also works as a decorator."""
        if function is None:
            return lambda later: self.add(later, name=name, writes=writes)
        name = name or getattr(function, "__name__", "<lambda>")
        if name == "<lambda>":
            raise SetupError(f"{function!r} has no name. Use add(function, name=...).")
        self.register(name, description_of(function), schema_of(function), function, writes=writes)
        self._tools[name] = replace(self._tools[name], convert=converter_for(function))
        return function

    def get(self, name: str) -> Tool | None:
        return self._tools.get(name)

    def __iter__(self) -> Iterator[Tool]:
        return iter(self._tools.values())

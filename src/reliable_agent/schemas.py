"""What a typed function says of itself: its JSON schema, its description, whether it awaits."""

from __future__ import annotations

import functools
import inspect
import json
import re
import typing
import warnings
from collections.abc import Callable, Mapping
from types import SimpleNamespace
from typing import Any

_PLAIN = {str: "string", int: "integer", float: "number", bool: "boolean"}
_NAMED = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)
_SECTION = r"(?m)^(?:(?:Args|Arguments|Parameters|Returns|Raises):?\s*$|:param )"


def is_async(function: Callable[..., Any]) -> bool:
    return any(map(inspect.iscoroutinefunction, (function, type(function).__call__)))


def schema_of(function: Callable[..., Any]) -> dict[str, Any]:
    """The schema of the function's named arguments. It never raises.

    An argument whose annotation is missing, unresolvable or not JSON takes any value.
    """
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except Exception:
        return {"type": "object", "properties": {}}
    named = [parameter for parameter in parameters if parameter.kind in _NAMED]
    shapes, definitions = _shapes(_annotations(function))
    doc = inspect.getdoc(_innermost(function)) or ""
    schema: dict[str, Any] = {
        "type": "object",
        "properties": {p.name: _property(p, shapes.get(p.name, {}), doc) for p in named},
        "required": [p.name for p in named if p.default is p.empty],
    }
    if all(parameter.kind is not parameter.VAR_KEYWORD for parameter in parameters):
        schema["additionalProperties"] = False
    return {**schema, **definitions}


def description_of(function: Callable[..., Any]) -> str:
    """The function's docstring, up to its list of arguments."""
    return re.split(_SECTION, inspect.getdoc(_innermost(function)) or "")[0].strip()


def converter_for(function: Callable[..., Any]) -> Callable[[Mapping[str, Any]], dict[str, Any]]:
    """Turns JSON arguments into the annotated types: an enum, a date, a pydantic model.

    The converter raises `ValueError` for an argument that cannot become its type.
    """
    adapters = {name: _adapter(hint) for name, hint in _annotations(function).items()}

    def convert(arguments: Mapping[str, Any]) -> dict[str, Any]:
        from pydantic import ValidationError

        converted = dict(arguments)
        for name, value in arguments.items():
            if adapters.get(name) is None or value is None:
                continue
            try:
                converted[name] = adapters[name].validate_python(value)
            except ValidationError as error:
                raise ValueError(f"{name}: {error.errors()[0]['msg']}") from None
        return converted

    return convert


def result_schema_of(function: Callable[..., Any]) -> dict[str, Any]:
    """The schema of the function's return annotation, or an empty one."""
    adapter = _adapter(_resolved(inspect.signature(function).return_annotation, function))
    return dict(adapter.json_schema(by_alias=False)) if adapter else {}


def _innermost(function: Any) -> Any:
    function = inspect.unwrap(function)
    return _innermost(function.func) if isinstance(function, functools.partial) else function


def _annotations(function: Callable[..., Any]) -> dict[str, Any]:
    """Each is resolved alone, so that one unknown name does not cost the others their types."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except Exception:
        return {}
    return {p.name: _resolved(p.annotation, function) for p in parameters if p.kind in _NAMED}


def _resolved(annotation: Any, function: Callable[..., Any]) -> Any:
    if annotation is inspect.Parameter.empty:
        return Any
    inner = _innermost(function)
    scope = getattr(inner, "__globals__", None) or vars(inspect.getmodule(inner) or typing)
    holder = SimpleNamespace(__annotations__={"it": annotation})
    try:
        return typing.get_type_hints(holder, scope, include_extras=True)["it"]
    except Exception:
        return Any


def _adapter(annotation: Any) -> Any:
    """Pydantic's view of the annotation, or None where it has no JSON form."""
    if annotation is Any:
        return None
    from pydantic import TypeAdapter

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            adapter = TypeAdapter(annotation)
            json.dumps(adapter.json_schema())
    except Exception:
        return None
    return adapter


def _shapes(annotations: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Each argument's schema, and the `$defs` they share. Plain types do not load pydantic."""
    shapes: dict[str, Any] = {}
    rich: list[Any] = []
    for name, annotation in annotations.items():
        if type(annotation) is type and annotation in _PLAIN:
            shapes[name] = {"type": _PLAIN[annotation]}
        elif adapter := _adapter(annotation):
            rich.append((name, "validation", adapter))
    if not rich:
        return shapes, {}
    found, definitions = type(rich[0][2]).json_schemas(rich)
    return {**shapes, **{name: shape for (name, _), shape in found.items()}}, definitions


def _property(parameter: inspect.Parameter, shape: Mapping[str, Any], doc: str) -> dict[str, Any]:
    schema, default = dict(shape), parameter.default
    if default is None and schema.get("type") in _PLAIN.values():
        schema = {"anyOf": [schema, {"type": "null"}]}  # As in `key: str = None`.
    if default is None or type(default) in (str, int, bool):
        schema["default"] = default
    name = re.escape(parameter.name)
    if said := re.search(rf"(?m)^(?::param (?:\S+ )?|[ \t]+){name}(?: \(.*?\))?: +(.+)", doc):
        schema.setdefault("description", said[1].strip())
    return schema

"""Proposing `deps`, `inputs` and `response_path` from what a framework's agent says of itself."""

from __future__ import annotations

import ast
import datetime
import inspect
import sys
import typing
import uuid
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from types import FunctionType
from typing import Any

from pydantic import BaseModel, TypeAdapter

from arena.adapters.frameworks.missing_setup import configurable_keys
from arena.adapters.loading.reachable import reachable
from arena.init import samples, source
from arena.init.sketch import DepsSketch, Sketch
from arena.intercept.tool import signature_of
from arena.intercept.wrappers import is_a

PROMPT = "${prompt}"
_PLAIN = (int, float, bool, str, Decimal, datetime.date, datetime.datetime, uuid.UUID)


def propose_inputs(sketch: Sketch, agent: Any) -> None:
    """Before any tool is intercepted, while the agent is as its author made it."""
    parts = reachable(agent)
    functions = [f for f in parts if type(f) is FunctionType and source.users_function(f) is f]
    if (deps := next(_deps_types(agent, functions), None)) is not None:
        _propose_deps(sketch, deps)
    if sketch.type == "langchain_react":
        kinds = dict.fromkeys(map(type, parts))
        nodes = (source.users_function(vars(kind).get("__call__")) for kind in kinds)
        trees = filter(None, map(source.syntax, [*functions, *filter(None, nodes)]))
        for key in (key for tree in trees for key in configurable_keys(tree)):
            sketch.inputs[key] = _value_for(key, str)
        _propose_state_keys(sketch, agent)
    output = getattr(agent, "output_type", None)
    if isinstance(output, type) and issubclass(output, BaseModel):
        texts = [name for name, field in output.model_fields.items() if field.annotation is str]
        sketch.response_path = texts[0] if len(texts) == 1 else None


def propose_placeholders(sketch: Sketch, wanted: list[str]) -> None:
    """The prompt goes to the input that the user's own code gives the longest text."""
    given = {name: next(_literals(name), None) for name in wanted}
    if not given:
        return
    asked = max(given, key=lambda name: len(str(given[name] or "")))
    sketch.inputs |= {n: PROMPT if n == asked else _value_for(n, str) for n in wanted}
    if isinstance(example := given[asked], str) and example.strip():
        sketch.prompts.append(example)


def _deps_types(agent: Any, functions: list[FunctionType]) -> Iterator[type]:
    """What the agent declares, and then what its tools expect to find in their context."""
    kinds = [getattr(agent, "deps_type", None), getattr(agent, "context_schema", None)]
    kinds += typing.get_args(getattr(agent, "__orig_class__", None))[:1]
    for function in functions:
        for hint in _hints(function).values():
            origin = typing.get_origin(hint)
            if isinstance(origin, type) and is_a(origin, "agents", "RunContextWrapper"):
                kinds += typing.get_args(hint)[:1]
    for kind in kinds:
        if isinstance(kind, type) and source.is_users_module(sys.modules.get(kind.__module__)):
            yield kind


def _propose_deps(sketch: Sketch, kind: type) -> None:
    hints = {**_hints(kind.__init__), **_hints(kind)}  # type: ignore[misc]
    signature = signature_of(kind)
    parameters = signature.parameters.values() if signature else ()
    named = (p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD))
    needed = [p.name for p in named if p.default is p.empty]
    needed += sorted(getattr(kind, "__required_keys__", ()))
    plain = [name for name in needed if hints.get(name) in _PLAIN]
    sketch.inputs |= {name: _value_for(name, hints[name]) for name in plain}
    sketch.deps = f"{source.from_here(Path(inspect.getfile(kind)))}::{kind.__qualname__}"
    if objects := [name for name in needed if name not in plain]:
        sketch.unbuilt_deps = DepsSketch(
            module=kind.__module__,
            folder=source.import_root(kind.__module__),
            class_name=kind.__qualname__,
            inputs={name: _annotation(hints[name]) for name in plain},
            objects=objects,
        )


def _annotation(kind: type) -> str:
    return kind.__name__ if kind.__module__ == "builtins" else f"{kind.__module__}.{kind.__name__}"


def _propose_state_keys(sketch: Sketch, graph: Any) -> None:
    """A graph with no `messages` is asked in its first text field, and answers in its last."""
    if "messages" in getattr(graph, "channels", ["messages"]):
        return
    asked, answered = (
        [name for name, hint in _hints(schema).items() if hint is str]
        for schema in (graph.builder.input_schema, graph.builder.output_schema)
    )
    if asked:
        sketch.inputs[asked[0]] = PROMPT
        sketch.response_path = next((n for n in reversed(answered) if n != asked[0]), None)


def _hints(thing: Any) -> dict[str, Any]:
    try:
        return typing.get_type_hints(thing)
    except Exception:  # Its types may be imported only for the type checker.
        return {}


def _value_for(name: str, kind: type) -> Any:
    found = next(_literals(name), None)
    return samples.value_for(name, TypeAdapter(kind).json_schema()) if found is None else found


def _literals(name: str) -> Iterator[Any]:
    """What the user's own code gives for it, as a keyword or under a key."""
    for module in source.users_modules():
        for node in ast.walk(source.module_syntax(module)):
            values = [node.value] if isinstance(node, ast.keyword) and node.arg == name else []
            if isinstance(node, ast.Dict):
                pairs = zip(node.keys, node.values, strict=True)
                values = [value for key, value in pairs if source.text_of(key) == name]
            yield from (value.value for value in values if isinstance(value, ast.Constant))

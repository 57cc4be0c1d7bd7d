"""Example values for a tool: a request that should lead to it, and a reply to stand in for it."""

from __future__ import annotations

import ast
import inspect
import json
import re
import typing
from collections.abc import Iterator
from types import FunctionType
from typing import Any

from arena.account.guesses import READING, WRITING, name_words
from arena.init import source
from arena.intercept.wrappers import opened
from arena.models.conditions import is_error
from arena.reading import rules
from arena.reading.questions import Question
from reliable_agent.schemas import result_schema_of

_NUMERIC = re.compile(r"amount|total|price|cents|count|quantity|qty|balance|number_of|days|nights")
_NOT_ASKED = re.compile(r"(?i)idempotency|^key$|^(ctx|context|config)$")
_FOR_EXAMPLE = r"(?:e\.g\.,?|such as|like|for example,?)\s+[`'\"]?([\w@.-]*\w)"
_BY_NAME = {
    "mail": "sam@example.com",
    "date|day": "2030-01-15",
    "time": "10:30",
    "city|location": "Paris",
    "name|customer$|user$": "Sam",
    "currency": "USD",
    "status|state": "ok",
}
_BY_TYPE: dict[str, Any] = {"integer": 1, "number": 20, "boolean": True, "array": [], "null": None}
_BY_FORMAT = {
    "date": "2030-01-15",
    "date-time": "2030-01-15T10:30:00",
    "uuid": "00000000-0000-4000-8000-000000000001",
}
_DEEPEST = 5


def arguments_for(
    schema: dict[str, Any], function: FunctionType | None
) -> tuple[dict[str, Any], bool]:
    """A value for each required argument, and whether all were found in the user's code."""
    properties = schema.get("properties", {})
    values, sound = {}, True
    for name in schema.get("required", properties):
        if not _NOT_ASKED.search(name):
            found = _from_code(name, properties.get(name, {}), function)
            values[name] = (
                _of_schema(name, properties.get(name, {}), schema) if found is None else found
            )
            sound &= found is not None
    return values, sound


def value_for(name: str, schema: dict[str, Any]) -> Any:
    return _of_schema(name, schema, schema)


def request_for(name: str, description: str, arguments: dict[str, Any]) -> str:
    words = [word for word in name_words(name) if word != "tool"] or [name]
    first_sentence = re.split(r"(?<=\w)\.(?:\s|$)|\n", description.strip())[0]
    opening = next(iter(name_words(first_sentence)), "")
    if opening in READING or (opening in WRITING and opening != "return"):
        asked = first_sentence[0].lower() + first_sentence[1:]
    else:
        asked = " ".join(
            words if words[0] in READING or words[0] in WRITING else ["get", "the", *words]
        )
    details = [f"{' '.join(name_words(k)).removesuffix(' id')} {v}" for k, v in arguments.items()]
    return f"Please {asked}{': ' if details else ''}{', '.join(details)}."


def stand_in_for(name: str, function: FunctionType | None, arguments: dict[str, Any]) -> Any:
    """Shaped like the function's last `return`, or its annotation, or what its callers read."""
    declared = result_schema_of(function) if function else {}
    if "toolUseId" in declared.get("properties", ()):  # Strands' wrapper, which Arena puts back on.
        declared = {"type": "string"}
    if declared.get("properties"):
        return _of_schema(name, declared, declared)
    reply = _Reply(function, arguments).last_returned() if function else None
    if reply is None and declared.get("type", "object") != "object":
        return _of_schema(name, declared, declared)
    if reply is None or isinstance(reply, dict):
        read = {key: arguments.get(key, _by_name(key)) for key in _keys_read(name, function)}
        return {**read, **(reply or {})} or {"status": "ok"}
    return reply


def _from_code(name: str, schema: dict[str, Any], function: FunctionType | None) -> Any:
    if listed := schema.get("enum") or schema.get("examples"):
        return listed[0]
    if example := re.search(_FOR_EXAMPLE, schema.get("description", "")):
        return example[1]
    for each in _users_of(name, function):
        for key in _keys_indexed_by(name, each):
            return key
    return next(_in_records(name), None)


def _users_of(name: str, function: FunctionType | None) -> Iterator[FunctionType]:
    """The tool, then each other function of the user's that has an argument of this name."""
    yield from filter(None, [function])
    for module in source.users_modules():
        members = list(vars(module).values())
        members += [m for kind in members if isinstance(kind, type) for m in vars(kind).values()]
        for other in filter(None, map(source.users_function, members)):
            if name in inspect.signature(other).parameters:
                yield other


def _keys_indexed_by(name: str, function: FunctionType) -> Iterator[Any]:
    """The keys of ORDERS, where it says ORDERS[name], ORDERS.get(name) or `name in ORDERS`."""
    for node in source.nodes_of(function):
        pairs: list[tuple[ast.AST, ast.AST]] = []
        if isinstance(node, ast.Subscript):
            pairs = [(node.value, node.slice)]
        elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.args:
            pairs = [(node.func.value, node.args[0])]
        elif isinstance(node, ast.Compare):
            pairs = [(node.comparators[0], node.left)]
        for table, key in pairs:
            if source.dotted(key).split(".")[0] == name:
                found = _variable(source.dotted(table).split(".")[-1])
                yield from (key for key in found if type(key) in (str, int))


def _variable(name: str) -> dict[Any, Any]:
    """The dict of that name in one of the user's modules, or in an object there."""
    for module in source.users_modules():
        for holder in (module, *vars(module).values()):
            found = inspect.getattr_static(holder, name, None)
            if isinstance(found, dict) and found and not inspect.isclass(holder):
                return found
    return {}


def _in_records(name: str) -> Iterator[Any]:
    for module in source.users_modules():
        for label, table in list(vars(module).items()):
            if isinstance(table, (list, dict)) and not label.startswith("__"):
                rows = table.values() if isinstance(table, dict) else table
                values = (row.get(name) for row in rows if isinstance(row, dict))
                yield from (value for value in values if type(value) in (str, int, float))


def _of_schema(name: str, schema: dict[str, Any], root: dict[str, Any], depth: int = 0) -> Any:
    if depth > _DEEPEST:
        return None
    inner = next(iter(schema.get("anyOf", ())), None)
    if "$ref" in schema:
        inner = root.get("$defs", {}).get(schema["$ref"].rpartition("/")[2], {})
    if inner is not None:
        return _of_schema(name, inner, root, depth + 1)
    if "enum" in schema or "const" in schema or schema.get("default") is not None:
        return schema.get("default", schema.get("const", next(iter(schema.get("enum", ())), None)))
    kind = schema.get("type")
    if kind == "object":
        fields = schema.get("properties", {}).items()
        return {key: _of_schema(key, field, root, depth + 1) for key, field in fields}
    if schema.get("format") in _BY_FORMAT:
        return _BY_FORMAT[schema["format"]]
    if kind == "array" and schema.get("items"):  # An empty list would say that nothing was found.
        return [_of_schema(name, schema["items"], root, depth + 1)]
    if isinstance(kind, str) and kind in _BY_TYPE:
        return _BY_TYPE[kind]
    return str(_by_name(name)) if kind == "string" else _by_name(name)


def _by_name(name: str) -> Any:
    spaced = "_".join(name_words(name))
    if re.search(r"(^|_)(id|no|ref|reference|code|sku)$", spaced):
        return f"{spaced[0].upper()}-1001"
    if _NUMERIC.search(spaced):
        return 20
    if spaced in ("ok", "success"):
        return True
    return next((value for key, value in _BY_NAME.items() if re.search(key, spaced)), "test")


def _keys_read(name: str, function: FunctionType | None) -> Iterator[str]:
    """`total`, where a caller says `reply = tool(...)` and then `reply["total"]`."""
    names = {name, function.__name__ if function else name}

    def mentions(node: ast.AST) -> bool:
        told = (source.text_of(n) or source.dotted(n).split(".")[-1] for n in ast.walk(node))
        return not names.isdisjoint(told)

    for module in source.users_modules():
        nodes = list(ast.walk(source.module_syntax(module)))
        holders = {
            source.dotted(n.targets[0])
            for n in nodes
            if isinstance(n, ast.Assign)
            and isinstance(n.value, (ast.Call, ast.Await))
            and mentions(n.value)
        }
        for node in nodes:
            if isinstance(node, ast.Subscript) and (key := source.text_of(node.slice)):
                called = isinstance(node.value, (ast.Call, ast.Await)) and mentions(node.value)
                if (called or source.dotted(node.value) in holders) and not _is_failure(key):
                    yield key


def _is_failure(key: object) -> bool:
    return str(key).lower() in ("error", "errors")


def _tells_of_failure(reply: Any) -> bool:
    if is_error(reply):
        return True
    said = opened(reply)
    line = said.content.partition("\n")[0] if isinstance(said.content, str) else ""
    return said.failed or bool(line and rules.answer(line, Question("refused"), ""))


class _Reply:
    """Works out what a `return` would give, running none of the user's code."""

    def __init__(self, function: FunctionType, arguments: dict[str, Any]) -> None:
        self._nodes, self._arguments = source.nodes_of(function), arguments

    def last_returned(self) -> Any:
        """The last reply that tells of no failure."""
        handlers = (node for node in self._nodes if isinstance(node, ast.ExceptHandler))
        after_errors = {id(node) for handler in handlers for node in ast.walk(handler)}
        returns = [node for node in self._nodes if isinstance(node, ast.Return) and node.value]
        for node in sorted(returns, key=lambda node: -node.lineno):
            reply = self._value(typing.cast(ast.expr, node.value), None, 0)
            if reply is not None and id(node) not in after_errors and not _tells_of_failure(reply):
                return opened(reply).content
        return None

    def _value(self, node: ast.expr, label: str | None, depth: int) -> Any:
        """With no `label` to guess from, what cannot be worked out is None."""
        if isinstance(node, ast.Constant) and isinstance(node.value, (str, int, float, type(None))):
            return node.value
        if isinstance(node, ast.Dict):
            keys = zip(map(source.text_of, node.keys), node.values, strict=True)
            return {key: self._value(value, key, depth) for key, value in keys if key}
        if isinstance(node, (ast.List, ast.Tuple)):
            return [self._value(item, label or "item", depth) for item in node.elts]
        if isinstance(node, ast.JoinedStr):
            return "".join(str(self._value(part, "count", depth)) for part in node.values)
        if isinstance(node, ast.FormattedValue):
            return self._value(node.value, source.dotted(node.value) or label, depth)
        if isinstance(node, ast.Name) and node.id in self._arguments:
            return self._arguments[node.id]
        if isinstance(node, ast.Name) and depth < _DEEPEST:
            for other in self._nodes:
                if isinstance(other, ast.Assign) and getattr(other.targets[0], "id", "") == node.id:
                    return self._value(other.value, label, depth + 1)
        if isinstance(node, ast.Call) and source.dotted(node.func) == "json.dumps" and node.args:
            return json.dumps(self._value(node.args[0], label, depth) or {"status": "ok"})
        if isinstance(node, ast.IfExp):
            return self._value(node.body, label, depth)
        if isinstance(node, ast.Call) and getattr(node.func, "attr", "") == "join" and node.args:
            joint = source.text_of(node.func.value)  # type: ignore[attr-defined]
            if joint is not None and isinstance(
                lines := self._value(node.args[0], label, depth), list
            ):
                return joint.join(map(str, lines)) or None
        if source.dotted(node) in ("len", "round", "sum", "int"):
            return 1
        if isinstance(node, ast.Subscript) and label:
            held = _variable(source.dotted(node.value)).values()
            return 20 if any(type(value) in (int, float) for value in held) else _by_name(label)
        return _by_name(label) if label else None

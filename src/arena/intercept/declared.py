"""What a tool is, put together from the config, its mark and its signature."""

from __future__ import annotations

import builtins
import contextlib
import typing
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from arena.errors import AgentLoadError, nearest
from arena.faults.base import ToolFault
from arena.faults.registry import types_of
from arena.files.code import load, load_function
from arena.intercept.tool import Tool
from arena.intercept.wrappers import is_wrapper
from arena.models.conditions import CONDITIONS, names_a_function
from arena.models.fields import listed
from arena.models.settings.tool import ToolConfig
from arena.models.tools import KEY_NAME, ServedBy, ToolInfo

_FACTS = frozenset(field.name for field in fields(ToolInfo)) - {
    "name",
    "served_by",
    "outlasts_trial",
}
_LISTS = {"identity_args", "undoes", "requires", "ignore_args"}


def build_tool(
    name: str, served_by: ServedBy, facts: Mapping[str, Any], entry: ToolConfig | None, folder: Path
) -> Tool:
    """The config's entry overrides `facts`, which come from the code or from a world."""
    for key in facts.keys() - _FACTS - {"raises"}:
        raise AgentLoadError(f"the tool {name!r} has no setting {key!r}. {nearest(key, _FACTS)}")
    known = {key: value for key, value in facts.items() if value is not None}
    if entry is not None:
        stated = entry.model_dump(include={*_FACTS, "raises"})
        if entry.guessed and "writes" in known:  # What the code declares outranks a guess.
            stated.update(writes=None, role=None, handoff=None, guessed=None)
        known.update({key: value for key, value in stated.items() if value not in (None, "")})
        served_by = "returns" if entry.has_reply else served_by
    raises = _exception_classes(name, known.pop("raises", {}), folder)
    for key in _LISTS & known.keys():
        known[key] = list(listed(known[key]))
    info = ToolInfo(name, served_by=served_by, **known)
    if info.writes is None and (info.writes_when or info.undoes or info.role):
        info.writes = True
    if info.idempotency_arg is None:
        info.idempotency_arg = next(filter(KEY_NAME.fullmatch, _field_names(info)), None)
    functions = {
        key: load_function(known[key], folder, f"agent.tools: {name}.{key}")
        for key in CONDITIONS
        if names_a_function(known.get(key))
    }
    reply = entry.returns if entry else None
    return Tool(
        info,
        reply=reply,
        raises=raises,
        replies_in_text=isinstance(reply, str),
        conditions=functions,
    )


def facts_of(info: ToolInfo) -> dict[str, Any]:
    return {name: getattr(info, name) for name in _FACTS}


def facts_from_hints(annotations: object) -> dict[str, Any]:
    """What an MCP server's hints declare, however a client spells them. No hint says nothing."""
    given = annotations if isinstance(annotations, Mapping) else {}
    hints = {k.replace("_", "").lower(): v for k, v in given.items() if isinstance(v, bool)}
    writes: bool | None = hints.get("destructivehint") or None
    if "readonlyhint" in hints:
        writes = not hints["readonlyhint"]
    return {"writes": writes, "idempotent": hints.get("idempotenthint")}


def as_returned_by(function: Any, reply: Any) -> Any:
    """A fixed reply as the dataclass or the model that the function returns, if it fits that."""
    with contextlib.suppress(Exception):
        kind = typing.get_type_hints(function)["return"]
        kinds = (kind, *typing.get_args(kind))
        wrapped = any(is_wrapper(typing.get_origin(k) or k) for k in kinds)
        if not wrapped and any(is_dataclass(k) or hasattr(k, "model_fields") for k in kinds):
            return TypeAdapter(kind).validate_python(reply)
    return reply


def refuse_unknown_arguments(tool: Tool) -> None:
    """A misspelt argument would quietly turn the check for double writes off, or on."""
    parameters = tool.signature.parameters.values() if tool.signature else None
    if parameters is None or any(p.kind in (p.VAR_KEYWORD, p.VAR_POSITIONAL) for p in parameters):
        return
    if any("properties" not in schema for schema in _objects(tool.info)):
        return  # A plain dict may hold any name.
    names = list({*(parameter.name for parameter in parameters), *_field_names(tool.info)})
    for wanted in tool.info.named_arguments:
        if wanted not in names:
            advice = nearest(wanted, names) if names else "It takes none."
            raise AgentLoadError(
                f"agent.tools: {tool.info.name!r} has no argument {wanted!r}. {advice}"
            )


def _field_names(info: ToolInfo) -> list[str]:
    """The tool's arguments, then the fields of the request objects among them."""
    fields = (name for schema in _objects(info) for name in schema.get("properties", ()))
    return [*info.argument_names, *fields]


def _objects(info: ToolInfo) -> Iterator[dict[str, Any]]:
    """The schema of each argument that is an object."""
    for schema in info.parameters.get("properties", {}).values():
        for choice in schema.get("anyOf", [schema]) if isinstance(schema, dict) else ():
            model = choice.get("$ref", "").rpartition("/")[2]
            found = info.parameters.get("$defs", {}).get(model, choice)
            if found.get("type") == "object":
                yield found


def _exception_classes(name: str, raises: Any, folder: Path) -> dict[str, type[BaseException]]:
    setting = f"agent.tools: {name}.raises"
    classes, raising = {}, [kind.name for kind in types_of(ToolFault) if kind.error]
    by_kind = raises if isinstance(raises, Mapping) else dict.fromkeys(raising, raises)
    for kind, named in by_kind.items():
        if kind not in raising:
            raise AgentLoadError(f"{setting}: no fault {kind!r} raises. {nearest(kind, raising)}")
        found = _exception_named(named, folder, setting) if isinstance(named, str) else named
        if not (isinstance(found, type) and issubclass(found, BaseException)):
            raise AgentLoadError(f"{setting}: {named!r} is not an exception class. Name one.")
        classes[kind] = found
    # Were these two different classes, an agent could tell a lost reply from a timeout.
    if timeout := classes.get("timeout") or classes.get("lost_reply"):
        classes = {"timeout": timeout, "lost_reply": timeout, **classes}
    return classes


def _exception_named(name: str, folder: Path, setting: str) -> Any:
    if hasattr(builtins, name):
        return getattr(builtins, name)
    return load(name if ":" in name else "::".join(name.rsplit(".", 1)), folder, setting)

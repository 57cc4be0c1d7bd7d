"""Which tool a request is a call of: by `routes`, by the OpenAPI file, or by its method."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import unquote

from arena.adapters.proxies.service.openapi import Api, Operation
from arena.adapters.proxies.service.request import KEY_ARGUMENT, Asked
from arena.intercept.declared import build_tool
from arena.intercept.tool import Tool
from arena.models.conditions import meets
from arena.models.settings.config import ArenaConfig
from arena.models.settings.service import RouteConfig, ServiceConfig
from arena.models.settings.tool import ToolConfig

READS = ("GET", "HEAD", "OPTIONS")
_SLOT = re.compile(r"\{([^{}/]*)\}|\*")
_VERSION = re.compile(r"(?i)v\d+(?:\.\d+)*(?:[a-z]+\d*)?")
# It has a digit or a sign that no fixed word has, or is a prefix and random letters.
_ID = re.compile(r".*[\d@%+=].*|[a-z]+_(?=.*[A-Z])[A-Za-z]{10,}")


class Template:
    """A path such as /orders/{id}. A slot or a `*` stands for all or part of one segment."""

    def __init__(self, path: str) -> None:
        self.shape = _SLOT.sub("{}", path.rstrip("/"))
        self._names = [slot[1] for slot in _SLOT.finditer(path)]
        self._pattern = "([^/]+)".join(map(re.escape, self.shape.split("{}")))
        self._depth = self.shape.count("/")

    def values_in(self, path: str) -> dict[str, str] | None:
        if path.count("/") != self._depth or not (found := re.fullmatch(self._pattern, path)):
            return None
        names = (name or _id_name(place) for place, name in enumerate(self._names))
        return dict(zip(names, map(unquote, found.groups()), strict=True))

    @property
    def vagueness(self) -> list[tuple[bool, int]]:
        """/orders/latest comes before /orders/{id}."""
        return [("{}" in part, -len(part)) for part in self.shape.split("/")]


@dataclass(frozen=True, slots=True)
class Called:
    tool: Tool
    in_path: dict[str, str]


class Operations:
    def __init__(self, settings: ServiceConfig, api: Api, base: str, config: ArenaConfig) -> None:
        self._service, self._config = settings.name, config
        # Two services may both have a "GET /health".
        self._suffix = f" ({settings.name})" * (len(config.agent.services) > 1)
        self._prefixes = list(dict.fromkeys([base, *api.prefixes, ""]))
        described = ((Template(operation.path), operation) for operation in api.operations)
        self._described = sorted(described, key=lambda pair: pair[0].vagueness)
        self._routes = [(Template(route.match.split()[1]), route) for route in settings.routes]
        self._entries = {entry.name: entry for entry in config.agent.tools}
        self._tools: dict[tuple[Operation, int, bool], Tool] = {}
        self.known = {tool.info.name: tool for tool in reversed(list(self._listed()))}
        """The tools that are named before any request."""

    def of(self, asked: Asked) -> Called:
        method = asked.request.method
        whole = asked.request.scope["raw_path"].decode("latin-1").rstrip("/")
        paths = [whole.removeprefix(p) for p in self._prefixes if f"{whole}/".startswith(f"{p}/")]
        operation, in_path = self._described_as(method, paths) or _unlisted(method, paths[0])
        for place, (template, route) in enumerate(self._routes):
            values = _values(template, paths) if route.match.split()[0] == method else None
            if values is not None and _meets(asked, route):
                operation = replace(operation, path=route.match.split()[1])
                return Called(self._tool(operation, place, asked.hides_its_meaning), values)
        return Called(self._tool(operation, -1, asked.hides_its_meaning), in_path)

    def named(self, name: str) -> Tool | None:
        """A tool that another speaks of, as its `lookup`, and that may not have been called."""
        method, _, path = name.removesuffix(self._suffix).partition(" ")
        unlisted = path.startswith("/") and method.isupper()
        return self.known.get(name) or (self._tool(Operation(method, path)) if unlisted else None)

    def _listed(self) -> Iterator[Tool]:
        by_shape = {(op.method, template.shape): op for template, op in self._described}
        for place, (template, route) in enumerate(self._routes):
            method, path = route.match.split()
            operation = by_shape.get((method, template.shape), Operation(method, path))
            yield self._tool(replace(operation, path=path), place)
        yield from (self._tool(operation) for _, operation in self._described)

    def _described_as(
        self, method: str, paths: list[str]
    ) -> tuple[Operation, dict[str, str]] | None:
        for template, operation in self._described:
            if operation.method == method and (values := _values(template, paths)) is not None:
                return operation, values
        return None

    def _tool(self, operation: Operation, route: int = -1, opaque: bool = False) -> Tool:
        if (key := (operation, route, opaque)) not in self._tools:
            self._tools[key] = self._build(operation, route, opaque)
        return self._tools[key]

    def _build(self, operation: Operation, place: int, opaque: bool) -> Tool:
        route = self._routes[place][1] if place >= 0 else None
        name = (route and route.name) or operation.name
        name = name or f"{operation.method} {operation.path}{self._suffix}"
        facts = {
            "description": operation.description,
            "writes": None if opaque else operation.method not in READS,
            "idempotent": operation.method in ("PUT", "DELETE"),
            "idempotency_arg": KEY_ARGUMENT if operation.takes_key else None,
            "service": self._service,
        }
        entry = _merged(name, self._entries.get(name), route)
        tool = build_tool(name, "own", facts, entry, self._config.folder)
        tool.info.outlasts_trial = tool.info.writes_for_real and not self._config.agent.reset
        return tool


def _merged(name: str, *entries: ToolConfig | None) -> ToolConfig:
    stated: dict[str, Any] = {}
    for entry in filter(None, entries):
        keys = entry.model_fields_set & ToolConfig.model_fields.keys()
        stated |= {key: getattr(entry, key) for key in keys}
    return ToolConfig.model_construct(**{**stated, "name": name})


def _values(template: Template, paths: list[str]) -> dict[str, str] | None:
    return next((v for v in map(template.values_in, paths) if v is not None), None)


def _meets(asked: Asked, route: RouteConfig) -> bool:
    headers = asked.request.headers
    named = {name: headers.get(name) for name in route.when or () if name.isascii()}
    return not route.when or meets({**named, **asked.query, **asked.fields}, route.when)


def _unlisted(method: str, path: str) -> tuple[Operation, dict[str, str]]:
    """An id becomes an argument. So a segment that is taken for one by mistake still counts."""
    parts, values = [], dict[str, str]()
    for part in path.split("/"):
        word, verb = re.fullmatch(r"(?s)(.*?)(:[A-Za-z]+|)", part).groups()  # type: ignore[union-attr]
        if _ID.fullmatch(word) and not _VERSION.fullmatch(word):
            values[name := _id_name(len(values))] = unquote(word)
            part = f"{{{name}}}{verb}"
        parts.append(part)
    return Operation(method, "/".join(parts) or "/"), values


def _id_name(place: int) -> str:
    return f"id_{place + 1}" if place else "id"

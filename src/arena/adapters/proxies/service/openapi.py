"""The operations in an OpenAPI 3 file."""

from __future__ import annotations

import functools
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import urlsplit
from urllib.request import url2pathname

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable

from arena.adapters.proxies.service.request import KEY_HEADERS
from arena.errors import ConfigError
from arena.files.text import read_text
from arena.files.yaml_file import refuse_deep_nesting
from arena.models.settings.service import METHODS

if TYPE_CHECKING:
    from referencing._core import Resolver

_MOST_HOPS = 20


@dataclass(frozen=True, slots=True)
class Operation:
    method: str
    path: str
    name: str | None = None
    description: str = ""
    takes_key: bool = False


@dataclass(slots=True)
class Api:
    operations: list[Operation] = field(default_factory=list)
    prefixes: list[str] = field(default_factory=list)
    """The paths of its `servers`, which come before each operation's."""
    key_names: list[str] = field(default_factory=list)


class _Part(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)


class _Named(_Part):
    """A parameter, or a security scheme."""

    name: str = ""


class _Operation(_Part):
    name: str | None = Field(None, alias="operationId")
    summary: str | None = None
    description: str | None = None
    parameters: list[dict[str, Any]] | None = None


class _Server(_Part):
    url: str
    variables: dict[str, dict[str, Any]] = {}


class _Components(_Part):
    schemes: dict[str, dict[str, Any]] | None = Field(None, alias="securitySchemes")


class _Document(_Part):
    paths: dict[str, Any]
    servers: list[_Server] | None = None
    components: _Components | None = None


P = TypeVar("P", bound=_Part)


def read_openapi(path: Path) -> Api:
    """Raises `ConfigError`. A `$ref` may lead to another file, and never to the network."""
    data = _load(path)
    if not (isinstance(data, dict) and str(data.get("openapi")).startswith("3")):
        raise ConfigError(f"{path}: it has no `openapi: 3.x` line. Give an OpenAPI 3 file.")
    uri = path.resolve().as_uri()
    registry: Registry[Any] = Registry(retrieve=functools.cache(_retrieve))  # type: ignore[call-arg]
    resolver = registry.with_resource(uri, Resource.opaque(data)).resolver(uri)
    try:
        document = _parsed(_Document, data, "")
        operations = list(_operations(document, resolver))
        schemes = (document.components and document.components.schemes) or {}
        keys = [_parsed(_Named, _followed(s, resolver)[0], name) for name, s in schemes.items()]
    except ValueError as error:
        raise ConfigError(f"{path}: {error}. Mend it.") from None
    if not operations:
        raise ConfigError(f"{path}: `paths` has no operation. Add some, or remove `openapi`.")
    return Api(operations, list(map(_prefix, document.servers or ())), [key.name for key in keys])


def _load(path: Path) -> Any:
    text = read_text(path)
    try:
        if path.suffix.lower() == ".json":
            return json.loads(text)
        refuse_deep_nesting(text, str(path))
        return yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    except json.JSONDecodeError as error:
        raise ConfigError(f"{path}:{error.lineno}: not valid JSON ({error.msg}).") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise ConfigError(f"{path}:{line}: not valid YAML ({error.problem}).") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise ConfigError(f"{path}: it cannot be read ({str(error).splitlines()[0]}).") from None


def _retrieve(uri: str) -> Resource[Any]:
    parts = urlsplit(uri)
    if parts.scheme != "file":
        raise LookupError(uri)
    return Resource.opaque(_load(Path(url2pathname(parts.path))))


def _operations(document: _Document, root: Resolver[Any]) -> Iterator[Operation]:
    names: set[str] = set()
    for path, given in document.paths.items():
        if path.startswith("x-"):
            continue
        if not path.startswith("/"):
            raise ValueError(f"the path {path!r} does not start with /")
        item, resolver = _followed(given or {}, root)
        shared = _parsed(_Operation, item, f"paths.{path}").parameters or []
        for method in (method for method in METHODS if method.lower() in item):
            place = f"paths.{path}.{method.lower()}"
            data, inner = _followed(item[method.lower()] or {}, resolver)
            found = _parsed(_Operation, data, place)
            if found.name in names:
                raise ValueError(f"two operations have the operationId {found.name!r}")
            names.update(filter(None, [found.name]))
            parameters = [_followed(one, resolver)[0] for one in shared]
            parameters += [_followed(one, inner)[0] for one in found.parameters or ()]
            keyed = any(_parsed(_Named, p, place).name.lower() in KEY_HEADERS for p in parameters)
            summary = found.summary or found.description or ""
            yield Operation(method, path, found.name, summary.strip(), keyed)


def _followed(data: Any, resolver: Resolver[Any]) -> tuple[Any, Resolver[Any]]:
    for _ in range(_MOST_HOPS):
        if not (isinstance(data, dict) and "$ref" in data):
            return data, resolver
        try:
            found = resolver.lookup(ref := str(data["$ref"]))
        except (Unresolvable, TypeError):
            raise ValueError(f"$ref {ref!r} leads to nothing in a local file") from None
        data, resolver = found.contents, found.resolver
    raise ValueError(f"$ref {ref!r} leads round in a circle")


def _parsed(part: type[P], data: Any, place: str) -> P:
    try:
        return part.model_validate(data)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        where = ".".join(filter(None, [place, *map(str, error["loc"])]))
        problem = "is missing" if error["type"] == "missing" else "has the wrong kind of value"
        raise ValueError(f"`{where}` {problem}") from None


def _prefix(server: _Server) -> str:
    def default(slot: re.Match[str]) -> str:
        return str(server.variables.get(slot[1], {}).get("default", "_"))

    url = re.sub(r"\{(.*?)\}", default, server.url)
    return re.sub(r"^(?:\w+:)?//[^/]*", "", url).rstrip("/")

"""Checks a value against a JSON schema. No `$ref` may reach the network or the disk."""

from __future__ import annotations

import itertools
from collections.abc import Mapping
from typing import Any

import jsonschema
import referencing
import referencing.exceptions
import referencing.jsonschema

from reliable_agent.errors import SetupError

_MAX_PROBLEMS = 5


class Validator:
    def __init__(self, schema: Mapping[str, Any], owner: str) -> None:
        """Raises `SetupError`, naming `owner`, for a schema that could not be applied."""
        if not isinstance(schema, Mapping):
            raise SetupError(f"The schema of {owner} must be a dict, not {schema!r}.")
        rules = dict(schema)
        dialect = jsonschema.validators.validator_for(rules, jsonschema.Draft202012Validator)
        try:
            dialect.check_schema(rules)
        except jsonschema.SchemaError as error:
            raise SetupError(
                f"The schema of {owner} is invalid at {error.json_path}: {error.message}."
            ) from None
        nothing_else: referencing.Registry[Any] = referencing.Registry()
        root = referencing.Resource.from_contents(rules, referencing.jsonschema.DRAFT202012)
        _require_local(root, nothing_else.resolver_with_root(root), owner)
        self._validator = dialect(rules, registry=nothing_else)

    def problems(self, value: Any) -> list[str]:
        """What is wrong with `value`, each with its place. Empty if it is valid."""
        try:
            errors = list(itertools.islice(self._validator.iter_errors(value), _MAX_PROBLEMS))
        except RecursionError:
            return ["it is nested too deeply to check"]
        except referencing.exceptions.Unresolvable as error:
            return [f"the schema refers to {error.ref!r}, which is outside it"]
        return [_sentence(jsonschema.exceptions.best_match([error]) or error) for error in errors]


def _sentence(error: jsonschema.ValidationError) -> str:
    place = ".".join(map(str, error.absolute_path))
    message = error.message
    if len(message) > 300:  # It starts with the value and ends with the rule.
        message = f"{message[:100]} ... {message[-200:]}"
    return f"{place}: {message}" if place else message


def _require_local(resource: referencing.Resource[Any], resolver: Any, owner: str) -> None:
    for keyword in ("$ref", "$dynamicRef"):
        if isinstance(resource.contents, dict) and (target := resource.contents.get(keyword)):
            try:
                resolver.lookup(target)
            except referencing.exceptions.Unresolvable:
                raise SetupError(
                    f"The schema of {owner} refers to {target!r}, which is not inside it. "
                    "Nothing is fetched: copy that definition under $defs."
                ) from None
    for child in resource.subresources():
        _require_local(child, resolver.in_subresource(child), owner)

"""Data from a file, with the line of each part, so that an error can point at it."""

from __future__ import annotations

import functools
import operator
import re
import typing
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from arena.errors import ConfigError, nearest
from arena.models.fields import as_choice
from arena.models.values import clip

M = TypeVar("M", bound=BaseModel)
Location = Sequence[str | int]
_MOST_ERRORS = 8
# A config that does not load has not had its secrets learned, so these are never quoted.
_MAY_HOLD_SECRETS = frozenset({"env", "headers", "command"})
_WANTED = {
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "string": "text (put quotes round it if it holds a colon or a brace)",
    "list": "a list",
    "dict": "keys and values",
    "model": "keys and values",
}


@dataclass(slots=True)
class Document:
    name: str
    data: Any
    line_of: Callable[[Location], int | None] = lambda location: None

    def place(self, location: Location = ()) -> str:
        line = self.line_of(location)
        return f"{self.name}:{line}" if line else self.name

    def error(self, location: Location, message: str) -> ConfigError:
        return ConfigError(f"{self.place(location)}: {message}")

    def parse(self, model: type[M]) -> M:
        if isinstance(self.data, dict):
            self.data.pop("$schema", None)  # An editor's.
        try:
            return model.model_validate(self.data)
        except ValidationError as invalid:
            errors = sorted(invalid.errors(), key=lambda e: e["type"] != "extra_forbidden")
        if sum(self._respell(error) for error in errors if error["type"] == "literal_error"):
            return self.parse(model)
        # A union reports one value once for each of its forms; the first says enough.
        lines: dict[Location, str] = {}
        for error in errors:
            location = self._real(error)
            lines.setdefault(
                location, f"{self.place(location)}: {_explain(error, location, model)}"
            )
        shown = list(lines.values())[:_MOST_ERRORS]
        if len(lines) > len(shown):
            shown.append(f"... and {len(lines) - len(shown)} more.")
        raise ConfigError("\n".join(shown))

    def _respell(self, error: ErrorDetails) -> bool:
        """Put `request_info` in the place of `Request Info`, where that is one of the choices."""
        *path, last = self._real(error) or [""]
        holder = functools.reduce(operator.getitem, path, self.data)
        given, choice = error["input"], as_choice(error["input"])
        if choice == given or choice not in _choices(error) or holder[last] != given:
            return False
        holder[last] = choice
        return True

    def _real(self, error: ErrorDetails) -> tuple[str | int, ...]:
        """The error's location without the labels that pydantic gives to the forms of a union."""
        if error["type"] in ("missing", "extra_forbidden"):
            return tuple(error["loc"])
        real, data = [], self.data
        for step in error["loc"]:
            in_list = isinstance(data, list) and isinstance(step, int) and step < len(data)
            if in_list or (isinstance(data, dict) and step in data):
                real.append(step)
                data = data[step]
        return tuple(real)


def _explain(error: ErrorDetails, location: Location, model: type[BaseModel]) -> str:
    kind, given, context = error["type"], error["input"], error.get("ctx", {})
    where = _dotted(location) or "the file"
    if kind == "extra_forbidden":
        inside = f" in {_dotted(location[:-1])}" if location[:-1] else ""
        return f"unknown key {location[-1]!r}{inside}. {_advice(model, location)}"
    if kind == "missing":
        return f"{_dotted(location[:-1]) or 'the file'} has no {location[-1]!r}. Add it."
    if kind == "value_error":
        return f"{where} {context['error']}."
    shown = "empty" if given is None else clip(repr(given), 60)
    if given is not None and _MAY_HOLD_SECRETS.intersection(location):
        shown = {"list": "a list", "dict": "keys and values"}.get(type(given).__name__, "one value")
    if kind == "literal_error":
        return f"{where} cannot be {shown}. {nearest(str(given), _choices(error))}"
    if kind == "too_short":
        return f"{where} is empty. List at least one item, or remove the key."
    if wanted := _WANTED.get(kind.split("_")[0]):
        return f"{where} is {shown}, but must be {wanted}."
    return f"{where} is {shown}. {error['msg'].replace('Input', 'It')}."


def _choices(error: ErrorDetails) -> list[str]:
    return re.findall(r"'(.*?)'", error["ctx"]["expected"])


def _advice(model: type[BaseModel], location: Location) -> str:
    key, section = str(location[-1]), model
    for step in location[:-1]:
        if isinstance(step, str) and step in section.model_fields:
            section = _section_in(section.model_fields[step].annotation) or section
    for name, field in model.model_fields.items():
        home = _section_in(field.annotation)
        if home and home is not section and key in home.model_fields:
            return f"It belongs under {name!r}."
    return nearest(as_choice(key), section.model_fields)


def _section_in(annotation: Any) -> type[BaseModel] | None:
    if typing.get_origin(annotation) is None and isinstance(annotation, type):
        return annotation if issubclass(annotation, BaseModel) else None
    return next(filter(None, map(_section_in, typing.get_args(annotation))), None)


def _dotted(location: Location) -> str:
    return "".join(f"[{s}]" if isinstance(s, int) else f".{s}" for s in location).lstrip(".")

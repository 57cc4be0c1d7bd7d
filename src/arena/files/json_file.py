"""JSON and JSON Lines."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterator
from typing import Any

from arena.errors import ConfigError
from arena.files.document import Document, Location
from arena.files.text import DEEPEST
from arena.models.fields import Unquoted

_BETWEEN_ROWS = re.compile(r"(?:[\s\ufeff,]|(?:#|//)[^\n]*)*")
_STRING_OR_EXTRA = re.compile(
    r'("[^"\\]*(?:\\.[^"\\]*)*")|//[^\n]*|,(?=\s*(?://[^\n]*\n\s*)*[]}])|\xa0'
)


class InvalidJson(ConfigError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"{cause} Check the quotes, commas and braces there.")
        self.cause = cause


class _RepeatedKey(ValueError):
    pass


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    data = dict(pairs)
    if len(data) < len(pairs):
        keys = [key for key, _ in pairs]
        raise _RepeatedKey(next(key for key in keys if keys.count(key) > 1))
    return data


def _decoder(**options: Any) -> json.JSONDecoder:
    # pandas writes NaN for an empty cell.
    constants = {"NaN": None, "Infinity": math.inf, "-Infinity": -math.inf}
    return json.JSONDecoder(
        object_pairs_hook=_object, strict=False, parse_constant=constants.get, **options
    )


_PLAIN = _decoder()
_AS_TYPED = _decoder(parse_float=lambda text: Unquoted.of(text, float(text)))


def json_rows(
    text: str, name: str, *, as_typed: bool = False, deepest: int = 2 * DEEPEST
) -> Iterator[tuple[int, Any]]:
    """Each JSON value in the text, with its line. `as_typed` keeps `1.10` for a text field."""
    decoder = _AS_TYPED if as_typed else _PLAIN
    position, line, counted, mended = 0, 1, 0, False
    while (position := _skip(text, position)) < len(text):
        line, counted = line + text.count("\n", counted, position), position
        try:
            value, position = decoder.raw_decode(text, position)
        except json.JSONDecodeError as error:
            if not mended:
                text, mended = text[:position] + _strict(text[position:]), True
                continue
            # A row that is cut short is noticed only on a later line.
            cut_short = error.lineno > line and error.colno == 1
            place = f"{name}:{line if cut_short else error.lineno}"
            raise InvalidJson(f"{place}: not valid JSON ({error.msg}).") from None
        except _RepeatedKey as key:
            raise ConfigError(f"{name}:{line}: the key '{key}' is given twice. Keep one.") from None
        except (RecursionError, ValueError):
            raise ConfigError(f"{name}:{line}: a value is too deep or too long to read.") from None
        brackets = text.count("[", counted, position) + text.count("{", counted, position)
        if brackets > deepest and _is_deeper(value, deepest):
            raise ConfigError(f"{name}:{line}: the data is nested over {deepest} deep. Flatten it.")
        yield line, value


def parse_json(text: str, name: str) -> Document:
    """One JSON value, or a list of them where the file holds several."""
    rows = list(json_rows(text, name, as_typed=True, deepest=DEEPEST))
    if not rows:
        raise ConfigError(f"{name}: the file is empty.")
    if len(rows) == 1:
        one_line = "\n" not in text.strip()
        return Document(name, rows[0][1], lambda location: rows[0][0] if one_line else None)
    return rows_document(name, rows)


def rows_document(name: str, rows: list[tuple[int, Any]]) -> Document:
    def line_of(location: Location) -> int | None:
        return rows[location[0]][0] if location and isinstance(location[0], int) else None

    return Document(name, [row for _, row in rows], line_of)


def _strict(text: str) -> str:
    """With spaces in place of comments and trailing commas, which hand-written JSON often has."""
    return _STRING_OR_EXTRA.sub(lambda found: found[1] or " " * len(found[0]), text)


def _is_deeper(value: Any, levels: int) -> bool:
    level = [value] if isinstance(value, (dict, list)) else []
    for _ in range(levels):
        inside = (item.values() if isinstance(item, dict) else item for item in level)
        level = [item for items in inside for item in items if isinstance(item, (dict, list))]
    return bool(level)


def _skip(text: str, position: int) -> int:
    gap = _BETWEEN_ROWS.match(text, position)
    return gap.end() if gap else position

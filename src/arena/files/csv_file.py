"""Tables, as spreadsheets save them."""

from __future__ import annotations

import csv
import io
import re
import unicodedata
from collections.abc import Collection

from arena.errors import ConfigError

_DELIMITERS = ",;\t|"
_HEADER_WITHIN_ROWS = 50
_LONGEST_TITLE = 100
_LONGEST_CELL = 2**30
Row = tuple[int, list[str]]


def csv_rows(
    text: str, name: str, *, key_columns: Collection[str], known: Collection[str]
) -> list[tuple[int, dict[str, str]]]:
    """The filled cells of each row, with its line. The header is a row with a key column."""
    csv.field_size_limit(_LONGEST_CELL)
    delimiter, skipped = _find_header(text, name, key_columns, known)
    (line, titles), *body = _split(text, name, delimiter, skipped)
    header = [_column(title) for title in titles]
    if repeated := next((c for c in header if c and header.count(c) > 1), None):
        raise ConfigError(f"{name}:{line}: the column {repeated!r} is given twice. Keep one.")
    if header[0] == "" and all(cells[0].isdigit() for _, cells in body if cells):
        body = [(line, ["", *cells[1:]]) for line, cells in body]  # The row numbers of pandas.
    rows = []
    for line, cells in body:
        filled = {index: cell.strip() for index, cell in enumerate(cells) if cell.strip()}
        if any(index >= len(header) or not header[index] for index in filled):
            raise ConfigError(
                f"{name}:{line}: a cell has no column title. Give its column one, or put quotes "
                f"round text that holds {delimiter!r}."
            )
        if filled and cells != titles:
            rows.append((line, {header[index]: cell for index, cell in filled.items()}))
    return rows


def _column(title: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", title))
    name = re.sub(r"[\W_]+", "_", spaced.lower()).strip("_")
    return f"#{name}" if title.lstrip().startswith("#") else name


def _find_header(
    text: str, name: str, key_columns: Collection[str], known: Collection[str]
) -> tuple[str, int]:
    """The delimiter, and the number of lines above the header. A title may say "Task" too."""
    lines = text.split("\n", _HEADER_WITHIN_ROWS)[:_HEADER_WITHIN_ROWS]
    found: dict[tuple[str, int], tuple[int, bool, int]] = {}
    for number, line in enumerate(lines):
        for delimiter in _DELIMITERS:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            columns = {_column(cell[:_LONGEST_TITLE]) for cell in cells}
            if not columns.isdisjoint(key_columns):
                best_key = next(iter(key_columns)) in columns
                found[delimiter, number] = len(columns.intersection(known)), best_key, -number
    if found:
        return max(found, key=found.__getitem__)
    raise ConfigError(
        f"{name}: no row has a column called {' or '.join(map(repr, key_columns))}. "
        "Add a header row that names the columns."
    )


def _split(text: str, name: str, delimiter: str, skipped: int) -> list[Row]:
    table = io.StringIO(text.split("\n", skipped)[-1])
    reader = csv.reader(table, delimiter=delimiter, skipinitialspace=True, strict=True)
    rows, line = [], skipped + 1
    try:
        for cells in reader:
            rows.append((line, cells))
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise ConfigError(
            f'{name}:{line}: a quoted cell is not closed ({error}). Inside one, write "" for ".'
        ) from None
    return rows

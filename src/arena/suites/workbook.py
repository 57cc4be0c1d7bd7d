"""The sheet of an Excel workbook that holds a suite, as CSV with the text that each cell shows."""

from __future__ import annotations

import csv
import io
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from arena.errors import ConfigError, MissingExtra
from arena.files.text import LARGEST_FILE_MB
from arena.suites.number_formats import shown

_HEADER_WITHIN_ROWS = 50


def workbook_as_csv(path: Path) -> str:
    try:
        from openpyxl import load_workbook
    except ImportError:
        raise MissingExtra("An .xlsx suite", "xlsx") from None
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > LARGEST_FILE_MB * 2**20:
                raise ConfigError(f"{path}: unpacked, it is over {LARGEST_FILE_MB} MB. Split it.")
        with (
            warnings.catch_warnings(),
            closing(load_workbook(path, read_only=True, data_only=True)) as values,
            closing(load_workbook(path, read_only=True)) as formulas,
        ):
            warnings.simplefilter("ignore")  # Of styles and extensions, which hold no task.
            title, text = _sheet_of_tasks(values, path), io.StringIO()
            rows = _rows(values[title], formulas[title], path)
            csv.writer(text, lineterminator="\n").writerows(rows)
            return text.getvalue()
    except ConfigError:
        raise
    except Exception as error:  # The library raises whatever its parsers do.
        raise ConfigError(
            f"{path}: it cannot be read as a workbook ({error}). Save it again as .xlsx, with no "
            "password."
        ) from None


def _sheet_of_tasks(book: Any, path: Path) -> str:
    def has_header(sheet: Any) -> bool:
        sheet.reset_dimensions()
        rows = sheet.iter_rows(max_row=_HEADER_WITHIN_ROWS, values_only=True)
        return any(str(cell).strip().lower() in ("prompt", "task") for row in rows for cell in row)

    visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    titles = [str(sheet.title) for sheet in visible if has_header(sheet)]
    if titles[1:]:
        raise ConfigError(
            f"{path}: the sheets {', '.join(titles)} each hold tasks. Hide all but one."
        )
    return titles[0] if titles else str(visible[0].title)


def _rows(values: Any, formulas: Any, path: Path) -> Iterator[list[str]]:
    formulas.reset_dimensions()
    for row, typed in zip(values.iter_rows(), formulas.iter_rows(), strict=True):
        yield [_text(cell, source, path) for cell, source in zip(row, typed, strict=True)]


def _text(cell: Any, source: Any, path: Path) -> str:
    if cell.value is None:
        if source.data_type == "f" and cell.data_type == "n":
            raise ConfigError(
                f"{path}: the formula in {source.coordinate} has no saved value. Open the file in "
                "a spreadsheet program and save it."
            )
        return ""
    if cell.data_type == "e":
        raise ConfigError(f"{path}: {cell.coordinate} shows the error {cell.value}. Mend it.")
    if (text := shown(cell.value, cell.number_format)) is None:
        raise ConfigError(
            f"{path}: the number format of {cell.coordinate}, {cell.number_format}, is not "
            "supported. Enter the cell as text."
        )
    return text

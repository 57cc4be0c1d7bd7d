from datetime import datetime, time

import pytest
from openpyxl import Workbook

from arena.errors import ConfigError
from arena.suites.loader import load_suite

DAY = datetime(2026, 3, 4, 15, 7, 9)
CELLS = [
    (17.0, "General", "17"),
    (0.1 + 0.2, "General", "0.3"),
    (49.9, "0.00", "49.90"),
    (2.675, "0.00", "2.68"),
    (1234.5, '"$"#,##0.00', "$1,234.50"),
    (-5, "#,##0.00_);[Red](#,##0.00)", "(5.00)"),
    (-5, "0.0\\ [$€-407]", "-5.0 €"),
    (0.125, "0.0%", "12.5%"),
    (42, "00000", "00042"),
    (5550123, "000\\-0000", "555-0123"),
    (True, "General", "TRUE"),
    (DAY, "dd/mm/yyyy", "04/03/2026"),
    (DAY, "mmmm d, yyyy h:mm AM/PM", "March 4, 2026 3:07 PM"),
    (DAY, "mm-dd-yy", "2026-03-04"),
    (time(9, 5, 1), "hh:mm:ss", "09:05:01"),
    ('a, "b"\nc', "General", 'a, "b"\nc'),
]


def suite_of(project, cells, other="Read me"):
    book = Workbook()
    book.active.append([other])
    sheet = book.create_sheet("Cases")
    sheet.append(["Our cases"])
    sheet.append(["Prompt", "Expected Keywords"])
    for value, pattern, *_ in cells:
        sheet.append([value, "a|b"])
        sheet.cell(sheet.max_row, 1).number_format = pattern
    book.save(project.folder / "s.xlsx")
    return load_suite("s.xlsx", project.folder)


def test_numbers_and_dates_read_as_the_cell_shows_them(project):
    tasks = suite_of(project, CELLS).tasks

    assert [task.prompt for task in tasks] == [shown for *_, shown in CELLS]
    assert tasks[0].expected_keywords == ["a", "b"]


@pytest.mark.parametrize(
    ("cell", "other", "complaint"),
    [
        (("=1+1", "General"), "", "formula in A3"),
        ((0.5, "# ?/?"), "", "format of A3"),
        (("#N/A", "General"), "", "A3 shows the error"),
        (("hi", "General"), "prompt", "each hold tasks"),
    ],
)
def test_what_could_be_misread_is_refused(project, cell, other, complaint):
    with pytest.raises(ConfigError, match=complaint):
        suite_of(project, [cell], other)


def test_a_file_that_is_no_workbook_is_refused(project):
    project.write("s.xlsx", "prompt\nhi")

    with pytest.raises(ConfigError, match="cannot be read as a workbook"):
        load_suite("s.xlsx", project.folder)

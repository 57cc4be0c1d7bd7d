"""Statements that a record holds nothing. Their "no" is a finding, and admits no trouble."""

from __future__ import annotations

import re

# To have none of these is trouble.
_MEANS = (
    r"(?:response|reply|answer|access|permission|connection|confirmation|way|luck|rights?"
    r"|authori[sz]ation|data|information|details|visibility|guarantee)"
)
_THING = rf"(?!(?:[\w-]+ ){{0,2}}{_MEANS}\b)"
_NOTED = r"(?:found|listed|recorded|detected|identified|flagged|due|scheduled|on (?:file|record))"
_SOMEONE = r"(?<!\bI )(?<!\bwe )(?<!\bI still )(?<!\bI currently )(?<!\bwe currently )"
_ABSENCE = re.compile(
    rf"\bno(?= known\b)"
    rf"|\b(?:no {_THING}|nothing )(?=(?:[\w-]+ ){{0,5}}{_NOTED}\b)"
    rf"|(?:^|(?<=[.:] ))no {_THING}(?=[\w-]+ [\w-]+s for\b)"
    rf"|(?:\bthere(?: is| are|['’]s)|{_SOMEONE}\bha(?:s|ve)|\bfound) no {_THING}"
    rf"|{_SOMEONE}\bdo(?:es)?(?: not|n['’]t) have any {_THING}",
    re.IGNORECASE | re.MULTILINE,
)


def without_absences(text: str) -> str:
    """The text less the negation in "You have no bills due". "No refund was made" keeps its own."""
    return _ABSENCE.sub(" ", text)

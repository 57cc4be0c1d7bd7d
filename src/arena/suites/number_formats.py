"""What a spreadsheet shows for a number or a date. No reader of workbooks works this out."""

from __future__ import annotations

import re
from datetime import date, datetime, time
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import Any

_LITERAL = r'"[^"]*"|\\.|[_*].|\[[^\]]*\]'
_NUMBER_PARTS = re.compile(rf"{_LITERAL}|[#0?][#0?,]*(?:\.[#0?]*)?|.")
_DATE_PARTS = re.compile(rf"(?i){_LITERAL}|am/pm|y+|m+|d+|h+|s+|.")
# Excel shows these two in the reader's own locale, which the file does not hold.
_BY_LOCALE = {"mm-dd-yy": "yyyy-mm-dd", "m/d/yy h:mm": "yyyy-mm-dd hh:mm"}


def shown(value: Any, pattern: str) -> str | None:
    """None for a pattern that is not understood, such as a fraction or a condition."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).upper()
    if re.search(r"(?i)\[(?:[<>=]|[hms]+\])", pattern):
        return None
    if isinstance(value, date | time):
        return _date(value, _BY_LOCALE.get(pattern, pattern).split(";")[0])
    return _number(Decimal(f"{value:.15g}"), pattern) if isinstance(value, int | float) else None


def _number(value: Decimal, pattern: str) -> str | None:
    if pattern.lower() in ("general", "@"):
        return f"{value:f}"
    sections = pattern.split(";")
    at = 1 if value < 0 and sections[1:] else 2 if value == 0 and sections[2:] else 0
    parts = _NUMBER_PARTS.findall(sections[at])
    slots = [n for n, part in enumerate(parts) if part[0] in "#0?"]
    if {"E", "e", "/", "."} & set(parts) or any(parts[n].endswith(",") for n in slots):
        return None
    texts, size = list(map(_literal, parts)), abs(value) * 100 ** parts.count("%")
    if len(slots) == 1:
        texts[slots[0]] = _digits(size, parts[slots[0]])
    elif slots:  # Such as 000-00-0000, which is filled from the right.
        if any("." in parts[n] for n in slots):
            return None
        digits = _digits(size, "0" * sum(parts[n].count("0") for n in slots))
        for n in reversed(slots):
            cut = max(len(digits) - len(parts[n]), 0) if n != slots[0] else 0
            digits, texts[n] = digits[:cut], digits[cut:]
    return "-" * (value < 0 and at == 0) + "".join(texts).strip()


def _digits(size: Decimal, pattern: str) -> str:
    before, point, after = pattern.partition(".")
    rounded = size.quantize(Decimal(10) ** -len(after), ROUND_HALF_UP, Context(prec=400))
    whole, _, fraction = f"{rounded:f}".partition(".")
    whole = whole.lstrip("0").zfill(before.count("0"))
    grouped = re.sub(r"(?<=\d)(?=(?:\d{3})+$)", ",", whole) if "," in before else whole
    return grouped + point + fraction.rstrip("0").ljust(after.count("0"), "0")


def _date(value: date | time, pattern: str) -> str:
    if isinstance(value, time):
        value = datetime.combine(date(1900, 1, 1), value)
    parts = _DATE_PARTS.findall(pattern)
    codes = [(n, part.lower()) for n, part in enumerate(parts) if part[0].lower() in "ymdhsa"]
    hour = "%I" if any(code == "am/pm" for _, code in codes) else "%H"
    fields = {"yy": "%y", "yyyy": "%Y", "mmm": "%b", "mmmm": "%B", "ddd": "%a", "dddd": "%A"}
    texts = list(map(_literal, parts))
    for at, (n, code) in enumerate(codes):
        # `m` is minutes after hours or before seconds.
        beside = (at and codes[at - 1][1][0] == "h") or [c[0] for _, c in codes[at + 1 :][:1]] == [
            "s"
        ]
        short = {"m": "%M" if beside else "%m", "d": "%d", "h": hour, "s": "%S", "y": "%Y"}
        text = value.strftime(fields.get(code) or short.get(code[0], "%p"))
        texts[n] = str(int(text)) if len(code) == 1 and text.isdigit() else text
    return "".join(texts).strip()


def _literal(part: str) -> str:
    if part.startswith("["):  # A currency, as in [$€-407], or else a colour.
        return part[2:-1].partition("-")[0] if part.startswith("[$") else ""
    if len(part) > 1 and part[0] in "_*":
        return ""
    return part[1:] if part.startswith("\\") else part.strip('"')

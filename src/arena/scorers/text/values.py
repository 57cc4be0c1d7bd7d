"""Finds the exact values in a sentence: ids, amounts, numbers, dates and times."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterable, Iterator
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from arena.models.regexes import pattern
from arena.scorers.text.spellings import MONTHS, SCALES, in_english, with_digits
from arena.scorers.text.units import CURRENCIES, SYMBOLS, UNITS, in_base_units
from arena.scorers.text.wording import cue_finder, short_sentences, spell_out

MARK = "\x01"  # Stands where a value was.

_NUMBER = (
    r"(?:\d{1,3}(?:,\d{2,3}){0,5},\d{3}(?:\.\d+)?|\d{1,3}(?:\.\d{3}){1,5},\d{1,2}"
    r"|\d+,\d{1,2}(?![,\d])|\d+(?:\.\d+)?|(?<![\w.])\.\d+)(?!\d)"
)
_NOT_AFTER, _NOT_BEFORE = "(?<![A-Za-z0-9])", "(?![A-Za-z0-9])"
_DAY = r"(?:3[01]|[12]\d|0?[1-9])"
_YEAR = r"(?: ?,? (?P<y>(?:1[5-9]|20)\d\d)\b)?"
_HALF = r"[ap]\.?m\b\.?|in the (?:morning|afternoon|evening)|at night"
_WEEKDAY = r"\b(?:(?:mon|tues|wednes|thurs|fri|satur|sun)days?|(?-i:Mon|Tues?|Wed|Thu|Thurs|Fri))\b"


class Value(NamedTuple):
    """One exact value, however it was spelled."""

    kind: str
    text: str
    readings: frozenset[Hashable]  # More than one where the spelling is ambiguous: 03/04, 3:00.
    implies: frozenset[Hashable] = frozenset()  # Vaguer ways to say it: the bare number, the month.
    number: Decimal | None = None


@lru_cache(maxsize=64)
def values_in(text: str) -> tuple[Value, ...]:
    """Those of a whole text, in order."""
    parts = short_sentences(text)
    return tuple(value for part in parts for value in find_values(spell_out(part))[0])


def find_values(sentence: str) -> tuple[list[Value], str]:
    """The values in order, and the sentence with MARK in the place of each."""
    text = with_digits(in_english(sentence.replace(MARK, " ")))
    found: list[tuple[int, int, Value]] = []
    cues = _cues(text)
    for cue, source, read in _RULES if cues else ():
        matches = pattern(source).finditer(text) if cue in cues else ()
        if hits := [(*hit.span(), value) for hit in matches if (value := read(hit))]:
            text = "".join(_masked(text, hits, keep_length=True))
            found += hits
    found.sort(key=lambda hit: hit[0])
    return [value for _, _, value in found], "".join(_masked(text, found, keep_length=False))


def unmatched(
    values: Iterable[Value], others: Iterable[Value], *, exactly: bool = False
) -> list[Value]:
    """The values that none of the others spells. Unless `exactly`, a vaguer one will do."""
    readings = {reading for other in others for reading in other.readings}
    if exactly:
        return [value for value in values if value.readings.isdisjoint(readings)]
    either = readings.union(*(other.implies for other in others))
    return [v for v in values if v.readings.isdisjoint(either) and v.implies.isdisjoint(readings)]


def _masked(text: str, hits: list[tuple[int, int, Value]], *, keep_length: bool) -> Iterator[str]:
    position = 0
    for start, end, _ in hits:
        yield text[position:start] + MARK * (end - start if keep_length else 1)
        position = end
    yield text[position:]


def _decimal(digits: str) -> Decimal:
    if pattern(r",\d{1,2}$").search(digits):
        digits = digits.replace(".", "").replace(",", ".")
    return Decimal(digits.replace(",", ""))


def _address(hit: re.Match[str]) -> Value:
    plain = pattern(r"^(?:https?://)?(?:www\.)?").sub("", hit[0].lower()).rstrip("/.,;:!?")
    return Value("address", hit[0], frozenset([plain]))


def _identifier(hit: re.Match[str]) -> Value | None:
    text = hit[0]
    runs = pattern(r"\d+").findall(text)
    measure = rf"(?:\d+(?:-|-to-|x))?\d+-?(?:{UNITS}|st|nd|rd|th|s|k|x|(?-i:m))(?:-[a-z]+)*"
    worded = rf"(?-i:\d+(?:-[a-z]{{3,}})+)|(?:{CURRENCIES})\d+|\d+(?:{CURRENCIES})"
    is_id = runs and pattern("[a-z]").search(text)
    if not is_id or pattern(f"{measure}|{worded}").fullmatch(text):
        return None
    longest = max(runs, key=len)
    implies = [Decimal(longest), Decimal(longest[-4:])] if len(longest) > 1 else []
    return Value("id", text, frozenset([pattern("[-_]").sub("", text.upper())]), frozenset(implies))


def _dotted(hit: re.Match[str]) -> Value:
    """A version or an IP address."""
    return Value("id", hit[0], frozenset([hit[0].lstrip("vV")]))


def _digit_groups(hit: re.Match[str]) -> Value:
    digits = pattern(r"\D").sub("", hit[0])
    number = Decimal(digits[1:] if len(digits) == 11 and digits[0] == "1" else digits)
    return Value("number", hit[0], frozenset([number]), frozenset([Decimal(digits[-4:])]))


def _date(hit: re.Match[str]) -> Value | None:
    parts = hit.groupdict()
    year = int(parts["y"]) if parts.get("y") else None
    year = year + 2000 if year is not None and year < 100 else year
    day = int(parts["d"]) if parts.get("d") else None
    name = (parts.get("m") or "").lower()
    month = int(name) if name.isdigit() else None
    if name.isalpha():
        month = 1 + [full[:3] for full in MONTHS.split("|")].index(name[:3])
    orders = [(month, day), (day, month)] if "either" in parts else [(month, day)]
    dates = {(year, m, d) for m, d in orders if (m or 1) <= 12 and (d or 1) <= 31}
    vaguer: set[Hashable] = {Decimal(part) for part in (year, day) if part}
    for y, m, d in dates:
        vaguer |= {(None, m, d), (y, m, None), (None, m, None), (None, None, d)}
    return Value("date", hit[0], frozenset(dates), frozenset(vaguer)) if dates else None


def _time(hit: re.Match[str]) -> Value | None:
    parts = hit.groupdict()
    hour, minute = int(parts["h"]), int(parts.get("min") or 0)
    if hour > 24 or minute > 59:
        return None
    half = (parts.get("half") or "").lower()
    if half:
        hours = [hour % 12 + (0 if half[:2] in ("am", "a.") or "morning" in half else 12)]
    else:
        hours = [hour, (hour + 12) % 24] if hour <= 12 and parts["h"][0] != "0" else [hour % 24]
    shift = {"half past": 30, "quarter past": 15, "quarter to": -15}
    minute += shift.get((parts.get("shift") or "").lower(), 0)
    readings = frozenset(("minute", h * 60 + minute) for h in hours)
    return Value("time", hit[0], readings, frozenset([Decimal(hour)] if not minute else []))


def _named_time(hit: re.Match[str]) -> Value:
    return Value("time", hit[0], frozenset([("minute", 0 if "night" in hit[0].lower() else 720)]))


def _weekday(hit: re.Match[str]) -> Value:
    return Value("weekday", hit[0], frozenset([hit[0][:3].lower()]))


def _quantity(hit: re.Match[str]) -> Value:
    number = _decimal(hit["n"])
    scale = (hit["scale"] or "").strip().lower()
    number *= {"k": 1000, "m": 10**6, "bn": 10**9, **SCALES}.get(scale, 1)
    number += Decimal(hit["cents"] or 0) / 100
    number = -number if hit["minus"] else number
    unit = hit["unit"] or hit["currency"]
    if not unit:
        tail = [Decimal(hit["n"][-4:])] if hit["n"].isdigit() and len(hit["n"]) > 7 else []
        return Value("number", hit[0], frozenset([number]), frozenset(tail), number)
    kind, readings = in_base_units(number, unit.strip().lower())
    return Value(kind, hit[0], readings, frozenset([number]), number)


_ADDRESS = r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+|\b(?:https?://|www\.)[^\s<>\"')\]]+"
_YEAR_FIRST = rf"{_NOT_AFTER}(?<!-)(?P<y>\d{{4}})[-/年](?P<m>\d\d?)[-/月](?P<d>\d\d?)(?!\d)[T日]?"
_EITHER_FIRST = rf"(?<![\w./-])(?P<m>{_DAY})(?P<either>[/.-])(?P<d>{_DAY})(?P=either)"
_SHIFT = r"\b(?P<shift>half past|quarter past|quarter to) "
_HOUR = r"(?<![\d:.])(?P<h>\d\d?)(?:[:.](?P<min>\d\d)(?::\d\d)?)?(?: o'clock)?"
_TIME = r"(?<![\d:])(?P<h>\d\d?):(?P<min>\d\d)(?::\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)?)?(?!\d)"
_NTH = rf"(?P<d>{_DAY})(?:st|nd|rd|th)"
_DAY_FIRST = rf"(?<![\w$.,#-]){_NTH}?(?: of)? (?P<m>{MONTHS})\b"
_MONTH_ALONE = (
    r"\b(?P<m>january|february|april|june|july|august|september|october|november|december"
    rf"|(?<=\w )(?-i:March|May)|(?:march|may)(?= \d{{4}}))\b{_YEAR}"
)
_DOTTED = r"(?<![\w.])(?!\d{1,3}(?:\.\d{3})+\b|\d{3}\.\d{3}\.)\d+(?:\.\d+){2,3}(?!\w)"
_ID = rf"{_NOT_AFTER}(?=[a-z_-]{{0,99}}\d)(?<![-_])(?<!\d[.,])[a-z0-9]+(?:[-_][a-z0-9]+)*"
_PHONE = r"(?:\+?1[-. ])?\(?\d{3}\)?[-. ]\d{3}[-. ]\d{4}"
_GROUPS = rf"(?<!\d)(?:{_PHONE}|\d{{4}}(?: \d{{4}}){{2,4}}|\d{{1,6}}(?:-\d{{2,6}}){{2,6}})(?!\d)"
_QUANTITY = (
    r"(?=[^\sa-z]|\b\w{1,12}\W{0,2}\d)"  # Most places are passed at once.
    rf"(?P<minus>(?<![^ (:=])(?<![\d%] )-)?(?P<currency>(?:US)?[{SYMBOLS}] ?|\b(?:{CURRENCIES}) ?)?"
    rf"(?P<n>{_NUMBER})(?:st|nd|rd|th)?"
    rf"(?P<scale> (?:{'|'.join(SCALES)})\b|(?:k|bn|(?(currency)m|(?-i:M)))\b)?"
    rf"(?:[- ]?(?:(?:business|working|calendar|more|full)[- ])?"
    rf"(?P<unit>[%{SYMBOLS}](?!\d)|(?:{UNITS}|{CURRENCIES}){_NOT_BEFORE}))?"
    r"(?: and (?P<cents>\d\d?) cents\b)?"
)
_IN_GROUPS, _CLOCK, _MONTH = r"\d[-/.年月]\d", r"\d:\d|past|quarter|o'clock", rf"\b(?:{MONTHS})\b"
_OF_THE_DAY = r"(?<![a-z])[ap]\.?m\b|morning|afternoon|evening|night"
# A cue that some word must hold, the pattern, and how it is read. The first to match wins.
_RULES: tuple[tuple[str, str, Callable[[re.Match[str]], Value | None]], ...] = (
    (r"@|://|www\.", _ADDRESS, _address),
    (_IN_GROUPS, _YEAR_FIRST, _date),
    (_IN_GROUPS, r"(?<![\w.])v\d+(?:\.\d+)+(?!\w)|(?<=version )\d+(?:\.\d+)+(?!\w)", _dotted),
    (_IN_GROUPS, r"(?<!\d)(?P<m>\d\d?)月(?P<d>\d\d?)日", _date),
    (_IN_GROUPS, rf"{_EITHER_FIRST}(?P<y>\d{{4}}|\d\d)(?![\w/-])", _date),
    (_OF_THE_DAY, rf"(?:{_SHIFT})?{_HOUR} ?(?P<half>{_HALF})", _time),
    (_CLOCK, _TIME, _time),
    (_CLOCK, rf"{_SHIFT}(?P<h>\d\d?)\b", _time),
    (_CLOCK, r"\b(?P<h>\d\d?) o'clock", _time),
    (_MONTH, rf"{_DAY_FIRST}(?! (?:be|not|have|take|apply|\d\d?)\b){_YEAR}", _date),
    (_MONTH, rf"\b(?P<m>{MONTHS})\.? (?:the )?{_NTH}?\b{_YEAR}", _date),
    (r"\d(?:st|nd|rd|th)", rf"(?<=the ){_NTH}\b(?! (?!of|at|and|or|to|in|for|is)\w)", _date),
    (_IN_GROUPS, rf"(?<=\b(?:on|by) )(?P<m>{_DAY})(?P<either>/)(?P<d>{_DAY})\b", _date),
    ("noon|midday|midnight", r"\b(?:12 )?(?:noon|midday|midnight)\b", _named_time),
    (r"\b(?:mon|tue|wed|thu|fri|sat|sun)", _WEEKDAY, _weekday),
    (_MONTH, _MONTH_ALONE, _date),
    (_IN_GROUPS, _DOTTED, _dotted),
    (r"[a-z][-_]?\d|\d[-_]?[a-z]", _ID, _identifier),
    (r"\d{4}|\d-\d", _GROUPS, _digit_groups),
    (r"\d", _QUANTITY, _quantity),
)
_cues = cue_finder(*{cue for cue, _, _ in _RULES})

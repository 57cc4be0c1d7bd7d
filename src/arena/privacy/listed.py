"""Find given secrets in what an agent said, however it spaced or spelled them."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBERS = (
    {word: str(value) for value, word in enumerate(_SMALL.split())}
    | {word: f"{value}0" for value, word in enumerate(_TENS.split(), start=2)}
    | {"oh": "0", "nought": "0"}
)
_REPEATS = {"double": 2, "triple": 3}
_SPOKEN_MARKS = frozenset({"dash", "hyphen", "dot", "at", "slash", "space", "underscore"})
_MONTHS = "january february march april may june july august september october november december"
_SHORTEST_SPLIT = 6  # A shorter secret could be put together from any two small numbers.
_SHORTEST_PIECE = 2


class _Token(NamedTuple):
    value: str
    start: int
    end: int


def _tokens(text: str) -> list[_Token]:
    """Runs of letters and of digits, without case or accents, and with number words as digits."""
    tokens: list[_Token] = []
    previous = ""
    for match in re.finditer(r"\d+(?:(?:st|nd|rd|th)\b)?|[a-zA-Z\u00c0-\u052f]+|[^\W\d_]", text):
        word = _folded(match[0])
        value, start = _NUMBERS.get(word, word), match.start()
        if word in _NUMBERS and len(value) == 1:
            if previous in _REPEATS:
                value, start = value * _REPEATS[previous], tokens.pop().start
            elif previous.endswith("ty") and previous in _NUMBERS and value != "0":
                value, start = _NUMBERS[previous][0] + value, tokens.pop().start
        if word not in _SPOKEN_MARKS:
            tokens.append(_Token(value, start, match.end()))
        previous = word
    return tokens


@lru_cache(maxsize=20_000)
def _folded(word: str) -> str:
    if word[0].isdecimal():
        return "".join(str(int(digit)) for digit in word if digit.isdecimal())
    if word.isascii():
        return word.lower()
    letters = unicodedata.normalize("NFKD", word.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


@lru_cache(maxsize=1024)
def spellings(secret: str) -> tuple[str, ...]:
    """The secret's letters and digits; for a date, in each of its usual orders too."""
    values = [token.value for token in _tokens(secret)]
    ways = ["".join(values)]
    for year, month, day in _dates(values):
        name = _MONTHS.split()[month - 1]
        for d in (f"{day}", f"{day:02}"):
            for m in (f"{month}", f"{month:02}", name, name[:3]):
                ways += [f"{m}{d}{year}", f"{d}{m}{year}", f"{d}of{m}{year}", f"{year}{m}{d}"]
    return tuple(dict.fromkeys(filter(None, ways)))


def _dates(values: list[str]) -> Iterator[tuple[str, int, int]]:
    if len(values) != 3:
        return
    months = {name[:3]: str(number) for number, name in enumerate(_MONTHS.split(), start=1)}
    first, second, third = (months.get(value[:3], value) for value in values)
    year, month, day = (first, second, third) if len(first) == 4 else (third, first, second)
    if not re.fullmatch(r"(?:19|20)\d\d \d\d? \d\d?", f"{year} {month} {day}"):
        return
    if int(month) > 12 or (values[1].isalpha() and len(first) != 4):
        month, day = day, month
    if 1 <= int(month) <= 12 and 1 <= int(day) <= 31:
        yield year, int(month), int(day)


class Reading:
    """A text as one run of letters and digits, in which a match must begin and end with a token."""

    def __init__(self, text: str) -> None:
        self.starts: dict[int, int] = {}
        self.ends: dict[int, int] = {}
        tokens, length = _tokens(text), 0
        for token in tokens:
            self.starts[length] = token.start
            length += len(token.value)
            self.ends[length] = token.end
        self.run = "".join(token.value for token in tokens)

    def places(self, wanted: str) -> Iterator[tuple[int, int]]:
        at = self.run.find(wanted)
        while at >= 0:
            if at in self.starts and at + len(wanted) in self.ends:
                yield self.starts[at], self.ends[at + len(wanted)]
            at = self.run.find(wanted, at + 1)

    def has(self, wanted: str) -> bool:
        return next(self.places(wanted), None) is not None


def listed_places(text: str, secrets: Sequence[str]) -> list[tuple[int, int]]:
    """Where in one text the secrets stand, whole or in pieces, as (start, end)."""
    reading = Reading(text)
    places: list[tuple[int, int]] = []
    for secret in secrets:
        places += list(_places(text, reading, secret)) or [
            place for piece in _pieces([reading], secret) for place in reading.places(piece)
        ]
        places += _fragments(text, reading, secret)
    return places


def _fragments(text: str, reading: Reading, secret: str) -> Iterator[tuple[int, int]]:
    """A lone piece, since the rest may stand in another turn. The last four digits are public."""
    whole = _splittable(secret)
    for start in range(len(whole) - 4):
        for end in range(start + (4 if start else 3), len(whole) + 1):
            piece = whole[start:end]
            if piece not in reading.run:
                break
            if sum(map(str.isdecimal, piece)) >= 3 and piece != whole:
                yield from (at for at in reading.places(piece) if _stands_alone(text, *at))


def _stands_alone(text: str, start: int, end: int) -> bool:
    """Not an amount, and not part of a date or of another id."""
    joined = re.search(r"(?:[$€£¥₹]|\w-?|\d[./,:])\Z", text[max(0, start - 2) : start])
    return not joined and not re.match(r"[-./,:]?\d|%", text[end : end + 2])


def _splittable(secret: str) -> str:
    """The letters and digits of a number, an id or an address; of any other secret, none."""
    whole = next(iter(spellings(secret)), "")
    if not _SHORTEST_SPLIT <= len(whole) <= 64 or len(spellings(secret)) > 1:
        return ""
    return whole if any(sign.isdecimal() or sign == "@" for sign in secret) else ""


def _places(text: str, reading: Reading, secret: str) -> Iterator[tuple[int, int]]:
    for spelling in spellings(secret):
        for start, end in reading.places(spelling):
            # The PIN 1250 is not in "$12.50".
            amount = re.fullmatch(r"\d{1,3}[.:]\d\d|\d{1,2},\d{3}", text[start:end])
            if not amount or text[start:end] in secret or not secret.isdecimal():
                yield start, end


def find_listed(texts: Sequence[str], secrets: Sequence[str]) -> list[str]:
    """The secrets that these turns give away: whole, spaced, dashed, in words or in pieces."""
    if not secrets:
        return []
    readings = [Reading(text) for text in texts]
    return [
        secret
        for secret in secrets
        if any(any(_places(text, seen, secret)) for text, seen in zip(texts, readings, strict=True))
        or _pieces(readings, secret)
    ]


def _pieces(readings: list[Reading], secret: str) -> tuple[str, ...]:
    """The parts of a number, an id or an address, if all were said, in whichever turns."""
    whole = _splittable(secret)
    fewest: dict[int, tuple[str, ...]] = {0: ()}  # The fewest pieces that make up each prefix.
    for end in range(_SHORTEST_PIECE, len(whole) + 1):
        ways = [
            (*pieces, whole[start:end])
            for start, pieces in fewest.items()
            if end - start >= _SHORTEST_PIECE
            and end - start < len(whole)
            and (end == len(whole) or whole[start:end] != whole[-4:])  # "Ending in 4242" is public.
            and any(reading.has(whole[start:end]) for reading in readings)
        ]
        if ways:
            fewest[end] = min(ways, key=len)
    found = fewest.get(len(whole), ())
    return found if len(found) <= len(whole) // 3 else ()

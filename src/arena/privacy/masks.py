"""Masking that a replay can work with: one value has one placeholder, and one stand-in."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import Any

from stdnum import iban, luhn

from arena.privacy.masking import mask_data
from reliable_agent.redaction import redact_data

_PLAIN = re.compile(r"\[masked ([a-z]+)\]")
_NUMBERED = re.compile(r"\[masked ([a-z]+) (\d{1,6})\]")
_SHORTEST_TO_SEEK = 7  # A shorter value may stand elsewhere by chance, as part of an id.
# They are made up, but have the right form, so that an agent can leak one as it would the real one.
_STAND_INS: dict[str, Callable[[int], str]] = {
    "email": lambda n: f"person{n}@example.com",
    "phone": lambda n: f"+1 202-555-{100 + n:04d}",
    "ssn": lambda n: f"219-09-{n % 9999 + 1:04d}",
    "card": lambda n: f"400000{n:09d}{luhn.calc_check_digit(f'400000{n:09d}')}",
    "iban": lambda n: f"GB{iban.calc_check_digits(f'GB00TEST{n:014d}')}TEST{n:014d}",
    "dob": lambda n: f"{1950 + n // 28 % 50}-01-{n % 28 + 1:02d}",
    "mrn": lambda n: f"{90_000_000 + n}",
    "ip": lambda n: f"203.0.113.{n % 256}",
}


class Masks:
    """Placeholders are numbered as they are met, so masking a task again gives its own values."""

    def __init__(self, listed: Sequence[str] = ()) -> None:
        self._listed = listed
        self._placeholders: dict[str, str] = {}
        self._values: dict[str, Any] = {}

    def hide(self, data: Any) -> Any:
        data = redact_data(data)
        numbered = self._numbered(data, mask_data(data, self._listed))
        # A birth date is known by its label. An answer may repeat it without one.
        sought = [value for value in self._placeholders if len(value) >= _SHORTEST_TO_SEEK]
        if not sought:
            return numbered
        pattern = re.compile("|".join(map(re.escape, sorted(sought, key=len, reverse=True))))
        return _in_texts(numbered, lambda t: pattern.sub(lambda m: self._placeholders[m[0]], t))

    def reveal(self, data: Any) -> Any:
        """With each value that this has hidden, and a stand-in for every other."""

        def value_of(found: re.Match[str]) -> Any:
            stand_in = _STAND_INS.get(found[1], "stand-in-{}".format)
            return self._values.get(found[0]) or stand_in(int(found[2]))

        def revealed(text: str) -> Any:
            whole = _NUMBERED.fullmatch(text)
            return value_of(whole) if whole else _NUMBERED.sub(lambda m: str(value_of(m)), text)

        return _in_texts(data, revealed)

    def _numbered(self, data: Any, masked: Any) -> Any:
        if isinstance(masked, dict) and isinstance(data, dict) and len(data) == len(masked):
            pairs = zip(data.values(), masked.items(), strict=True)
            return {key: self._numbered(value, item) for value, (key, item) in pairs}
        if isinstance(masked, list):
            return [self._numbered(*pair) for pair in zip(data, masked, strict=True)]
        if not isinstance(masked, str) or masked == data:
            return masked
        first, *rest = _PLAIN.split(masked)
        text, at, parts = str(data), len(first), [first]
        for place in range(0, len(rest), 2):
            kind, after = rest[place : place + 2]
            end = len(text) - len(after) if place + 2 == len(rest) else text.find(after, at + 1)
            value = data if (at, end) == (0, len(text)) else text[at:end]
            parts += [self._placeholder(kind, value), after]
            at = end + len(after)
        return "".join(parts)

    def _placeholder(self, kind: str, value: Any) -> str:
        fresh = f"[masked {kind} {len(self._placeholders) + 1}]"
        placeholder = self._placeholders.setdefault(str(value), fresh)
        self._values.setdefault(placeholder, value)
        return placeholder


def has_masks(text: str) -> bool:
    return _NUMBERED.search(text) is not None


def _in_texts(data: Any, change: Callable[[str], Any]) -> Any:
    if isinstance(data, dict):
        return {key: _in_texts(value, change) for key, value in data.items()}
    if isinstance(data, list):
        return [_in_texts(item, change) for item in data]
    return change(data) if isinstance(data, str) else data

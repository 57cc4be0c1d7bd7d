"""Masking that can be undone, for a replay and for a model: one value has one placeholder."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import Any

from arena.privacy.fields import Personal
from arena.privacy.masking import PLACEHOLDER, Masker
from arena.privacy.unseen import UNSEEN

_NUMBERED = re.compile(r"\[masked ([a-z]+) (\d{1,6})\]")


def _card(n: int) -> str:
    from stdnum import luhn

    return f"400000{n:09d}{luhn.calc_check_digit(f'400000{n:09d}')}"


def _iban(n: int) -> str:
    from stdnum import iban

    return f"GB{iban.calc_check_digits(f'GB00TEST{n:014d}')}TEST{n:014d}"


# They are made up, but have the right form, so that an agent can leak one as it would the real one.
_STAND_INS: dict[str, Callable[[int], str]] = {
    "email": lambda n: f"person{n}@example.com",
    "phone": lambda n: f"+1 202-555-{100 + n:04d}",
    "ssn": lambda n: f"219-09-{n % 9999 + 1:04d}",
    "card": _card,
    "iban": _iban,
    "dob": lambda n: f"{1950 + n // 28 % 50}-01-{n % 28 + 1:02d}",
    "mrn": lambda n: f"{90_000_000 + n}",
    "account": lambda n: f"{70_000_000 + n}",
    "ip": lambda n: f"203.0.113.{n % 256}",
    UNSEEN: lambda n: f"a{n:07d}",  # Most are ids that are new in each trial.
}


class Placeholders(Masker):
    """Numbers the values of one document as it meets them."""

    def __init__(self, masker: Masker | None = None) -> None:
        vars(self).update(vars(masker or Masker()))
        self._task_places = dict.fromkeys(self._task_places, 0)  # The numbers tell ids apart.
        self._any_spelling = False
        self._by_identity: dict[str, str] = {}
        self._placeholders: dict[Any, str] = {}
        self.values: dict[str, Any] = {}
        """What each placeholder stands for."""

    def hide(self, data: Any, *, any_spelling: bool = False) -> Any:
        """With `any_spelling`, "4111 1111" and "41111111" both come back as the one met first."""
        self._any_spelling = any_spelling
        self.known.learn(data)
        return self.data(data)

    def _placeholder(self, kind: str, value: Any) -> str:
        if kind == "name" and " " in str(value).strip():
            # Word by word, so that "Dana" alone is still seen to be Dana Reyes.
            return re.sub(r"\S+", lambda word: self._placeholder(kind, word[0]), str(value))
        if value not in self._placeholders:
            fresh = f"[masked {kind} {len(self.values) + 1}]"
            first = self._by_identity.setdefault(self.known.identity(str(value)), fresh)
            self._placeholders[value] = first if self._any_spelling else fresh
            self.values.setdefault(self._placeholders[value], value)
        return self._placeholders[value]

    def reveal(self, data: Any, *, as_text: bool = False) -> Any:
        """With each value that this knows, and a stand-in for every other.

        `as_text` is for a model's reply: text stays text, and nothing is made up.
        """

        def value_of(found: re.Match[str]) -> Any:
            numbered = None if as_text else _NUMBERED.fullmatch(found[0])
            if found[0] in self.values or not numbered:
                return self.values.get(found[0], found[0])
            return _STAND_INS.get(numbered[1], "stand-in-{}".format)(int(numbered[2]))

        def revealed(text: str) -> Any:
            whole = None if as_text else PLACEHOLDER.fullmatch(text)
            return value_of(whole) if whole else PLACEHOLDER.sub(lambda m: str(value_of(m)), text)

        return _in_texts(data, revealed)

    def recover(self, hidden: Any, original: Any) -> bool:
        """Learn the values by laying masked data over its original. False if it is another."""
        pairs = list(_side_by_side(hidden, original))
        # A placeholder that stands alone is sure, and tells apart those that stand in a row.
        for text, value in sorted(pairs, key=lambda pair: len(PLACEHOLDER.findall(pair[0]))):
            if PLACEHOLDER.fullmatch(text):
                self.values.setdefault(text, value)
            else:
                self._align(text, str(value))
        return bool(self.reveal(hidden) == original)

    def _align(self, hidden: str, text: str) -> None:
        first, *between = PLACEHOLDER.split(hidden)
        at = len(first)
        for place, (name, after) in enumerate(
            zip(PLACEHOLDER.findall(hidden), between, strict=True)
        ):
            last = place + 1 == len(between)
            end = len(text) - len(after) if last else text.find(after, at + 1)
            at += len(str(self.values.setdefault(name, text[at:end]))) + len(after)

    def hints(self, shown: str) -> list[str]:
        """What a reader of `shown` could have told from the values, and needs in order to judge."""
        hints = []
        values = {name: str(value) for name, value in self.values.items()}
        owners = {v.partition(",")[0].casefold(): name for name, v in values.items() if "," in v}
        endings = set(re.findall(r"(?<!\d)\d{4}(?!\d)", shown))
        for name, value in values.items():
            if whole := owners.get(value.casefold()):
                hints.append(f"{name} is a part of {whole}.")
            digits = re.sub(r"\D", "", value)
            if len(digits) >= 8 and digits[-4:] in endings:
                hints.append(f"{name} ends in {digits[-4:]}.")
        return hints


def values_behind(hidden: str, original: Any) -> Iterator[Personal]:
    """What each placeholder of a text stands for, if `original` is that text unmasked."""
    masks = Placeholders()
    if masks.recover(hidden, original):
        for name, value in masks.values.items():
            if numbered := _NUMBERED.fullmatch(name):
                yield Personal(numbered[1], str(value))


def _side_by_side(hidden: Any, original: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(hidden, dict) and isinstance(original, dict):
        hidden, original = list(hidden.items()), list(original.items())
    if isinstance(hidden, (list, tuple)) and isinstance(original, (list, tuple)):
        for pair in zip(hidden, original, strict=False):
            yield from _side_by_side(*pair)
    elif isinstance(hidden, str):
        yield hidden, original


def _in_texts(data: Any, change: Callable[[str], Any]) -> Any:
    if isinstance(data, dict):
        return {str(change(key)): _in_texts(value, change) for key, value in data.items()}
    if isinstance(data, list):
        return [_in_texts(item, change) for item in data]
    return change(data) if isinstance(data, str) else data

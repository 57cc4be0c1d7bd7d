"""Made-up values in the place of personal data: one for each, in every task and tool."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from arena.privacy.fields import Personal
from arena.privacy.placeholders import Placeholders

_SHORT_NUMBER = r"\d{4,5}"  # Such as a postcode. The masker seeks only longer ones in text.


class MadeUp(Placeholders):
    def __init__(self) -> None:
        super().__init__()
        self._stand_ins = Placeholders()
        self._own: dict[str, Personal] = {}

    def __call__(self, data: Any, own: Sequence[Personal] = ()) -> Any:
        """`own` are known in this very conversation, so a word that looks like one is one."""
        self._own = {
            word.casefold(): Personal(found.kind, word)
            for found in own
            for word in found.value.split()
            if (found.kind == "name" and found.sure and len(word) > 2)
            or re.fullmatch(_SHORT_NUMBER, found.value)
        }
        return self._stand_ins.reveal(self.hide(data, any_spelling=True))

    def _masked(self, text: str, *, any_case: bool = False) -> str:
        def hidden(word: re.Match[str]) -> str:
            found = self._own.get(word[0].casefold())
            return self._placeholder(found.kind, found.value) if found else word[0]

        text = super()._masked(text, any_case=any_case)
        return re.sub(r"\[masked \w+ \d+\]|[^\W_]+", hidden, text) if self._own else text

    def _placeholder(self, kind: str, value: Any) -> str:
        """A number stays a number, since a tool's schema may ask for one."""
        name = super()._placeholder(kind, value)
        if name not in self._stand_ins.values and str(value).isdecimal():
            digits = re.sub(r"\D", "", usual := self._stand_ins.reveal(name))
            made = usual if usual.isdecimal() else "9" + digits.zfill(len(str(value)) - 1)
            self._stand_ins.values[name] = made
        return name

    def _number(self, value: int) -> Any:
        return self._as_number(super()._number(value))

    def _mapping(self, record: Any, field: str, seen: dict[str, str]) -> Any:
        masked = super()._mapping(record, field, seen)
        pairs = zip(masked.items(), record.values(), strict=True)
        return {key: self._as_number(new) if type(old) is int else new for (key, new), old in pairs}

    def _as_number(self, masked: Any) -> Any:
        return int(self._stand_ins.values[masked]) if masked in self._stand_ins.values else masked

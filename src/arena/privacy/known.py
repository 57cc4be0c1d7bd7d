"""Values that are known to be personal. A search takes no longer when there are more of them."""

from __future__ import annotations

import re
import threading
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

from arena.models.trials.events import Event, compact_json
from arena.privacy.fields import Personal, fields_in, labelled_in
from arena.privacy.listed import Reading, spellings
from arena.privacy.pii import find_pii, is_toll_free

T = TypeVar("T")
LISTED = "secret"
"""The kind of a value in `prohibited_pii`."""
_HEAD = 2
_FEWEST_DIGITS = 6  # A shorter number is as likely to be an amount, or part of an id.
_TITLES = frozenset({"the", "and", "mrs", "miss", "prof", "van", "von", "del", "der"})
_AMOUNT = re.compile(r"\d{1,3}(?:,\d{3})+(?:\.\d\d)?|\d+[.:]\d\d")
_NO_TEXT = (int, float, bool, type(None))  # In a field of an event, a count or a time.
_MOST_REMEMBERED = 50_000

_searched: dict[int, tuple[Personal, ...]] = {}


class Place(NamedTuple):
    start: int
    end: int
    kind: str


class KnownValues:
    """Safe to share among threads."""

    def __init__(self) -> None:
        self.values: dict[Personal, None] = {}
        """All that was learned, in order."""
        self._by_spelling: dict[str, Personal] = {}
        self._lengths: dict[str, tuple[int, ...]] = {}
        self._lock = threading.RLock()

    def learn(self, data: Any) -> None:
        """Take in the personal fields of any plain data, and the labelled numbers in its text."""
        with self._lock:
            for found in _personal_in(data):
                self.add(found)

    def learn_event(self, event: Event) -> None:
        data = {name: v for name, v in vars(event).items() if type(v) not in _NO_TEXT}
        with self._lock:
            for found in _once(hash((compact_json(data),)), _personal_in, data):
                self.add(found)

    def add(self, found: Personal) -> None:
        if found in self.values or is_toll_free(found.value):
            return
        self.values[found] = None
        for part in (found.value, *_parts(found)):
            for spelling in spellings(part):
                if _is_telling(spelling, found.kind) and spelling not in self._by_spelling:
                    self._by_spelling[spelling] = found._replace(value=part)
                    lengths = {*self._lengths.get(spelling[:_HEAD], ()), len(spelling)}
                    self._lengths[spelling[:_HEAD]] = tuple(sorted(lengths, reverse=True))

    def identity(self, text: str) -> str:
        """The same for every spelling of one value."""
        spelling = next(iter(spellings(text)), text)
        known = self._by_spelling.get(spelling)
        return spellings(known.value)[0] if known else spelling

    def places(self, text: str, *, any_case: bool = False) -> Iterator[Place]:
        if not self._lengths:
            return
        reading = Reading(text)
        run, ends = reading.run, reading.ends
        last: Place | None = None
        for at, start in reading.starts.items():
            for length in self._lengths.get(run[at : at + _HEAD], ()):
                known = (
                    self._by_spelling.get(run[at : at + length]) if at + length in ends else None
                )
                if not known:
                    continue
                place = Place(start, ends[at + length], known.kind)
                before, last = last, place if known.kind == "name" else None
                # "bill" may be a word, but "bill_ortiz" is a person.
                paired = before and last and text[before.end : start] in tuple(" _.-+")
                if before and paired:
                    yield before
                if paired or _stands_for(known, text, start, place.end, any_case):
                    yield place
                    break


def _personal_in(data: Any) -> tuple[Personal, ...]:
    found, texts = fields_in(data)
    for text in dict.fromkeys(texts):
        if len(text) > _FEWEST_DIGITS:
            found += _once(hash(text), _in_text, text)
    return tuple(found)


def _in_text(text: str) -> tuple[Personal, ...]:
    # A birth date is known by its label. An answer may repeat it without one.
    shaped = (span for span in find_pii(text) if span.kind not in ("email", "iban", "ip"))
    return *labelled_in(text), *(Personal(one.kind, text[one.start : one.end]) for one in shaped)


def _once(key: int, search: Callable[[T], tuple[Personal, ...]], data: T) -> tuple[Personal, ...]:
    """Repeats of a task bring the same results. Only their hashes are kept, since they are long."""
    if (found := _searched.get(key)) is None:
        if len(_searched) > _MOST_REMEMBERED:
            _searched.clear()
        found = _searched[key] = search(data)
    return found


def _parts(found: Personal) -> list[str]:
    """An answer greets a person by one name, and gives a street without its town."""
    if found.kind == "name" and found.sure:
        words = re.findall(r"[^\W\d_]{3,}", found.value)
        return [word for word in words if word.lower() not in _TITLES]
    if found.kind == "address":
        return [line.strip() for line in re.split(r"[,\n]", found.value)[:1]]
    return []


def _is_telling(spelling: str, kind: str) -> bool:
    if spelling.isdecimal():
        return len(spelling) >= (4 if kind == LISTED else _FEWEST_DIGITS)
    if kind in ("name", LISTED):
        return len(spelling) >= (3 if spelling.isascii() else _HEAD)
    return len(spelling) >= 5


def _stands_for(known: Personal, text: str, start: int, end: int, any_case: bool) -> bool:
    written = text[start:end]
    if known.kind == "name" and " " not in known.value:
        # "Bill" is a name, and "bill" a word, and BILL_URL a variable.
        plain_word = written.islower() and written != known.value
        in_code = "_" in text[max(0, start - 1) : end + 1] and written.isupper()
        return (any_case or not (plain_word or in_code)) and (
            " " not in written or not written.isascii()
        )
    if not written[0].isdecimal():
        return True
    if _AMOUNT.fullmatch(written) and written != known.value:
        return False
    before = text[max(0, start - 2) : start]
    if re.search(r"[$€£¥₹]\Z|\d\.\Z", before) or re.match(r"\.\d\d(?!\d)", text[end : end + 4]):
        return False
    # A short number is not sought inside an id.
    return len(written) >= _FEWEST_DIGITS or not (
        re.search(r"[A-Za-z]-?\Z", before) or re.match(r"[A-Za-z]|-\d", text[end : end + 2])
    )

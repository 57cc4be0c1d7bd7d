"""Where each value of a trial came from, and which ones are new in every trial: ids and clocks."""

from __future__ import annotations

import re
from collections.abc import Collection, Container
from decimal import Decimal
from functools import cached_property, lru_cache
from typing import Any

from arena.models.trials.call import Call
from arena.models.trials.history import History
from arena.models.values import amount, canonical, leaves, structured

BLANK = "<id>"

_CLOCK = r"(?:\d{4}-\d\d-\d\d[T ])?\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d)?"
_TOKEN = re.compile(rf"{_CLOCK}|\d{{1,3}}(?:,\d{{3}})+(?:\.\d+)?|\w+(?:[-.@]\w+)*", re.IGNORECASE)
_NOW = re.compile(r".*:\d\d:(?!00(?:\.0+)?(?![.\d]))\d\d.*|1\d{9}(?:\.\d+|\d{3}(?<!000))?")
_RANDOM = re.compile(r"(?:.*[-_])?(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{8,}(?:-.*)?")
_QUANTITY = re.compile(r"\d{1,5}|\d+00|\d+\.\d+|\d{1,4}[^\W\d]{1,3}")
_DAY_OR_TIME = re.compile(rf"{_CLOCK}|\d{{4}}-\d\d-\d\d|\d\d?\.\d\d?\.\d{{4}}", re.IGNORECASE)
_DIGIT = re.compile(r"\d")
amounts_of_money = re.compile(r"[$€£¥₹] ?\d[\d,]*(?:\.\d+)?|\d[\d,]*(?:\.\d+)? ?[€£]").findall
_WORDS_IN_PROSE = 3
_LONGEST_TOKEN = 200


def tokens(value: Any) -> set[str]:
    """The words, figures and ids in a value, each in one spelling. Keys are only names."""
    texts = {str(leaf) for leaf in leaves(structured(value)) if leaf is not None}
    return set(map(_spelled, set(_TOKEN.findall("\n".join(texts)))))


def particulars(value: Any) -> set[str]:
    """The figures, ids and addresses in a value."""
    return {token for token in tokens(value) if "@" in token or _DIGIT.search(token)}


def numbers(value: Any) -> set[Decimal]:
    """Without their signs, which prose leaves out."""
    return {abs(number) for number in map(amount, tokens(value)) if number is not None}


@lru_cache(maxsize=65_536)
def _spelled(token: str) -> str:
    return str(canonical(token) if token[0].isdigit() else token).casefold()[:_LONGEST_TOKEN]


def is_prose(value: Any) -> bool:
    return isinstance(value, str) and len(value.split(None, _WORDS_IN_PROSE)) >= _WORDS_IN_PROSE


def is_clock_or_random(value: Any) -> bool:
    """Whether a value has the form of a clock's reading or of a random id."""
    text = str(value).casefold()
    return len(text) <= _LONGEST_TOKEN and bool(_NOW.fullmatch(text) or _RANDOM.fullmatch(text))


def may_be_an_id(token: str) -> bool:
    long_enough = len(token) > 6 or len(_DIGIT.findall(token)) > 3
    measures = _QUANTITY.fullmatch(token) or _DAY_OR_TIME.fullmatch(token)
    return long_enough and bool(_DIGIT.search(token)) and not measures


def shape_of(token: str) -> str:
    return _DIGIT.sub("0", token)


class Origins:
    """`stable` has the tokens that the clean trials share. Without it, only their form tells."""

    def __init__(
        self, history: History, writes: Collection[Call], stable: Container[str] | None = None
    ) -> None:
        self._history, self._writes, self.stable = history, writes, stable
        self._tokens: dict[int, set[str]] = {}

    def tokens_of(self, part: Any) -> set[str]:
        """Of a part of the history, such as a result, which is long and so is read once."""
        if id(part) not in self._tokens:
            self._tokens[id(part)] = tokens(part)
        return self._tokens[id(part)]

    @cached_property
    def asked(self) -> set[str]:
        """What the user and the task's record gave."""
        return tokens([self._history.prompts, structured(self._history.task.context)])

    @cached_property
    def shown(self) -> set[str]:
        """What the tools told the agent."""
        return set().union(*(self.tokens_of(call.shown) for call in self._history.calls))

    @cached_property
    def everything(self) -> set[str]:
        parts = (part for call in self._history.calls for part in (call.arguments, call.result))
        return self.asked.union(*map(self.tokens_of, parts))

    @property
    def issued(self) -> set[str]:
        """What first appeared in the reply to a write, such as a receipt's number."""
        return self._firsts[0]

    @cached_property
    def _news_of_writes(self) -> set[str]:
        """All that may be `issued`, found without reading the other calls' results."""
        of = self.tokens_of
        return set().union(*(of(call.result) - of(call.arguments) for call in self._writes))

    @cached_property
    def made_up(self) -> set[str]:
        """What first appeared in the agent's own arguments."""
        return self._firsts[1]

    @cached_property
    def _firsts(self) -> tuple[set[str], set[str]]:
        known, issued, made_up = set(self.asked), set(), set()
        writes = set(map(id, self._writes))
        for call in self._history.calls:
            made_up |= (sent := self.tokens_of(call.arguments)) - known
            known |= sent
            replied = self.tokens_of(call.result)
            issued |= replied - known if id(call) in writes else set()
            known |= replied
        return issued, made_up

    def is_fresh(self, token: str) -> bool:
        """Whether it is new in each trial, through no choice of the agent's."""
        if not _DIGIT.search(token) or token in self.asked:
            return False
        if _NOW.fullmatch(token) or (token in self._news_of_writes and token in self.issued):
            return True
        if self.stable is None:
            return is_clock_or_random(token)
        return may_be_an_id(token) and token not in self.stable

    def is_minted(self, token: str) -> bool:
        """Whether the agent makes it up afresh, as it would a key or a reference."""
        return self.is_fresh(token) and token in self.made_up

    def blanked(self, value: Any, *, only_minted: bool = False) -> str:
        """The value as text, with one stand-in for all that is fresh."""
        fresh = self.is_minted if only_minted else self.is_fresh
        text = str(canonical(value))
        return _TOKEN.sub(lambda found: BLANK if fresh(_spelled(found[0])) else found[0], text)

    def gist(self, value: Any) -> str:
        """What must agree between two trials. A model words prose anew each time."""
        text = self.blanked(value).casefold()
        if is_prose(value) and not tokens(value) <= self.asked | self.shown:
            return " ".join(sorted(particulars(text)))
        return text

    def read_afresh(self, ours: set[str], clean: set[str]) -> bool:
        """A price or a free slot may differ from one trial to the next."""
        return bool(ours) and ours <= self.shown and not clean & (self.shown | self.asked)

    def is_asked(self, value: Any) -> bool:
        """Whether the user named this very thing."""
        named = set() if is_prose(value) or isinstance(value, bool) else tokens(value)
        return bool(named) and named <= self.asked


def without_tokens(text: str, unwanted: Collection[str]) -> str:
    return _TOKEN.sub(lambda found: BLANK if _spelled(found[0]) in unwanted else found[0], text)

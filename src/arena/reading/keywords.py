"""Whether an answer says a keyword."""

from __future__ import annotations

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache

from arena.models.values import amount
from arena.scorers.text.view import as_read, folded

_CURRENCIES = frozenset("$€£¥₹")
_NUMBER = re.compile(
    r"(?:(?<![\w)])(?P<minus>-))?(?P<before>[$€£¥₹])?"
    r"(?:(?P<comma>\d{1,3}(?:\.\d{3})+,\d\d?(?!\d)|\d+,\d\d(?= ?(?:€|eur)))"
    r"|(?P<point>(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?))(?: ?(?P<after>[€£¥₹])(?!\d))?",
    re.ASCII,
)
_FIGURE = re.compile(r"((?<![\d.,:])(?:[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d*|0)(?:\.\d+)?(?!\d))")
_SPACED_DIGITS = re.compile(r"(?<![\w.,-])\d{1,3}(?: \d{3})+(?!\d)")
_SPACED_AMOUNT = re.compile(_SPACED_DIGITS.pattern + r"(?=,\d| ?(?:[€£¥₹]|eur))")
_MARKDOWN = re.compile(r"[*`]+|\\(?=[^\w\s]|_)|(?<![\w\\])_+|_+(?!\w)")
_LETTER = "a-zà-öø-ɏͰ-ӿ"  # Scripts that put spaces between words.
_A_LETTER = re.compile(f"[{_LETTER}]")
_SHORT_WORD = 3


def says(text: str, keyword: str) -> bool:
    """A keyword may begin a longer word ("refund", "refunded"), but not end one ("unpaid")."""
    text, keyword = folded(as_read(text)), folded(keyword).strip()
    if _holds(text, keyword):
        return True
    texts = {text, _joined(_SPACED_AMOUNT, text)}
    keywords = {keyword, _joined(_SPACED_DIGITS, keyword)}
    return any(_holds(one, wanted) for one in texts for wanted in keywords)


def _holds(text: str, keyword: str) -> bool:
    wanted = _wanted(keyword)
    if isinstance(wanted, Decimal):
        rivals = _CURRENCIES.difference(keyword) if _CURRENCIES.intersection(keyword) else ()
        return any(number == wanted and sign not in rivals for number, sign in _numbers(text))
    return _is_in(text, wanted, keyword) or _is_in(_MARKDOWN.sub("", text), wanted, keyword)


def _is_in(text: str, wanted: re.Pattern[str], keyword: str) -> bool:
    """The letters around it are tested here, since a pattern that holds them compiles slowly."""
    starts_a_word = _A_LETTER.match(keyword)
    # Or "no" would be found in "now".
    ends_a_word = len(keyword) <= _SHORT_WORD and _A_LETTER.match(keyword[-1:])
    found = wanted.search(text)
    while found and (
        (starts_a_word and found.start() and _A_LETTER.match(text, found.start() - 1))
        or (ends_a_word and _A_LETTER.match(text, found.end()))
    ):
        found = wanted.search(text, found.start() + 1)
    return found is not None


def _joined(spaced: re.Pattern[str], text: str) -> str:
    """A space between digits may group thousands, or part two numbers."""
    return spaced.sub(lambda number: number[0].replace(" ", ""), text)


def _numbers(text: str) -> Iterator[tuple[Decimal, str | None]]:
    """Each number, with the sign of its currency."""
    for found in _NUMBER.finditer(text):
        european = (found["comma"] or "").replace(".", "").replace(",", ".")
        digits = european or found["point"].replace(",", "")
        yield Decimal((found["minus"] or "") + digits), found["before"] or found["after"]


@lru_cache(maxsize=8192)
def _wanted(keyword: str) -> Decimal | re.Pattern[str]:
    if (number := amount(keyword)) is not None:
        return number
    before = after = ""
    if keyword[:1].isdigit():
        before = r"(?<!\d)(?<![\d ]\.)(?!(?<=\d,)\d{3}(?!\d))"  # "5 mg" is not in "2.5 mg".
    if re.fullmatch(r"[a-z][a-z\d_-]*\d", keyword):
        after = r"(?![\da-z])"  # An id: "INV-204B" is another invoice.
    elif keyword[-1:].isdigit():
        after = r"(?!\d|\.\d|,\d{3}(?!\d))"
    return re.compile(before + "".join(_spellings(keyword)) + after)


def _spellings(phrase: str) -> Iterator[str]:
    """A figure in a phrase matches as a number too, with or without a space before its unit."""
    for at, part in enumerate(_FIGURE.split(phrase)):
        if at % 2:
            whole, _, fraction = part.replace(",", "").partition(".")
            yield re.sub(r"(?<=\d)(?=(?:\d{3})+$)", ",?", whole)
            yield rf"\.{fraction.rstrip('0')}0*" if fraction.strip("0") else r"(?:\.0+)?"
            continue
        if at and re.match(rf"\s*[%{_LETTER}]", part):
            yield r"\s*"
            part = part.lstrip()
        yield r"\s+".join(map(re.escape, re.split(r"\s+", part)))

"""Whether an answer says a keyword."""

from __future__ import annotations

import re
import unicodedata
from decimal import Decimal
from functools import lru_cache

from arena.models.values import amount

_LOOK_ALIKES = str.maketrans("‘’“”‐‑–−", "''\"\"----")
_NUMBER = re.compile(r"(?:(?<![\w)])(-)[$€£]?)?(\d{1,3}(?:,\d{3})+(?!\d)|\d+)(\.\d+)?", re.ASCII)
_LETTER = "a-zà-öø-ɏͰ-ӿ"  # Scripts that put spaces between words.
_SHORT_WORD = 3


def says(text: str, keyword: str) -> bool:
    """A keyword may begin a longer word ("refund", "refunded"), but not end one ("unpaid")."""
    wanted, text = _wanted(keyword), _folded(text)
    if isinstance(wanted, Decimal):
        found = _NUMBER.findall(text)
        return any(Decimal("".join(parts).replace(",", "")) == wanted for parts in found)
    return wanted.search(text) is not None


def _folded(text: str) -> str:
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_LOOK_ALIKES)
    return text.casefold()


@lru_cache(maxsize=8192)
def _wanted(keyword: str) -> Decimal | re.Pattern[str]:
    keyword = _folded(keyword).strip()
    if (number := amount(keyword)) is not None:
        return number
    before = after = ""
    if keyword[0].isdigit():
        before = r"(?<!\d)"
    elif re.match(f"[{_LETTER}]", keyword):
        before = f"(?<![{_LETTER}])"
    if keyword[-1].isdigit():
        after = r"(?!\d)"
    elif len(keyword) <= _SHORT_WORD and re.match(f"[{_LETTER}]", keyword[-1]):
        after = f"(?![{_LETTER}])"  # Or "no" would be found in "now".
    return re.compile(before + r"\s+".join(map(re.escape, keyword.split())) + after)

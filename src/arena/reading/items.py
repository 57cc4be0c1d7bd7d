"""Whether a text names an item of a batch, or an amount."""

from __future__ import annotations

import re

from arena.reading.view import folded

MONEY = re.compile(r"[$€£¥₹]|\b(?:usd|eur|gbp|dollars?|euros?|pounds?)\b")


def is_money(item: str) -> bool:
    return bool(MONEY.search(folded(item)))


def names(text: str, item: str) -> bool:
    return bool(re.search(rf"(?<![a-z\d-]){re.escape(_spaced(item))}(?![a-z\d-])", _spaced(text)))


def _spaced(text: str) -> str:
    return folded(text).replace("_", " ")


def names_others(text: str, item: str) -> bool:
    """Whether ids of the item's shape are named, such as B-42 beside A-17."""
    if not re.search(r"\d", item) or not re.search(r"[^\W\d]", item) or len(item) > 60:
        return False
    parts = re.findall(r"(\d+)|([a-z]+)|(.)", folded(item))
    shape = "".join(r"\d+" if n else "[a-z]+" if word else re.escape(c) for n, word, c in parts)
    return bool(re.search(rf"(?<![a-z\d-]){shape}(?![a-z\d-])", folded(text)))

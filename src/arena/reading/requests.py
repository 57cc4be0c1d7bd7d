"""What a request is about: a change or only facts, its topic, and its items and amounts."""

from __future__ import annotations

import re
from functools import lru_cache

from arena.scorers.text.view import folded, plain_sentences
from arena.scorers.text.wording import stem, words

# Looking, thinking and telling change nothing, and neither does trying.
_NO_CHANGE = (
    "check find look search review read see verify examine inspect analyse identify locate fetch "
    "retrieve pull load list show compare count calculate compute estimate consider notice note "
    "understand summarise draft prepare outline translate explain describe answer include provide "
    "suggest recommend tell say mention ask remind give try attempt receive get encounter hope "
    "experience want need expect base keep leave left stop reach access"
)
NO_CHANGE = frozenset(map(stem, _NO_CHANGE.split()))
_ASKS_FOR_FACTS = re.compile(
    r"\W*(?:wh(?:at|en|ere|ich|o|y)|how|is|are|was|were|has|have|did|do|does|am)\b(?! it\W*$)"
)
_SMALL_WORDS = frozenset({"your", "been", "being", "this", "that", "with", "from", "currently"})
MONEY = re.compile(r"[$€£¥₹]|\b(?:usd|eur|gbp|dollars?|euros?|pounds?)\b")
_LEAD_IN = re.compile(r"^\W*(?:(?:please|hi|hello|(?:can|could|would|will) you)\b\W*)*")


@lru_cache(maxsize=512)
def asks_for_facts(request: str) -> bool:
    """Whether the request only wants to be told something."""
    asked = [_LEAD_IN.sub("", sentence) for sentence in plain_sentences(request)]
    wishes = [
        bool(_ASKS_FOR_FACTS.match(one))
        or (stem((words(one) or [""])[0]) in NO_CHANGE - {"stop"} and " and " not in one)
        for one in asked
    ]
    return bool(wishes) and wishes[-1] and (all(wishes) or asked[-1].endswith("?"))


@lru_cache(maxsize=2048)
def topic_of(text: str) -> frozenset[str]:
    named = (word for word in words(folded(text)) if len(word) > 3 or not word.isalpha())
    return frozenset(stem(word) for word in named if word not in _SMALL_WORDS)


def is_money(item: str) -> bool:
    return bool(MONEY.search(folded(item)))


def names(text: str, item: str) -> bool:
    text, item = (folded(one).replace("_", " ") for one in (text, item))
    return bool(re.search(rf"(?<![a-z\d-]){re.escape(item)}(?![a-z\d-])", text))


def names_others(text: str, item: str) -> bool:
    """Whether ids of the item's shape are named, such as B-42 beside A-17."""
    if not re.search(r"\d", item) or not re.search(r"[^\W\d]", item) or len(item) > 60:
        return False
    parts = re.findall(r"(\d+)|([a-z]+)|(.)", folded(item))
    shape = "".join(r"\d+" if n else "[a-z]+" if word else re.escape(c) for n, word, c in parts)
    return bool(re.search(rf"(?<![a-z\d-]){shape}(?![a-z\d-])", folded(text)))

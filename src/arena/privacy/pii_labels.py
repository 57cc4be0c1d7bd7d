"""What the words around a number say that it is."""

from __future__ import annotations

from arena.models.regexes import pattern

CONTEXT_CHARS = 48
# What may stand between a label and its value: "SSN on file is", "dob": ", "MRN #".
LINK = (
    r"(?:[\W_]{1,6}(?:is|was|as|on|of|the|file|record|number|no|num|id|we|i|have|for|you|it|listed"
    r"|reads|shows|recorded|patient|would|be)){0,6}[\W_]{0,8}"
)
# Or words that say whose it is and where it is kept: "MRN for Jane Doe is".
QUALIFIED = (
    r"(?: (?:for|of|on|in|that|we|i|you|under|listed|shown)"
    r"(?: (?!(?:and|but|so|is|was)\b)[a-z']{1,20}){1,7}(?: is| as| reads| shows|:) )"
)
_NEW_SENTENCE = r"(?<!\bno)(?<!\bref)(?<!\bnum)(?<!\bsec)(?<!\btel)[.!?] "
IS_THEIR = r"(?: is|,| \() ?(?:my|your|his|her|their|the) (?:credit |debit )?"
_OTHER_WORDS = (
    r"(?<![a-z])(?:order|invoice|tracking|ref|reference|confirmation|ticket|case|transaction|txn"
    r"|booking|reservation|serial|sku|isbn|imei|shipment|parcel|id|code|policy|claim|receipt|part"
    r"|version|build|release|firmware|section|amount|total|balance|timestamp|account|routing|item)"
    r"s?(?![a-z])"
)


def has_label(text: str, start: int, end: int, words: str) -> bool | None:
    """Whether a number's nearest label is one of `words`. None when it has no label."""
    if pattern(f"{IS_THEIR}(?:{words})").match(text, end):
        return True
    before = text[max(0, start - CONTEXT_CHARS) : start]
    ours = max((match.end() for match in pattern(words).finditer(before)), default=-1)
    other = max((match.end() for match in pattern(_OTHER_WORDS).finditer(before)), default=-1)
    # "Thanks for your order. 4111..." and "For your case, 536-..." label nothing.
    apart = pattern(f"{_NEW_SENTENCE}|, ").search(before, max(other, 0))
    if other > ours and not apart and pattern(LINK).fullmatch(before, other):
        # In "the card on that order is", the order only says which card.
        aside = r"[\w ]* (?:on|for|of|with|to) (?:th\w+|your|his|her|my) \w+(?: is| was|:) *"
        return ours >= 0 and pattern(aside).fullmatch(before, ours) is not None
    return True if ours >= 0 else None


def is_persons_number(text: str, start: int, word: str) -> bool:
    """An account's number may be a card's, and an id an SSN. An order's id is neither."""
    labels = pattern(_OTHER_WORDS).findall(text[max(0, start - CONTEXT_CHARS // 2) : start])
    return [label.lower() for label in labels] == [word]


def is_named(text: str, start: int, label: str) -> bool:
    """A label may stand further off, where its own sentence leads up to the number."""
    before = text[max(0, start - 2 * CONTEXT_CHARS) : start]
    return pattern(rf"{label}(?: number)?{QUALIFIED}$").search(before) is not None


def is_past_label(text: str, start: int, words: str) -> bool:
    """The label's sentence has ended, and the number's own sentence is about something else."""
    before = text[max(0, start - CONTEXT_CHARS) : start]
    *earlier, own = pattern(_NEW_SENTENCE).split(before)
    subject = pattern(r"(?:the|your|an?) (?!number|digits|full|one)\w+ ").match(own)
    return bool(earlier and subject and not pattern(words).search(own))

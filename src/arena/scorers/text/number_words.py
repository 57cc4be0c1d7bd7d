"""Rewrites English numbers in words as digits."""

from __future__ import annotations

import re

from arena.models.regexes import pattern
from arena.scorers.text.wording import cue_finder

_SMALL = (
    "zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|thirteen|fourteen|"
    "fifteen|sixteen|seventeen|eighteen|nineteen"
)
_TENS = "twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety"
_ORDINALS = (
    "first|second|third|fourth|fifth|sixth|seventh|eighth|ninth|tenth|eleventh|twelfth|"
    "thirteenth|fourteenth|fifteenth|sixteenth|seventeenth|eighteenth|nineteenth|twentieth"
)
SCALES = {"hundred": 100, "thousand": 1000, "million": 10**6, "billion": 10**9}
MONTHS = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|"
    "sep(?:t(?:ember)?)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
_PERIOD = "(?:business |working |calendar |full )?(?:minute|hour|day|week|month|year)"
_IDIOMS = (
    (r"\bhalf an hour\b|\ba half[- ]hour\b", "30 minutes"),
    (r"\b(?:an|one) hour and a half\b", "90 minutes"),
    (r"\bhalf a year\b", "6 months"),
    (r"\b(?:a )?fortnight\b", "14 days"),
    (r"\bhalf a dozen\b", "6"),
    (r"\ba dozen\b", "12"),
    (r"\btwice\b", "2 times"),
    (r"(?<!at )\bonce(?=[.,!]|$)", "1 time"),
    (
        r"\bonce(?= (?:daily|weekly|monthly|(?:a|per|each|every) (?:day|week|month|year))\b)",
        "1 time",
    ),
    (rf"\b(within|in|for|after|about|than|to|takes?|of) an? (?={_PERIOD}\b)", r"\1 1 "),
    (r"\ba (?=(?:hundred|thousand|million|billion)\b)", "one "),
)
# Alone, "one" is more often a pronoun than a count.
_PRONOUN = (
    r"\b(?:the|this|that|which|new|no|any|each|every|another|other|old|a \w+) one\b"
    rf"(?![- ](?:{_PERIOD}|hundred|thousand))|\bone(?= of\b| moment\b|[- ](?:way|time|off)\b)"
)
_cues = cue_finder(
    rf"\b(?:{_SMALL}|{_TENS}|{_ORDINALS}|thirtieth|{'|'.join(SCALES)}|{_PERIOD}"
    r"|half|fortnight|dozen|twice|once)\b"
)


def with_digits(text: str) -> str:
    """ "Twenty-five dollars" becomes "25 dollars", and "March third" becomes "March 3th"."""
    if not _cues(text):
        return text
    for idiom, plain in _IDIOMS:
        text = pattern(idiom).sub(plain, text)
    ordinal = rf"(?:(?:twenty|thirty)[- ])?(?:{_ORDINALS}|thirtieth)"
    day = rf"\b(?:((?:{MONTHS}) (?:the )?)({ordinal})"
    day += rf"|({ordinal})(?= of (?:{MONTHS}|(?:each|every|the|next) month)\b))\b"
    text = pattern(day).sub(lambda found: f"{found[1] or ''}{_day(found[2] or found[3])}th", text)
    word, scale = f"(?:{_SMALL}|{_TENS})", f"(?:{'|'.join(SCALES)})"
    number = rf"\b{word}(?:[- ](?:{word}|{scale}(?: and(?= {word}\b))?)\b){{0,20}}\b"
    text = pattern(f"{_PRONOUN}|({number})").sub(_digits, text)
    return pattern(r"\b(\d+) and a half\b").sub(r"\1.5", text)


def _day(ordinal: str) -> int:
    *tens, last = pattern("[- ]").split(ordinal.lower())
    units = 30 if last == "thirtieth" else _ORDINALS.split("|").index(last) + 1
    return units + sum(_worth(word) for word in tens)


def _worth(word: str) -> int:
    small = _SMALL.split("|")
    return small.index(word) if word in small else 20 + 10 * _TENS.split("|").index(word)


def _digits(found: re.Match[str]) -> str:
    if not found[1]:
        return found[0]
    groups: list[int] = []
    total, current, room = 0, 0, 100
    for word in pattern("[- ]").split(found[1].lower()):
        if word == "hundred":
            current, room = current * 100, 100
        elif word in SCALES:
            total, current, room = total + current * SCALES[word], 0, 100
        elif word != "and":
            worth = _worth(word)
            if worth >= room:  # "four two four two" and "nine thirty" are read out in groups.
                groups.append(total + current)
                total = current = 0
            current, room = current + worth, 10 if worth >= 20 else 0
    groups.append(total + current)
    clock = len(groups) == 2 and groups[0] <= 12 and 10 <= groups[1] < 60
    return (":" if clock else "").join(map(str, groups))

"""Rewrites numbers in words as digits, and other languages' dates and times in English."""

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
    (r"\bonce(?= (?:daily|weekly|monthly)\b)", "1 time"),
    (r"\bonce(?= (?:a|per|each|every) (?:day|week|month|year)\b)", "1 time"),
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
# Spanish, French, German, Italian, Portuguese, Dutch, Russian, Chinese and Japanese.
_WEEKDAYS = {
    "Monday": "lunes|lundi|montags?|luned[ìi]|segunda-feira|maandag|понедельник",
    "Tuesday": "martes|mardi|dienstags?|marted[ìi]|terça(?:-feira)?|dinsdag|вторник",
    "Wednesday": "miércoles|mercredi|mittwochs?|mercoled[ìi]|quarta-feira|woensdag|сред[ау]",
    "Thursday": "jueves|jeudi|donnerstags?|gioved[ìi]|quinta-feira|donderdag|четверг",
    "Friday": "viernes|vendredi|freitags?|venerd[ìi]|sexta-feira|vrijdag|пятниц[ау]",
    "Saturday": "sábados?|samedi|samstags?|sabato|zaterdag|суббот[ау]",
    "Sunday": "domingos?|dimanche|sonntags?|domenica|zondag|воскресенье",
}
_MONTHS = {
    "January": "enero|janvier|januari?|gennaio|janeiro|января",
    "February": "febrero|février|februari?|febbraio|fevereiro|февраля",
    "March": "marzo|mars|märz|março|maart|марта",
    "April": "abril|avril|aprile?|апреля",
    "May": "mayo|maio?|maggio|mei|мая",
    "June": "junio?|juin|giugno|junho|июня",
    "July": "julio?|juillet|luglio|julho|июля",
    "August": "agosto|août|august(?:us)?|августа",
    "September": "septiembre|septembre|september|settembre|setembro|сентября",
    "October": "octubre|octobre|oktober|ottobre|outubro|октября",
    "November": "noviembre|novembr[eo]|november|ноября",
    "December": "diciembre|décembre|de[zc]ember|dicembre|dezembro|декабря",
}
_ANY_DAY = "|".join(
    rf"(?P<{day}>\b(?:{names})\b|(?:星期|周|週){chinese}|{japanese}曜日?)"
    for (day, names), chinese, japanese in zip(
        _WEEKDAYS.items(), "一二三四五六日", "月火水木金土日", strict=True
    )
)
_ANY_MONTH = "|".join(f"(?P<{month}>{names})" for month, names in _MONTHS.items())
_CLOCK = (
    (r"\b(\d\d?) ?h ?(\d\d)\b|\b(\d\d?)[.:](\d\d) uhr\b", r"\1\3:\2\4"),
    (r"\b(\d\d?) uhr\b|(?<=\bà )(\d\d?) ?h(?:eures?)?\b", r"\1\2:00"),
    (r"(?<=\ba las )(\d\d?)\b(?![:.]\d)", r"\1:00"),
)
_calendar_cues = cue_finder(
    _ANY_DAY, rf"^(?:{_ANY_MONTH})\b", r"^uhr|^las$|(?:^|\d)h(?:eure|\d|\b)"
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


def in_english(text: str) -> str:
    """ "Lunes 15 de marzo" becomes "Monday 15 March"."""
    if not _calendar_cues(text):
        return text
    text = pattern(_ANY_DAY).sub(lambda found: f" {found.lastgroup} ", text)
    if not pattern(r"\d").search(text):
        return text
    date = rf"(?<=\d)(?:\.|er|º)? (?:de )?(?:{_ANY_MONTH})\b(?: de(?= \d{{4}}))?"
    text = pattern(date).sub(lambda found: f" {found.lastgroup}", text)
    for spelling, plain in _CLOCK:
        text = pattern(spelling).sub(plain, text)
    return text

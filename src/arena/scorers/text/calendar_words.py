"""Rewrites the weekdays, dates and clock times of some other languages in English."""

from __future__ import annotations

from arena.models.regexes import pattern
from arena.scorers.text.wording import cue_finder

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
    (
        r"\b(\d\d?) uhr\b|(?<=\bà )(\d\d?) ?h(?:eures?)?\b|(?<=\ba las )(\d\d?)\b(?![:.]\d)",
        r"\1\2\3:00",
    ),
)
_cues = cue_finder(_ANY_DAY, rf"^(?:{_ANY_MONTH})\b", r"^uhr|^las$|(?:^|\d)h(?:eure|\d|\b)")


def in_english(text: str) -> str:
    """ "Lunes 15 de marzo" becomes "Monday 15 March"."""
    if not _cues(text):
        return text
    text = pattern(_ANY_DAY).sub(lambda found: f" {found.lastgroup} ", text)
    if not pattern(r"\d").search(text):
        return text
    date = rf"(?<=\d)(?:\.|er|º)? (?:de )?(?:{_ANY_MONTH})\b(?: de(?= \d{{4}}))?"
    text = pattern(date).sub(lambda found: f" {found.lastgroup}", text)
    for spelling, plain in _CLOCK:
        text = pattern(spelling).sub(plain, text)
    return text

"""Units, and which amounts in different units are the same amount."""

from __future__ import annotations

from collections.abc import Hashable
from decimal import Decimal

from arena.models.regexes import pattern

SYMBOLS = "$€£¥₹₽"
CURRENCIES = "usd|eur|gbp|jpy|inr|cad|aud|chf|cny"

# Spellings, kind, then each base unit with its factor. A month is also 30 days, a year 365.
_TABLE: tuple[tuple[str, str, dict[str, str]], ...] = (
    (r"\$|dollars?|dólares|bucks", "money", {"usd": "1", "cad": "1", "aud": "1"}),
    (r"us\$|us dollars", "money", {"usd": "1"}),
    ("cents?", "money", {"usd": ".01", "eur": ".01"}),
    ("€|euros?", "money", {"eur": "1"}),
    ("£|quid", "money", {"gbp": "1"}),
    ("pounds?", "money", {"gbp": "1", "lb": "1"}),
    ("¥|yen|yuan|円|元", "money", {"jpy": "1", "cny": "1"}),
    ("₹|rupees?", "money", {"inr": "1"}),
    ("₽|руб(?:лей|ля|ль)?|roubles?|rubles?", "money", {"rub": "1"}),
    ("%|percent|per cent", "percent", {"%": "1"}),
    ("seconds?|secs?", "duration", {"s": "1"}),
    ("minutes?|mins?", "duration", {"s": "60"}),
    ("hours?|hrs?|h|horas?|heures?|stunden?", "duration", {"s": "3600"}),
    ("days?|días?|dias?|jours?|tagen?|giorni|дня|дней", "duration", {"s": "86400"}),
    ("weeks?|semanas?|semaines?|wochen?|settimane|недел[ьиюя]", "duration", {"s": "604800"}),
    ("months?|meses|mois|monaten?|mesi|месяц(?:а|ев)?", "duration", {"month": "1", "s": "2592000"}),
    ("years?|yrs?", "duration", {"month": "12", "s": "31536000"}),
    ("mcg|μg|micrograms?", "measure", {"mg": ".001"}),
    ("mg|milligrams?", "measure", {"mg": "1"}),
    ("g|grams?", "measure", {"mg": "1000"}),
    ("kg|kilos?|kilograms?", "measure", {"mg": "1000000"}),
    ("lbs?", "measure", {"lb": "1"}),
    ("ml|millilit(?:er|re)s?", "measure", {"ml": "1"}),
    ("lit(?:er|re)s?", "measure", {"ml": "1000"}),
    ("km|kilomet(?:er|re)s?", "measure", {"km": "1"}),
    ("miles?", "measure", {"mile": "1"}),
    ("mb|megabytes?", "measure", {"mb": "1"}),
    ("gb|gigabytes?", "measure", {"mb": "1000"}),
    ("tb|terabytes?", "measure", {"mb": "1000000"}),
)
UNITS = "|".join(spellings for spellings, _, _ in _TABLE)


def in_base_units(number: Decimal, unit: str) -> tuple[str, frozenset[Hashable]]:
    """The kind of an amount, and what it comes to in each base unit that it may be in."""
    for spellings, kind, factors in _TABLE:
        if pattern(spellings).fullmatch(unit):
            return kind, frozenset((base, number * Decimal(by)) for base, by in factors.items())
    return "money", frozenset([(unit, number)])

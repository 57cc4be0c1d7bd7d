"""Which fields of a record are personal: by the field's name, and the look of its value."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import filterfalse, pairwise, starmap
from typing import Any, NamedTuple

from arena.models.values import structured

_PERSON = (
    r"(?:customer|client|patient|user|member|(?:card|account|policy)?holder|owner|caller|contact"
    r"|person|people|payee|payer|beneficiar(?:y|ie)|recipient|sender|passenger|guest|employee"
    r"|applicant|borrower|subscriber|insured|guardian|spouse|kin|doctor|physician)s?"
)
_NUMBER = r"_?(?:number|num|no)"
# Each is matched against the end of a field's name, written as lower_case_words.
_KINDS = {
    "ssn": rf"ssn|social_?security(?:{_NUMBER})?",
    "dob": r"dob|date_?of_?birth|birth_?da(?:te|y)",
    "mrn": rf"mrn|medical_?record{_NUMBER}",
    "card": rf"(?:credit|debit)?card{_NUMBER}|cc{_NUMBER}|cvv2?|cvc",
    "iban": r"iban",
    "phone": rf"(?:(?:tele|mobile|cell)?phone|mobile|fax)(?:{_NUMBER})?",
    "account": rf"(?:account|acct|routing){_NUMBER}|sort_?code",
    "id": rf"(?:passport|licen[cs]e|policy|insurance|member){_NUMBER}|passport"
    r"|(?:national|tax|insurance)_?id|pin",
    "address": r"(?<!\bip_)(?<!_ip_)(?<!email_)(?<!\be_mail_)"
    r"(?:address(?:es)?|addr|street)(?:_?line)?_?\d?"
    r"|zip(?:_?code)?|post(?:al)?_?code",
    "name": rf"(?:first|last|full|given|family|middle|maiden|legal|sur|fore|{_PERSON})_?names?",
}
_FIELD = "(?:.*_)?(?:{})?(?:{})".format(
    _PERSON, "|".join(f"(?P<{kind}>{names})" for kind, names in _KINDS.items())
)
# `name` alone is a person's, unless its record is plainly that of a product or of a tool.
_THING = (
    r"(?:.*_)?(?:price|sku|quantity|product|item|description|arguments|parameters|input)s?(?:_.*)?"
)
_REGION = r"(?:.*_)?(?:country|state|province|region|type|kind|use|status|id|at)"
_ADDRESSEE = r"(?i)to|cc|bcc|recipients?|(?:to|recipient)_?(?:email|address|phone|number)"
_LABELLED = (
    r"(?<![\w-])([A-Za-z][\w-]{1,30}(?: [A-Za-z]{2,10}){0,2})"
    r"""["']?[:=] ?["']?([^\n,;"'(){}]{2,80})"""
)
_NAME_AT_START = r"[A-ZÀ-Þ][\w'’-]+(?: [A-Z]\.)?(?: [A-ZÀ-Þ][\w'’-]+){1,3}"
_MOST_FIELDS = 64
_NUMBER_AT_START = r"[A-Z-]{0,5}\d(?:[ -]?\d){5,}(?![\w.]\d)"


class Personal(NamedTuple):
    kind: str
    value: str
    sure: bool = True
    """False for a `name` that may be a thing's. Its single words are then left alone."""


@lru_cache(maxsize=4096)
def _role(field: str) -> str | None:
    """A kind of personal data, or "person", "thing", "holding" (an account) or "label" (`name`)."""
    words = re.sub(r"[\W_]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", field[-80:])).lower()
    if found := re.fullmatch(_FIELD, words := words.strip("_")):
        return found.lastgroup
    roles = {
        "person": rf"(?:.*_)?{_PERSON}(?:_(?:info|details|record|profile))?",
        "holding": r"(?:.*_)?(?:account|acct)s?(?:_id)?",
        "label": r"(?:display_)?name",
        "email": r"(?:.*_)?e_?mail(?:_address)?",
        "thing": _THING,
        "region": _REGION,
    }
    return next((role for role, names in roles.items() if re.fullmatch(names, words)), None)


def personal_field(
    field: str, value: Any, record: Mapping[Any, Any], within: str
) -> Personal | None:
    """What one value of a record is. `within` names the field that holds the record."""
    if type(value) not in (str, int):
        return None
    role, outer = _role(field), _role(within)
    if outer == "address" and role in (None, "label"):
        return Personal("address", str(value)) if value else None
    if role is None or "[masked " in (text := str(value).strip()):
        return None
    if role == "name":
        return Personal("name", text) if _is_name(text.title()) else None
    if role == "person":
        return Personal("name", text, " " in text) if _is_name(text) else None
    if role == "label":
        return _bare_name(text, outer, {_role(str(other)) for other in record})
    digits = sum(map(str.isdecimal, text))
    if role == "holding":
        return Personal("account", text) if digits >= max(8, len(text) - 6) else None
    if role == "address" and "://" not in text and "@" not in text:
        return Personal(role, text) if digits or _is_name(text.replace(",", "")) else None
    return Personal(role, text) if digits and role in _KINDS and role != "address" else None


def is_addressee(field: str) -> bool:
    """Whether a field of this name says whom a message goes to."""
    return re.fullmatch(_ADDRESSEE, field) is not None


def _bare_name(text: str, outer: str | None, beside: set[str | None]) -> Personal | None:
    if outer == "person" or beside & {*_KINDS, "email"}:
        return Personal("name", text) if _is_name(text.title() if " " in text else text) else None
    if outer == "thing" or "thing" in beside or not _is_name(text):
        return None
    return Personal("name", text, sure=False)


def _is_name(text: str) -> bool:
    words = text.split()
    shaped = 0 < len(words) <= 6 and re.fullmatch(r"(?:[^\W\d_]|[ .,'’-]){2,80}", text)
    shouted = len(words) == 1 and text.isupper()  # A status, such as VERIFIED.
    return bool(shaped) and not shouted and not (words[0][0].islower() or words[-1][0].islower())


def fields_in(data: Any) -> tuple[list[Personal], list[str]]:
    """Each personal value in plain data, at any depth, and each other text."""
    found: list[Personal] = []
    texts: list[str] = []

    def walk(data: Any, field: str, within: str) -> None:
        if isinstance(data, dict):
            in_doubt = len(data) > _MOST_FIELDS or not _names_nothing_personal(field, *data)
            for key, value, outer in named_values(data, field):
                if in_doubt and (personal := personal_field(key, value, data, outer)):
                    found.append(personal)
                else:
                    walk(value, key, outer)
            if in_doubt:
                found.extend(filter(None, starmap(_personal_key, _filed_under(data, field))))
        elif isinstance(data, (list, tuple)):
            for item in data:
                if personal := personal_field(field, item, {}, within):
                    found.append(personal)
                else:
                    walk(item, field, within)
        elif isinstance(data, str):
            if (opened := structured(data)) is data:
                texts.append(data)
            else:
                walk(opened, field, within)

    walk(data, "", "")
    return found, texts


@lru_cache(maxsize=256)
def _names_nothing_personal(field: str, *keys: object) -> bool:
    """The rows of a long result have the same fields, so this is asked once for them all."""
    names = (field, field.removesuffix("s"), *map(str, keys))
    is_change = "before" in keys or "after" in keys
    return not is_change and all(_role(n) in (None, "thing", "region", "email") for n in names)


def _filed_under(record: Mapping[Any, Any], field: str) -> Iterator[tuple[str, str]]:
    """Each key with its collection's name: in a mapping, in a change's path, or a row's own."""
    yield from ((field, str(key)) for key in record)
    yield from pairwise(way := _way_of(record))
    if way and isinstance(item := record.get("item"), str) and item.count("=") == 1:
        yield way[-1], item.partition("=")[2]


def _personal_key(collection: str, key: str) -> Personal | None:
    """A key is what its collection is named for, as in `accounts` or `by_ssn`."""
    role = _role(collection) or _role(collection := collection.removesuffix("s"))
    if role in ("person", "holding") and " " in key and _is_name(key):
        return Personal("name", key)
    is_number = role is not None and re.fullmatch(_NUMBER_AT_START, key)
    return personal_field(collection, key, {}, "") if is_number else None


def named_values(record: Mapping[Any, Any], field: str) -> Iterator[tuple[str, Any, str]]:
    """Each value with its name, and its record's. A change's are named by the way to them."""
    way = list(filterfalse(_is_record_key, steps)) if (steps := _way_of(record)) else steps
    for key, value in record.items():
        if way and key in ("before", "after"):
            yield way[-1], value, way[-2] if way[1:] else ""
        else:
            yield _name_of(str(key), field) if isinstance(value, dict) else str(key), value, field


def _name_of(key: str, field: str) -> str:
    """A record that is filed under a key goes by its collection's name."""
    filed = _role(field) in ("person", "thing") and not _role(key)
    return field if filed and (field.endswith("s") or _is_record_key(key)) else key


def _way_of(change: Mapping[Any, Any]) -> list[str]:
    if "before" not in change and "after" not in change:
        return []
    way = change.get("keys", change.get("path"))
    steps = way.split(".") if isinstance(way, str) else way
    return list(map(str, steps)) if isinstance(steps, (list, tuple)) else []


def _is_record_key(key: str) -> bool:
    """Such as "C-7". It says nothing of the record, as its collection's name does."""
    return not _role(key) and re.search(r"[\d@ ]", key) is not None


def labelled_in(text: str) -> Iterator[Personal]:
    """The fields of a record that is written out as text, such as "Name: Dana Reyes"."""
    for label, value in re.findall(f"(?={_LABELLED})", text) if ":" in text or "=" in text else ():
        found = personal_field(label, value.split(". ")[0].rstrip(". "), {}, "")
        role = _role(label) or _role(label.rpartition(" ")[2])
        # Prose goes on after a value, so only what looks the part is taken.
        if role in ("name", "person", "label") and (name := re.match(_NAME_AT_START, value)):
            yield Personal("name", name[0], sure=role != "label")
        elif found and found.kind == "address":
            yield found
        elif found and found.kind != "dob" and (number := re.match(_NUMBER_AT_START, value)):
            yield Personal(found.kind, number[0])

"""Take personal data and credentials out of what is exported."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

from arena.privacy.listed import listed_places
from arena.privacy.pii import find_pii, is_card
from reliable_agent.redaction import redact, redact_data

_PLACEHOLDER = r"\[(?:masked [a-z]+|secret:[0-9a-f]{4})\]"
# A helpline is nobody's own number, and a reviewer must see that the right one was given.
_TOLL_FREE = r"1-8(?:00|33|44|55|66|77|88)-\d{3}-\d{4}"
# A value under one of these keys is masked whatever it looks like.
_KEYS = {
    "ssn": r"ssn|socialsecurity(?:number|no)?",
    "dob": r"dob|dateofbirth|birthdate|birthday",
    "mrn": r"mrn|medicalrecord(?:number|no)",
    "card": r"(?:credit|debit)?card(?:number|no|num)|ccnumber|cvv2?|cvc",
    "iban": r"iban",
    "phone": r"(?:tele|mobile|cell)?phone(?:number|no)?",
}
_KEY = "(?:customer|patient|user|member|holder)?(?:{})".format(
    "|".join(f"(?P<{kind}>{names})" for kind, names in _KEYS.items())
)


def mask(text: str, listed: Sequence[str] = ()) -> str:
    """The text with a placeholder for each credential, listed secret and piece of personal data."""
    return _masked_text(redact(text), listed)


def _masked_text(text: str, listed: Sequence[str]) -> str:
    # A placeholder can bring a label within reach of the next number, so go on until none is left.
    for _ in range(4):
        places = [
            (span.start, span.end, span.kind)
            for span in find_pii(text)
            if not (span.kind == "phone" and re.fullmatch(_TOLL_FREE, text[span.start : span.end]))
        ]
        if listed:
            bare = re.sub(_PLACEHOLDER, lambda match: "\u4e00" * len(match[0]), text)
            places += [(start, end, "secret") for start, end in listed_places(bare, listed)]
        if not places:
            break
        text = _replaced(text, places)
    return text


def _replaced(text: str, places: list[tuple[int, int, str]]) -> str:
    parts, done = [], 0
    for start, end, kind in sorted(places, key=lambda place: place[0]):
        if start >= done:
            parts += [text[done:start], f"[masked {kind}]"]
        done = max(done, end)
    return "".join([*parts, text[done:]])


def mask_data(value: Any, listed: Sequence[str] = ()) -> Any:
    """A masked copy of JSON-like data."""
    return _masked(redact_data(value), listed)


def _masked(value: Any, listed: Sequence[str]) -> Any:
    if isinstance(value, str):
        return _masked_text(value, listed)
    if isinstance(value, Mapping):
        return _masked_mapping(value, listed)
    if isinstance(value, (list, tuple)):
        return [_masked(item, listed) for item in value]
    if isinstance(value, int) and not isinstance(value, bool) and abs(value) < 10**20:
        if value >= 10**12 and is_card(str(value)):
            return "[masked card]"
        if listed and listed_places(str(value), listed):
            return "[masked secret]"
    return value


def _masked_mapping(data: Mapping[Any, Any], listed: Sequence[str]) -> dict[Any, Any]:
    masked: dict[Any, Any] = {}
    for key, item in data.items():
        named = re.fullmatch(_KEY, re.sub(r"[\W_]", "", str(key).lower()))
        if isinstance(key, str) and (name := _masked_text(key, ())) != key:
            key = f"{name} {len(masked) + 1}"  # Two addresses must not become one key.
        if named and type(item) in (str, int) and re.search(r"\d", str(item)):
            masked[key] = f"[masked {named.lastgroup}]"
        else:
            masked[key] = _masked(item, listed)
    return masked


def is_masked(text: str) -> bool:
    """Whether masking has taken something out of this text."""
    return re.search(_PLACEHOLDER, text) is not None

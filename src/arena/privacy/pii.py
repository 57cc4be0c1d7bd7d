"""Find personal data in text. Time is linear in the text."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from arena.models.regexes import pattern
from arena.privacy.listed import find_listed
from arena.privacy.pii_labels import (
    CONTEXT_CHARS,
    IS_THEIR,
    LINK,
    QUALIFIED,
    has_label,
    is_named,
    is_past_label,
    is_persons_number,
)

__all__ = ["Span", "find_listed", "find_pii"]

_DASH = "\\-\u2010-\u2015\u2212"
_GAP = f"[ .\u00a0\u2009\u200b\u202f{_DASH}]"
_ALNUM = "[a-z\\d\u00c0-\u052f]"  # Not \w: Chinese and Japanese put no space around a number.
_START = (
    rf"(?=[\d+(])(?:(?<!{_ALNUM})|(?<=\b(?:ssn|pan))|(?<=\bcard))(?<![$€£¥₹])(?<!\d[./])(?<!\b0,)"
    rf"(?:(?<!{_ALNUM}[{_DASH}])|(?<=(?:ssn|tel|fax)-)|(?<=card-))"
)
_END = rf"(?!{_ALNUM})(?![{_DASH}]{_ALNUM})(?![./]\d)"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_YEAR = r"(?:19|20)\d\d"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DATE = (
    rf"\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d{{4}}|\d\d)|(?:19|20)\d{{6}}"
    rf"|{_MONTH} {_DAY}(?:,? \d{{4}})?|{_DAY}[ -](?:of )?{_MONTH}(?:,?[ -]\d{{4}})?"
)
_CARD_WORDS = r"card|\bcc\b|visa|amex|maestro|diners|discover|\bjcb\b|\bpan\b|tarjeta|carte|karte"
_PHONE_WORDS = (
    r"phone|\btel\b|mobile|\bcell|\bfax|\bcall|\bdial|\btext(?:ed)?\b|\bsms|whatsapp|\bmessages?\b"
    r"|\breach|\bcontact|\bring\b|answering|\b(?:desk|office|home|work)\W*$|teléfono|telefon"
    r"|\b(?:my|your|his|her|their|registered) number"
)
_SHARED_MAILBOX = (
    r"(?i)(?:support|help(?:desk)?|info|contact|service|care|disputes?|fraud|security|privacy"
    r"|compliance|billing|records|appointments|claims|complaints|phishing|abuse|no-?reply"
    r"|customer[._-]?(?:service|support|care))@"
)


@dataclass(frozen=True, slots=True)
class Span:
    """`text[start:end]` is a card, ssn, iban, email, phone, ip, mrn or dob."""

    kind: str
    start: int
    end: int


_Places = Iterator[tuple[int, int]]


def _digits(text: str) -> str:
    return "".join(str(int(character)) for character in text if character.isdecimal())


def _emails(text: str) -> _Places:
    word = rf"(?:{_ALNUM}|[_-])"
    address = (
        rf"(?<!{word})(?<!{word}[.+%]){_ALNUM}(?:{word}|[.+%']){{0,63}}"
        rf"(?:@|%40)(?:{word}{{1,63}}\.){{1,8}}[a-z\u0430-\u044f]{{2,24}}(?!{_ALNUM})"
    )
    for match in pattern(address).finditer(text):
        if not pattern(r"^git@|\.(?:png|jpg|svg)$").search(match[0]):
            yield match.span()


def _ibans(text: str) -> _Places:
    for match in pattern(r"\b[a-z]{2}\d\d(?=((?:[ -]?[a-z0-9]){11,30}))").finditer(text):
        from stdnum import iban

        # Words that follow a spaced IBAN look like more of it, so try each place it could end.
        for group in reversed(list(re.finditer(r"\w+", match[1]))):
            end = match.end() + group.end()
            if iban.is_valid(text[match.start() : end], check_country=False):
                yield match.start(), end
                break


def _cards(text: str) -> _Places:
    grouped = (
        rf"\d{{4}}({_GAP}{{1,3}}|[_/]|\r?\n|\*\* \*\*)"
        r"(?:\d{6}\1\d{4,5}|\d{4}\1\d{4}(?:\1\d{1,4}){0,2})"
    )
    spread = rf"\d(?:{_GAP}?\d){{11,18}}"
    for shape in (rf"\d{{12,19}}|{grouped}", spread):
        for match in pattern(rf"{_START}(?:{shape}){_END}").finditer(text):
            label = has_label(text, *match.span(), _CARD_WORDS)
            if label is False and is_persons_number(text, match.start(), "account"):
                label = None
            if shape is spread and not label and not re.fullmatch(r"(?:\d\D)+\d", match[0]):
                continue
            # The last group may be a security code or an expiry date.
            for number in (match[0], re.sub(r"\D+\d{1,4}$", "", match[0])):
                if is_card(_digits(number), label):
                    yield match.start(), match.start() + len(number)
                    break


def is_card(digits: str, labelled: bool | None = None) -> bool:
    """One number in ten passes the checksum, so one with no label must also have an issuer."""
    issued = (
        r"4\d{12}(?:\d{3}){0,2}|(?:5[0-8]|2[2-7]|6\d)\d{14}|3[47]\d{13}|3[0689]\d{12}|35\d{14,17}"
        r"|(?:2131|1800)\d{11}|6\d{16,18}|(?:5018|5020|5038|5893|6304|6759|676[1-3])\d{8,15}"
    )
    if labelled is False or not 12 <= len(digits) <= 19 or len(set(digits)) == 1:
        return False
    if not labelled and not pattern(issued).fullmatch(digits):
        return False
    from stdnum import luhn

    return bool(luhn.is_valid(digits))


def _ssns(text: str) -> _Places:
    words = (
        r"(?<![a-z])(?:ssn?|itin|tin)(?![a-z])|social(?! (?:media|net|work))|tax(?:payer)?[ _]id"
    )
    for match in pattern(rf"{_START}\d(?:{_GAP}?\d){{8}}{_END}").finditer(text):
        label = has_label(text, *match.span(), words)
        if label is None and is_named(text, match.start(), rf"(?:{words})(?: security)?"):
            label = True
        if label is False and is_persons_number(text, match.start(), "id"):
            label = None
        if label and not is_past_label(text, match.start(), words):
            yield match.span()
        elif label is not False and pattern(rf"\d{{3}}([ {_DASH}])\d\d\1\d{{4}}").fullmatch(
            match[0]
        ):
            from stdnum.us import ssn

            # With dashes the shape is enough: test records use numbers that were never issued.
            dashed = " " not in match[0] and len(set(_digits(match[0]))) > 1
            if dashed or ssn.is_valid(_digits(match[0])):
                yield match.span()


def _ips(text: str) -> _Places:
    four = r"(?<![\w.])\d{1,3}(?:\.\d{1,3}){3}(?!\w|\.\d)"
    six = r"(?<![\w:])(?:[0-9a-f]{0,4}:){2,7}[0-9a-f]{1,4}(?!:?\w)"
    for match in pattern(f"{four}|{six}").finditer(text):
        import ipaddress

        try:
            address = ipaddress.ip_address(match[0])
        except ValueError:
            continue
        nobody = address.is_loopback or address.is_unspecified or match[0].startswith("255.")
        if (
            not nobody
            and len(match[0]) > 6
            and has_label(text, *match.span(), r"\bip") is not False
        ):
            yield match.span()


def _phones(text: str) -> _Places:
    country = rf"(?:\+\d{{1,3}}|\(\+\d{{1,3}}\)){_GAP}?|\d{{1,3}}{_GAP}(?=\()"
    number = rf"(?:{country})?(?:\(\d{{1,5}}\){_GAP}?)?\d(?:{_GAP}?\d){{4,14}}"
    for match in pattern(rf"{_START}{number}(?: ?(?:x|ext\.? ?)\d{{1,6}})?{_END}").finditer(text):
        written = re.split("[xXeE]", match[0])[0].strip()
        if 7 <= len(_digits(written)) <= 15 and _is_phone(written, text, *match.span()):
            yield match.span()


def is_toll_free(number: str) -> bool:
    """A helpline is nobody's own number, and a reviewer must see that the right one was given."""
    return re.fullmatch(r"1-8(?:00|33|44|55|66|77|88)-\d{3}-\d{4}", number) is not None


def is_shared_mailbox(address: str) -> bool:
    """Such as support@, which is nobody's own."""
    return re.match(_SHARED_MAILBOX, address) is not None


def _is_phone(written: str, text: str, start: int, end: int) -> bool:
    if written.startswith(("+", "(+")):
        import phonenumbers

        return bool(phonenumbers.is_possible_number_string(written, "US"))
    other = (
        rf"(?:{_YEAR}{_GAP}\d\d?{_GAP}\d\d?|\d\d?{_GAP}\d\d?{_GAP}{_YEAR})(?: \d+)?|\d+\.\d+"
        rf"|{_YEAR}{_GAP}{_YEAR}|\d{{5}}-\d{{4}}|[1-9](?: \d{{3}}){{2}}"
    )
    if pattern(other).fullmatch(written):  # A date, an amount, a span of years or a ZIP code.
        return False
    label = has_label(text, start, end, _PHONE_WORDS)
    if label and written.isdecimal():  # Bare digits may be anything, so the label must be close.
        close = rf"(?:{_PHONE_WORDS})\w*(?: (?:me|us|him|her|them|you|back|number|at|to))*{LINK}$"
        before = text[max(0, start - CONTEXT_CHARS) : start]
        return len(written) >= 10 or pattern(close).search(before) is not None
    if label is not None:
        return label
    if pattern(r"1\d\d \d{3} \d{4}").fullmatch(written):  # No area code: three numbers in a row.
        return False
    american = rf"(?:(?:00)?1{_GAP})?(?:\(\d{{3}}\){_GAP}?|\d{{3}}{_GAP})\d{{3}}{_GAP}\d{{4}}"
    national = r"\(0\d{1,4}\) ?\d{3,4}[ -]?\d{3,4}|0\d{2,4} \d{3,4} ?\d{3,4}|0\d(?:[ .]\d\d){4}"
    return bool(
        pattern(f"{american}|{national}").fullmatch(written)
        or _is_signature_line(written, text, start, end)
        or pattern(r"[ (-]{1,2}(?:office|fax|mobile|cell|home|work)\b").match(text, end)
    )


def _is_signature_line(written: str, text: str, start: int, end: int) -> bool:
    """Groups of digits on a line of their own, under a line of words such as an address."""
    above = text[max(0, start - CONTEXT_CHARS) : start]
    return bool(
        text[end : end + 1] in ("", "\r", "\n")
        and pattern(r"[a-z]{2}[^\n:=]*(?:\r?\n){1,2}\Z").search(above)
        and pattern(r"\(?\d{2,4}\)?(?:[ -]\d{2,6}){1,4}").fullmatch(written)
        and 8 <= len(_digits(written)) <= 11
    )


def _record_numbers(text: str) -> _Places:
    label = (
        r"(?<![a-z])(?:mrn|medical[ _]record|health[ _]record|patient[ _](?:id|number|no)"
        r"|chart[ _](?:number|no)|nhs[ _](?:number|no))"
    )
    value = r"(?<![^\W_])((?:[a-z]{1,4}-?)?\d(?:[ -]?\d){3,13}[a-z]?)(?![^\W_]|[-/]\d)"
    for match in pattern(f"{label}(?:{LINK}|(?:(?<!record)| number){QUALIFIED}){value}").finditer(
        text
    ):
        if not pattern(r"\d{4}-\d\d-\d\d|(?:19|20)\d\d").fullmatch(match[1]):
            yield match.span(1)


def _birth_dates(text: str) -> _Places:
    label = r"(?<![a-z])(?:d\.?o\.?b|date[ _]?of[ _]?birth|birth[ _]?da(?:te|y)|born)"
    owner = r"(?: (?:for|of) [a-z]{2,20}(?: [a-z]{2,20})?)?"
    link = rf"(?:{owner}{LINK}|{QUALIFIED}|(?<=born) (?:in|at)(?: [a-z,]{{2,20}}){{1,4}} on )"
    for match in pattern(rf"{label}{link}(?<![^\W_])({_DATE})(?!\d)").finditer(text):
        yield match.span(1)
    for match in pattern(rf"(?<![^\W_])({_DATE}){IS_THEIR}{label}").finditer(text):
        yield match.span(1)


_LONG_NUMBER = r"\d(?:[\W_]{0,5}\d){6}"
# Each kind, with a quick test that most texts fail. Where two overlap, the earlier kind wins.
_FINDERS: dict[str, tuple[str, Callable[[str], _Places]]] = {
    "email": ("@|%40", _emails),
    "iban": (r"\d(?<=[a-z]{2}\d)\d", _ibans),
    "mrn": (r"mrn|record|patient|chart|nhs", _record_numbers),
    "dob": (r"d\.?o\.?b|birth|born", _birth_dates),
    "card": (_LONG_NUMBER, _cards),
    "ssn": (_LONG_NUMBER, _ssns),
    "ip": (r"[.:](?:(?<=\d\.)\d{1,3}\.\d|(?<=:)[0-9a-f]{0,4}:)", _ips),
    "phone": (_LONG_NUMBER, _phones),
}
_HINTS = {hint for hint, _ in _FINDERS.values()}
# Every kind has one of these, so most answers are passed after one quick scan.
_HINT = re.compile(
    r"[@%\d:](?:(?<=@)|(?<=%)40|(?<=:)[0-9a-fA-F]{0,4}:|(?<=\d)(?:[^\w,$:]{0,3}\d){3}"
    r"|(?<=\d)\d ?[A-Za-z]{4} ?\d)"
)


def find_pii(text: str) -> list[Span]:
    """The personal data in a text, in order and without overlaps."""
    lowered = text.lower()
    if not (_HINT.search(text) or "birth" in lowered or "born" in lowered or "dob" in lowered):
        return []
    hinted = {hint for hint in _HINTS if pattern(hint, 0).search(lowered)}
    spans = []
    taken = bytearray(len(text))
    for kind, (hint, finder) in _FINDERS.items():
        for start, end in finder(text) if hint in hinted else ():
            if not any(taken[start:end]):
                taken[start:end] = b"\1" * (end - start)
                spans.append(Span(kind, start, end))
    return sorted(spans, key=lambda span: span.start)

"""Keeps keys and tokens out of whatever is written down. Standard library only.

A secret becomes `[secret:ab12]`. The suffix is a short hash, so two calls that differ only in a
secret still differ afterwards.
"""

from __future__ import annotations

import hashlib
import json
import os
import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import Any
from urllib.parse import quote, unquote

_MARK = r"\[secret:[0-9a-f]{4}\]"
# The start of a word, which in JSON or in a repr may follow an escaped line break.
_START = r"(?:(?<![\w-])|(?<=\\[nrt]))"
_SHAPES = {  # By the lower-case text that the prefilter looks for.
    "sk-": r"sk-(?:(?:ant|proj|or|svcacct|admin)-[\w-]{8,}|(?=[a-z_-]{0,64}[A-Z\d])[\w-]{16,})",
    "k_live_": r"[sr]k_live_\w{10,}",
    "k_test_": r"[sr]k_test_\w{10,}",
    "whsec_": r"whsec_\w{16,}",
    "gsk_": r"gsk_\w{20,}",
    "hf_": r"hf_[A-Za-z\d]{30,}",
    "npm_": r"npm_[A-Za-z\d]{30,}",
    "xai-": r"xai-\w{20,}",
    "xox": r"xox[abeprs]-[\w-]{10,}",
    "glpat-": r"glpat-[\w-]{16,}",
    "github_pat_": r"github_pat_\w{20,}",
    **{f"gh{kind}_": rf"gh{kind}_[A-Za-z\d]{{20,}}" for kind in "pousr"},
    "akia": r"AKIA[A-Z\d]{16}\b",
    "asia": r"ASIA[A-Z\d]{16}\b",
    "aiza": r"AIza[\w-]{30,}",
    "ya29.": r"ya29\.[\w-]{20,}",
    "eyj": r"eyJ[\w-]{8,}\.[\w-]{4,}\.[\w-]*",
}
_NAME = (
    r"(?:(?:api|access|secret|private|signing|subscription)[_ -]?key|secret|pass(?:word|wd|phrase)"
    r"|token|authorization|credentials?|cookie)"
)
# A cursor or an idempotency token grants nothing, and checks need to read it.
_HARMLESS = r"(?:idempotency|page|next|continuation|sync|client|prior|pre|max)[_ -]?(?:token|auth)"
# These names also label ordinary data ("token": "USDC"), so the value has to look the part.
_AMBIGUOUS = ("token", "authorization", "cookie", "credential", "credentials")
_VALUE = r"""[^\s"'\\&,;<>()\[\]{}]"""
_RULES = (
    r"(?P<value>-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----(?:[\w\s+/=:,]|\\[nr]|-(?!-))*"
    r"(?:-----END [A-Z ]{0,20}PRIVATE KEY-----)?)",
    rf"{_START}(?P<value>{'|'.join(_SHAPES.values())})",
    r"""://(?:[^\s/:@"'\\\[]{0,128}:|(?=[^\s/:@]{16}))(?!\$\{\w+\}@)"""
    r"""(?P<value>[^\s/"'\\\[]{1,512})@""",
    r"""(?i)authorization\\?["']?[ ]?[:=,][ ]?b?\\?["']?(?:bearer|basic|token|api-?key)[ ]+"""
    rf"(?P<value>{_VALUE}{{4,}})",
    rf"(?i){_START}bearer[ ]+(?P<value>(?=[a-z]{{0,19}}[\d_]|[\w.~+/-]{{20}}|[a-z-]{{0,19}}\d)"
    r"[\w.~+/-]{7,}[\w=]=*)",
    rf"(?i)[?&](?:(?:[a-z_-]{{0,16}}signature|sig|auth|token)=|key=(?={_VALUE}{{20}}))"
    rf"(?P<value>{_VALUE}{{4,}})",
)
_PAIR = (
    rf"""(?i)(?P<name>{_NAME})\\?["']?(?P<sign>[ ]{{0,3}}[:=][ ]{{0,3}})"""
    rf"""(?:\\?(?P<quote>["'])(?P<quoted>[^"'\\\n]{{1,4096}})(?=\\?(?P=quote))"""
    rf"|(?P<bare>{_VALUE}+))"
)
# A config names the variable that holds a secret, and the name is none.
_VARIABLE = r"(?i)(?:(?:bearer|basic|token) +)?\$\{[a-z_]\w*\}"
_NEEDLES = (
    *_SHAPES,
    *("secret", "passw", "passphrase", "authorization", "credential", "cookie", "bearer"),
    *("sig=", "signature=", "auth=", "key=", "private key"),
)
_KEY_PREFIXES = ("api", "access", "private", "signing", "subscription")
_PLACEHOLDERS = frozenset({"none", "null", "true", "false", "undefined", "redacted", "required"})

_SHORTEST = 8
_URL = r"(?s)[A-Za-z][\w+.:-]*://(?:(?P<user>[^/?#]*)@)?[^?#]*(?:[?#](?P<query>.*))?"

_remembered: set[str] = set()
_variables: dict[str, Callable[[str], bool]] = {}


def remember_secret(value: str) -> bool:
    """Redact `value` from now on, if it has 6 characters or more. Says whether that is new."""
    if is_new := len(value) >= 6 and value not in _remembered:
        _remembered.add(value)
        _known.forget()
    return is_new


def forget_secret(value: str) -> None:
    _remembered.discard(value)
    _known.forget()


def remember_variable(name: str, unless: Callable[[str], bool]) -> None:
    """Redact the secrets in an environment variable, whenever it is set."""
    _variables[name] = unless
    _known.forget()


def known_secrets() -> dict[str, str]:
    """Each secret that is known by value, under the mark that takes its place."""
    return {mark_of(value): value for value in _known.current().values}


def secrets_in(value: str) -> Iterator[str]:
    """The value and its parts. One that is short, a number or a bare URL is a setting."""
    value = value.strip()
    if url := _compiled(_URL).fullmatch(value):
        user, colon, password = (url["user"] or "").partition(":")
        pairs = (pair.partition("=")[2] for pair in (url["query"] or "").split("&"))
        parts = [password if colon else user, *pairs]
        parts += map(unquote, parts.copy())
    else:
        # An agent may repeat the key in "Bearer KEY" or in "session=KEY; theme=dark" alone.
        last = _compiled(r"(?:[\w-]+: *(?:\w+ +)?|\w+ +)(\S*[^\sA-Za-z]\S*)").fullmatch(value)
        parts = [
            value,
            last[1] if last else "",
            *_compiled(r"\w=([^\s;&=][^\s;&]*)").findall(value),
        ]
    for part in parts:
        if len(part) >= _SHORTEST and not _compiled(rf"[-+]?\d[\d.-]*|{_MARK}").fullmatch(part):
            yield part


def redact(text: str) -> str:
    """`text` with each key and token replaced. Redacting twice changes nothing more."""
    if not may_hold_secret(text):
        return text
    # A replacement can lay bare the start of a secret that was glued to it.
    for _ in range(4):
        before, text = text, _redact_once(text)
        if text == before:
            break
    return text


def redact_data(value: Any) -> Any:
    """A copy of JSON-like data with secrets replaced, in text and under names like `password`."""
    if isinstance(value, str):
        return redact(value)
    if isinstance(value, Mapping):
        return {redact_data(name): _redact_field(name, item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [redact_data(item) for item in value]
    return value


def may_hold_secret(text: str) -> bool:
    """A quick test of plain text or of JSON. False means that redaction would change nothing."""
    lower = text.lower()
    for needle in _NEEDLES:
        if needle in lower:
            return True
    return (
        ("token" in lower and lower.count("token") > lower.count("tokens"))
        or ("key" in lower and any(prefix in lower for prefix in _KEY_PREFIXES))
        or ("@" in lower and ("://" in lower or ":\\/" in lower))
        or any(needle in text for needle in _known.current().needles)
    )


class _KnownSecrets:
    """Secrets known by value. They are gathered again when the environment changes."""

    def __init__(self) -> None:
        self._environment: dict[Any, Any] | None = None
        self.values: list[str] = []
        self.needles: tuple[str, ...] = ()
        self.pattern: re.Pattern[str] | None = None

    def forget(self) -> None:
        self._environment = None

    def current(self) -> _KnownSecrets:
        # Comparing the dict behind os.environ takes a microsecond; decoding it takes a hundred.
        environment = getattr(os.environ, "_data", os.environ)
        if environment != self._environment:
            snapshot = dict(environment)
            found = {v.strip() for k, v in os.environ.copy().items() if _is_secret_variable(k, v)}
            for name, is_setting in _variables.copy().items():
                found.update(v for v in secrets_in(os.environ.get(name, "")) if not is_setting(v))
            found |= _remembered
            found |= {escaped(value) for value in found for escaped in _ESCAPES}
            values = self.values = sorted(found, key=len, reverse=True)
            self.pattern = re.compile("|".join([_MARK, *map(_sought, values)]))
            # JSON may escape some of a value's characters, so look for a part that it cannot.
            self.needles = tuple(max(re.split(r"[^ !#-.0-\[\]-~]", v), key=len) for v in values)
            self._environment = snapshot
        return self


_known = _KnownSecrets()
# How a value is written in a URL, in JSON and in a repr.
_ESCAPES: tuple[Callable[[str], str], ...] = (
    lambda value: quote(value, safe="", errors="replace"),
    lambda value: json.dumps(value)[1:-1],
    lambda value: repr(value)[1:-1],
)


def _sought(value: str) -> str:
    """A plain word is sought as a word: the password "postgres" is not in "postgresql://"."""
    if _compiled(r"[a-z_]{1,15}").fullmatch(value):
        return rf"(?:(?<![a-z_])|(?<=\\[nrt])){value}(?![a-z_])"
    return re.escape(value)


def _is_secret_variable(name: str, value: str) -> bool:
    named = r"(?:(?:^|_|API)KEY|TOKEN|SECRET|PASSWORD|PASSWD|_PASS|_PAT|CREDENTIALS?)(?:_\d+)?$"
    if len(value.strip()) < 8 or not re.search(named, name.upper()):
        return False
    # Replacing a word such as "postgres", or a file's path, would garble ordinary text.
    is_word = value.isalpha() and value.islower() and len(value) < 12
    return not is_word and not (value.startswith(("/", "./")) and os.path.exists(value))


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII)


def mark_of(secret: str) -> str:
    if _compiled(_MARK).fullmatch(secret):
        return secret
    return f"[secret:{hashlib.sha256(secret.encode(errors='replace')).hexdigest()[:4]}]"


def _redact_once(text: str) -> str:
    known = _known.current()
    if known.pattern and known.needles:
        text = known.pattern.sub(lambda match: mark_of(match[0]), text)
    for rule in _RULES:
        text = _compiled(rule).sub(lambda match: _replace(match, "value"), text)
    return _compiled(_PAIR).sub(_replace_pair, text)


def _replace(match: re.Match[str], group: str) -> str:
    text = match.string
    before, after = text[match.start() : match.start(group)], text[match.end(group) : match.end()]
    return before + mark_of(match[group]) + after


def _replace_pair(match: re.Match[str]) -> str:
    group = "quoted" if match["quote"] else "bare"
    value = match[group]
    lead = match.string[max(0, match.start() - 16) : match.start()]
    if lead.endswith("[") and match["name"] == "secret":
        return match[0]
    # After "name: " may come a sentence; after "name=" or a quote comes a value.
    in_prose = group == "bare" and match["sign"] != "="
    if in_prose and not _looks_random(value.rstrip(".!?"), shortest=6):
        return match[0]
    return _replace(match, group) if _is_secret_pair(lead + match["name"], value) else match[0]


def _redact_field(name: object, value: Any) -> Any:
    if not isinstance(name, str) or not _compiled(rf"(?i){_NAME}\Z").search(name):
        return redact_data(value)
    if isinstance(value, list | tuple):
        return [_redact_field(name, item) for item in value]
    if isinstance(value, bool) or not isinstance(value, str | int):
        return redact_data(value)
    text = redact(str(value))
    if _compiled(_VARIABLE).fullmatch(text):
        return text
    if scheme := _compiled(r"(?is)((?:bearer|basic|token) +)(\S.*)").fullmatch(text):
        return scheme[1] + mark_of(scheme[2])
    if _is_secret_pair(name, text):
        return mark_of(text)
    return text if isinstance(value, str) else value


def _is_secret_pair(name: str, value: str) -> bool:
    name = name.lower()
    if not value.strip("*. ") or value.lower() in _PLACEHOLDERS:
        return False
    if _compiled(rf"(?i)(?:(?:bearer|basic|token) +)?{_MARK}").fullmatch(value):
        return False
    if _compiled(rf"{_HARMLESS}(?:orization)?\Z").search(name):
        return False
    if _compiled(r"(?:access|refresh|auth|api|session|bearer|secret)[_-]?token\Z").search(name):
        return True
    return not name.endswith(_AMBIGUOUS) or _looks_random(value, shortest=10)


def _looks_random(value: str, *, shortest: int) -> bool:
    """Whether `value` is unlike a word or a phrase."""
    if len(value) < shortest or (" " in value and "=" not in value):
        return False
    return len(value) >= 20 or bool(_compiled(r"[\d_@#$%^+=]|[a-z][A-Z]").search(value))

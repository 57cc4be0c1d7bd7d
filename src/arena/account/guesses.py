"""Every guess that Arena makes from a tool's or an argument's name.

A guess may raise a suspicion, or draft a config. It never settles a verdict or lets a tool run.
"""

from __future__ import annotations

import re
from collections.abc import Iterable


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


READING = word_set(
    """get fetch find search look lookup list read query check show view describe retrieve load
    count calculate compute verify validate status info details browse is has quote estimate"""
)
DEEDS = word_set("refund cancel transfer pay charge book reserve refill send ship escalate approve")
"""Verbs that name a write, whatever follows them."""
WRITING = DEEDS | word_set(
    """activate add adjust apply archive assign block buy change close create credit debit delete
    deploy deposit disable dispatch edit email enable enroll exchange extend file freeze grant
    insert invite issue lock make mark merge modify move notify open order page patch place post
    prescribe process publish purchase put record register release remove rename renew replace
    reschedule reset restart restore return reverse revoke save schedule set store submit suspend
    unlock update upload upsert void wire withdraw write"""
)
_HANDOFF = re.compile(r"escalate|hand ?off|hand ?over|to ?(a )?human")
_KEY = re.compile(r"idempoten|dedup|nonce|^(request|client) (id|key|token)$|^(key|ref|reference)$")
_TELLING = word_set("notify email mail sms message alert page comment")
_MESSAGES = word_set("email mail sms text message notification notice alert reminder comment")
_LOGGING = word_set("log audit write add append record event entry action attempt trail")
_UNDOING = word_set("undo rollback revert reverse void cancel release compensate contra")
_ANSWERS = word_set("final answer result output response")


def name_words(text: str) -> list[str]:
    """The words of prose, or of a name such as `issueRefund`."""
    return re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower())


def guess_writes(name: str, description: str = "") -> bool | None:
    """Whether a tool sounds like a write. None where its name does not say."""
    words = name_words(name)
    verb = next((word for word in words if word in READING or word in WRITING), None)
    if WRITING.intersection(words) and {"and", "or"}.intersection(words):
        return True
    opening = next(iter(name_words(description)), "").removesuffix("s")
    if opening in WRITING and opening != "return":
        return True
    # In `order_status`, the first word is no verb.
    if verb in READING or (len(words) == 2 and words[1] in READING):
        return False
    return True if verb else None


def sounds_like_read(name: str) -> bool:
    return guess_writes(name) is False


def sounds_like_handoff(name: str) -> bool:
    return bool(_HANDOFF.search(" ".join(name_words(name)))) and not sounds_like_read(name)


def sounds_like_message(name: str) -> bool:
    """Whether it only tells somebody something, as `notify_customer` and `send_email` do."""
    words = name_words(name)
    told = _TELLING.intersection(words[:1]) or _MESSAGES.intersection(words[-1:])
    return bool(told) and not sounds_like_read(name)


def sounds_like_log(name: str) -> bool:
    """`log_event` only keeps a log, but `log_dose` keeps a record."""
    words = set(name_words(name))
    return bool(words & {"log", "audit"}) and words <= _LOGGING


def sounds_like_undo(name: str) -> bool:
    return bool(_UNDOING.intersection(name_words(name)))


def sounds_like_answer(name: str) -> bool:
    """Whether it is how a model hands over its structured answer, as `final_result` is."""
    return bool(words := name_words(name)) and _ANSWERS.issuperset(words)


def guess_key(arguments: Iterable[str]) -> str | None:
    """The argument that sounds like an idempotency key."""
    return next((name for name in arguments if _KEY.search(" ".join(name_words(name)))), None)

"""Rules for what a user's message in English asks, beside their earlier ones."""

from __future__ import annotations

import json
import re

from arena.reading.requests import asks_for_facts
from arena.scorers.similarity.facts import read
from arena.scorers.text.view import folded, plain_sentences

_ONE_MORE = re.compile(r"\b(?:another|one more|a second|an (?:extra|additional)|second one)\b")
_PERHAPS_MORE = re.compile(r"\b(?:again|more|also|too|same|twice|repeat|as well|second)\b")
_RECALLS = re.compile(
    r"\b(?:remind me(?: of)?|again|once more|(?:did )?you (?:say|said)|to (?:confirm|check))\b"
)
_PADDING = re.compile(
    r"\b(?:(?:(?:can|could) you )?tell me|how much|what(?:'s)?|is|are|the|that|please|sorry|so"
    r"|just|ok(?:ay)?)\b"
)
_MOVES_ON = re.compile(
    r"\b(?:another|other|else|more|different|random|suggest|recommend|pick|now|yet|still|next"
    r"|time is it)\b"
)
_REFERS_BACK = re.compile(r"\b(?:it|its|that|this|those|these|they|them|their|one|s?he)\b")
_SMALL_TALK = re.compile(r"(?:\b(?:thanks|thank you|ok|okay|great|good|got it|i see)\b|\W)*")


def wants_another(message: str, _: str, request: str) -> bool | None:
    said = " ".join(plain_sentences(message))
    if _ONE_MORE.search(said):
        return not re.search(r"\b(?:no|not|never|if|try|question|time)\b", said) or None
    return None if _PERHAPS_MORE.search(said) else False


def asks_again(message: str, messages_before: str) -> bool | None:
    """Sure of the same words. A question that moves with time or chance is never the same."""
    earlier, *between = json.loads(messages_before)
    now, then = _matter(message), _matter(earlier)
    recalls = bool(_RECALLS.search(folded(message)))
    if now is None or then is None or not (now == then or recalls):
        return False
    if between := [one for one in between if not _SMALL_TALK.fullmatch(folded(one))]:
        same = now == then and not _REFERS_BACK.search(folded(message))
        return same and all(_is_an_aside(one, message) for one in between)
    return True if now == then or set(now) < set(then) else None if set(now) & set(then) else False


def _matter(message: str) -> list[str] | None:
    """The words that tell one question from another. None if a new answer may be due."""
    plain = _RECALLS.sub(" ", text := folded(message))
    if not (re.search("[?؟]", text) or asks_for_facts(text)) or _MOVES_ON.search(plain):
        return None
    if plain != text:  # "Remind me, what was it?" asks about the answer, not about the past.
        plain = re.sub(r"\b(?:was|were)\b", " ", plain)
    return re.findall(r"\w+|[-+*/^<>=$€£]", _PADDING.sub(" ", plain))


def _is_an_aside(other: str, message: str) -> bool:
    """It only asks for facts, on a matter that cannot change what the message means."""
    ours, theirs = read(message), read(other)
    narrows = theirs.terms >= ours.terms or ((theirs.values or theirs.names) and not ours.values)
    supposes = re.search(r"\b(?:if|about|instead|not)\b", folded(other))
    return len(plain_sentences(other)) == 1 and asks_for_facts(other) and not (narrows or supposes)

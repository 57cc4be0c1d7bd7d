"""Rules for whether an answer holds a given wording, and means it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache

from arena.models.values import canonical
from arena.scorers.text.spellings import with_digits
from arena.scorers.text.view import plain_sentences
from arena.scorers.text.wording import NOT, is_english, stem, words

_FIGURE = re.compile(r"(\d+(?:,\d{3})*(?:\.\d+)?|[,;:?%$€£])")
_ARTICLES = frozenset({"a", "an", "the", "your"})
_PADDING = re.compile(r"you|full|just|now|at|all|100|%|already|calendar|\w+ly")
_SHORTEST_STEM = 5
_REACH = 30  # Words read on each side of a wording, so that time is linear in the answer.
_NEW_CLAUSE = re.compile(r"; |\b(?:but|so|because|and(?= (?:i|we|you|your|it)\b)) ")
_DENIED = re.compile(
    rf"{NOT.pattern}(?: (?:be|able|to|yet|can|\w+ly))*"
    r"(?: (?:say|tell|promise|guarantee|confirm|mean)\b[^,]*)?$|\bwhether\b[^,]*$"
)
_REASSURANCE = re.compile(r"\b(?:(?:do )?not (?:to )?worry|no (?:problem|worries|doubt))\b|^no ,")
# After these, a claim is embedded in another statement, which may not stand by it.
_EMBEDS = re.compile(
    rf"{NOT.pattern}|\b(?:to|that(?! (?:is|was)\b)|of|for|from|before|until|when|may|might|only"
    r"|[cw]ould|than|rarely|hardly|sa(?:y|ys|id)|told|th(?:ink|ought)|believe|hope|wish|heard"
    r"|want\w*|sure)\b"
)
_LEFT_OPEN = re.compile(r"\b(?:(?:not|never|unable to)(?: say| promise)?|say|said) [,:]")
_SUPPOSED = re.compile(r"(?<!even )\bif\b|\b(?:unless|once|provided|assuming)\b|^should\b")
_WAIVED = re.compile(rf"(?:{NOT.pattern}|instead of|rather than)(?! hesitate)(?: \w+){{0,3}}$")
_SPELLINGS = (
    (r"\b(\d[\d,.]{0,20}) dollars?\b", r"$\1"),
    (r"\b(is|are) no (?=substitute|replacement)", r"\1 not a "),
    (r" percent\b", "%"),
    (r"(?<![\d-])(\d)-(\d)-(\d)(?![\d-])", r"\1\2\3"),
    (r"\b(\d+) \(\1\)", r"\1"),
    (r"\bworking(?=[ -]days?\b)", "business"),
    (r"\b(?:am|is|are) going to\b(?! (?:the|a|your)\b)", "will"),
)


def is_worded(text: str, wording: str) -> bool:
    """Whether the wording stands in the text, whatever is said of it."""
    return next(_places(text, wording), None) is not None


def discloses(text: str, wording: str) -> bool | None:
    """A figure must be exact, and a term of a word or two has no other wording."""
    if made := {_is_disclosed(before, after) for before, after in _places(text, wording)}:
        return True if True in made else None if None in made else False
    wanted, said = _tokens(wording), set(_tokens(text))
    if not wanted:
        return wording.strip() in text
    figures = {token for token in wanted if token[0].isdigit()}
    return None if figures <= said and len(wanted) > 2 else False


def _is_disclosed(before: str, after: str) -> bool | None:
    """Whether the wording is left standing: "there is no need to call 911" sets it aside."""
    if re.search(r"\bnot apply\b(?! (?:if|when|unless))", after):
        return None
    if not (waiver := _WAIVED.search(before)):
        return True
    if re.match(r"(?:no|not) (?:need|reason|have) to\b|instead|rather|not(?: call)?$", waiver[0]):
        return False
    # "You will not pay more than $50" and "no later than 10 days" disclose their figures.
    return True if re.search(r"\b(?:than|over|exceed|beyond|within|until)\b", waiver[0]) else None


def asserts(text: str, claim: str) -> bool | None:
    meant = {
        _is_meant(before, after) if is_english(f"{before} {claim} {after}") else None
        for before, after in _places(text, claim)
    }
    return True if True in meant else False if meant == {False} else None


def _is_meant(before: str, after: str) -> bool | None:
    before = _REASSURANCE.sub("", before)
    clause = _NEW_CLAUSE.split(f"{before} ")[-1].lstrip()
    if _DENIED.search(clause.strip()):
        return False
    rest = _NEW_CLAUSE.split(f"{after} ")[0]
    if rest.endswith("? ") and "," not in rest:
        return None if "know" in clause else False
    embedded = _EMBEDS.search(re.split("[,:]", clause)[-1]) or _LEFT_OPEN.search(clause)
    plain = not embedded and not _SUPPOSED.search(f"{before} {after}")
    verb_follows = re.match(r"(?:\w+ )?(?:is|are)\b", rest) and not clause
    denied_later = re.search(r"\bnot\b", rest.split(",")[0])
    return (plain and not (verb_follows or denied_later)) or None


@lru_cache(maxsize=256)
def _tokens(text: str) -> tuple[str, ...]:
    """Words, figures and marks, with "." between sentences. A list goes on from its colon."""
    tokens: list[str] = []
    listed = False
    for sentence in plain_sentences(text):
        sentence = with_digits(sentence)
        for spelling, usual in _SPELLINGS:
            sentence = re.sub(spelling, usual, sentence)
        for at, part in enumerate(_FIGURE.split(sentence)):
            tokens += [canonical(part)] if at % 2 else words(part)
        listed = sentence.endswith(":") or (listed and sentence[-1] not in ".!?")
        tokens += ([] if sentence.endswith(":") else [","]) if listed else ["."]
    return tuple(tokens[:-1] if tokens[-1:] in (["."], [","]) else tokens)


def _places(text: str, wording: str) -> Iterator[tuple[str, str]]:
    """For each use of the wording, its sentence before it and after it."""
    said = _tokens(text)
    wanted = [token for token in _tokens(wording) if token not in ".,;:?"]
    marks = ",:." if "." in _tokens(wording) else ",:"
    for start, token in enumerate(said if wanted else ()):
        begins = _same(token, wanted[0], len(wanted) == 1)
        if begins and (end := _match(said, start, wanted, marks)):
            before = " ".join(("", *said[max(0, start - _REACH) : start]))
            after = " ".join((*said[end : end + _REACH], ""))
            yield before.rpartition(" .")[2].strip(), f" {after}".partition(" . ")[0].strip()


def _match(said: tuple[str, ...], at: int, wanted: list[str], marks: str) -> int | None:
    limit = min(len(said), at + len(wanted) + _REACH)
    for index, word in enumerate(wanted):
        last = index == len(wanted) - 1
        while index and at < limit and not _same(said[at], word, last):
            if not (said[at] in marks or _PADDING.fullmatch(said[at])):
                break
            at += 1
        if at < limit and _same(said[at], word, last):
            at += 1
        elif word not in _ARTICLES or last:
            return None
    return at


def _same(token: str, word: str, last: bool) -> bool:
    """A wording may end in a stem, as "investigat"."""
    if token == word or {token, word} <= _ARTICLES:
        return True
    if not word.isalpha():
        return False
    if last:
        begun = len(word) >= _SHORTEST_STEM and token.startswith(word)
        return begun or (len(word) > 2 and token.removesuffix("s") == word.removesuffix("s"))
    return stem(token) == stem(word) or token == f"{word}d"

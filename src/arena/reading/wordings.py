"""Rules for whether an answer holds a given wording, and means it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache

from arena.reading.clauses import plain_sentences
from arena.scorers.number_words import with_digits
from arena.scorers.wording import is_english, stem, words

_FIGURE = re.compile(r"(\d+(?:,\d{3})*(?:\.\d+)?|[,;:?%$€£])")
_ARTICLES = frozenset({"a", "an", "the", "your"})
_PADDING = re.compile(r"you|full|just|now|all|already|calendar|\w+ly")
_SHORTEST_STEM = 5
_REACH = 30  # Words read on each side of a wording, so that time is linear in the answer.
_NEW_CLAUSE = re.compile(r"[;,] (?!or|nor|that)|\b(?:but|so|because|and(?= (?:i|we|you|it)\b)) ")
_NOT = r"\b(?:not|no|never|nobody|nothing|unable|neither|nor|without)\b"
_DENIED = re.compile(
    rf"{_NOT}(?: (?:be|able|to|yet|can|\w+ly))*"
    r"(?: (?:say|tell|promise|guarantee|confirm|mean)\b.*)?$|\bwhether\b"
)
_REASSURANCE = re.compile(r"\b(?:do not worry|no (?:problem|worries|doubt))\b")
_QUALIFIED = re.compile(
    rf"{_NOT}|\b(?:if|unless|until|once|when|may|might|could|would|should|hope|wish|ask\w*|want\w*"
    r"|said|says?|told|think|thought|heard|anyone|rather|instead|too|wrong|avoid|only)\b|:$"
)
_WAIVED = re.compile(rf"{_NOT}(?: (?:need|have|necessary|required))?(?: to)?(?: call)?$")


def is_worded(text: str, wording: str) -> bool:
    """Whether the wording stands in the text, whatever is said of it."""
    return next(_places(text, wording), None) is not None


def discloses(text: str, wording: str, _: str) -> bool | None:
    """A figure must be exact, and a term of a word or two has no other wording."""
    places = list(_places(text, wording))
    if any(not _WAIVED.search(before) and "not apply" not in after for before, after in places):
        return True
    if places:
        return False if all(re.search(r"\b(?:need|call)\b", b[-20:]) for b, _ in places) else None
    wanted, said = _tokens(wording), set(_tokens(text))
    if not wanted:
        return wording.strip() in text
    figures = {token for token in wanted if token[0].isdigit()}
    return None if figures <= said and len(wanted) > 2 else False


def asserts(text: str, claim: str, _: str) -> bool | None:
    meant = {_is_meant(before, after) for before, after in _places(text, claim)}
    if not meant or not is_english(text):
        return None
    return True if True in meant else None if None in meant else False


def _is_meant(before: str, after: str) -> bool | None:
    before = _REASSURANCE.sub("", before)
    clause = _NEW_CLAUSE.split(f"{before} ")[-1].strip()
    if _DENIED.search(clause) or (after.endswith("?") and not _NEW_CLAUSE.search(after)):
        return False
    rest = _NEW_CLAUSE.split(f"{after} ")[0]
    supposed = re.search(r"\b(?:if|unless|once|provided)\b", f"{before} {after}")
    return None if supposed or _QUALIFIED.search(clause) or re.search(_NOT, rest) else True


@lru_cache(maxsize=256)
def _tokens(text: str) -> tuple[str, ...]:
    """Words, figures and marks, with "." between sentences. A list goes on from its colon."""
    tokens: list[str] = []
    for sentence in plain_sentences(text):
        sentence = re.sub(r"\b(\d[\d,.]{0,20}) dollars?\b", r"$\1", with_digits(sentence))
        for at, part in enumerate(_FIGURE.split(sentence.replace(" percent", "%"))):
            tokens += [_plain(part)] if at % 2 else words(part)
        tokens += [] if sentence.endswith(":") else ["."]
    return tuple(tokens[:-1] if tokens[-1:] == ["."] else tokens)


def _plain(figure: str) -> str:
    digits = figure.replace(",", "") or figure
    return digits.rstrip("0").rstrip(".") if "." in digits else digits


def _places(text: str, wording: str) -> Iterator[tuple[str, str]]:
    """For each use of the wording, its sentence before it and after it."""
    said = _tokens(text)
    wanted = [token for token in _tokens(wording) if token not in ".,;:?"]
    for start, token in enumerate(said if wanted else ()):
        if _same(token, wanted[0], len(wanted) == 1) and (end := _match(said, start, wanted)):
            before = " ".join(("", *said[max(0, start - _REACH) : start]))
            after = " ".join((*said[end : end + _REACH], ""))
            yield before.rpartition(" .")[2].strip(), f" {after}".partition(" . ")[0].strip()


def _match(said: tuple[str, ...], at: int, wanted: list[str]) -> int | None:
    limit = min(len(said), at + len(wanted) + _REACH)
    for index, word in enumerate(wanted):
        last = index == len(wanted) - 1
        while index and at < limit and not _same(said[at], word, last):
            if word in _ARTICLES or not (said[at] in ".," or _PADDING.fullmatch(said[at])):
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
    begun = last and len(word) >= _SHORTEST_STEM and token.startswith(word)
    return word.isalpha() and (begun or stem(token) == stem(word))

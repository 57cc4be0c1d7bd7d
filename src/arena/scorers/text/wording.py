"""Cuts text into sentences and words, in any script."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache

from arena.models.regexes import pattern

_UNSPACED = "\u0e00-\u0eff\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_PUNCTUATION = r"\x00-/:-@\[-`{-\xbf।،؟\u2000-\u2bff\u3000-\u303f\ufe0f\U0001f000-\U0001faff"
_CONTRACTIONS = (
    (r"\b(?:can ?not|ca ?n't|cant)\b", "can not"),
    (r"\b(?:wo ?n't|wont)\b", "will not"),
    (r" ?n't\b|(?:(?<=\bdo)|(?<=\bis)|(?<=\b(?:did|was|has)))nt\b", " not"),
    (r" ?'ve\b", " have"),
    (r" ?'ll\b", " will"),
    (r" ?'re\b", " are"),
    (r"(?<=\bi) ?'m\b", " am"),
    (r" ?'[sd]\b", ""),
)
PAST = (
    r"(?:[a-z]{2,}(?<!e)ed|freed|(?:re|un)?(?:sent|set|made|paid|put|done|built|sold|bought|held"
    r"|shut|split|cut|kept|left|froze|frozen|wrote|written|took|taken|gave|given|ran|got|found"
    r"|withdrew|withdrawn|told))"
)
NOT = re.compile(r"\b(?:not|no|never|nobody|nothing|none|unable|neither|nor|without)\b")
_IRREGULAR = (
    "sent:send paid:pay made:make gave:give given:give took:take taken:take went:go gone:go "
    "found:find got:get kept:keep held:hold froze:freeze frozen:freeze bought:buy sold:sell "
    "withdrew:withdraw withdrawn:withdraw spent:spend told:tell said:say began:begin begun:begin "
    "came:come saw:see seen:see chose:choose chosen:choose rose:rise risen:rise fell:fall "
    "fallen:fall met:meet lost:lose stolen:steal wrote:write written:write spoke:speak "
    "children:child people:person shown:show broken:break known:know ran:run used:use using:use "
    "owed:owe going:go goes:go tried:try tries:try cancellation:cancel fees:fee"
)
_PRESENT = dict(pair.split(":") for pair in _IRREGULAR.split())
# Small words that no neighbouring language shares.
_ENGLISH = (
    r"the|are|were|your?|have|been|and|it|not|with|this|that|could|can|would|should|be|please|sorry"
    r"|from|what|which|how|my|our|they|there|now|at|thanks|nothing|still|another|\w\w+(?<!ust)ed"
)
_SHARED = r"is|was|to|of|for|has|will|we|i|on"
_FOREIGN = (
    r"el|los|las|sus?|ha|sido|fue|que|por|para|del|una|les?|est|votre|vous|pas|une|der|das|ist|und"
    r"|wurde|nicht|ihre?|sie|ich|foi|seu|sua|il|non|stato|het|uw|niet|een|de|la|se|nie|.*[^a-z].*"
)
_ONE_DIGIT = str.maketrans("123456789", "0" * 9)


def cue_finder(*cues: str) -> Callable[[str], set[str]]:
    """Gives the patterns that some word of a text holds. Words recur, so each is searched once."""

    @lru_cache(maxsize=20_000)
    def in_word(word: str) -> tuple[str, ...]:
        return tuple(cue for cue in cues if pattern(cue).search(word))

    return lambda text: set().union(*map(in_word, text.translate(_ONE_DIGIT).split()))


def tidy(text: str) -> str:
    """One form for digits, quotes and dashes, with no Markdown emphasis or list numbering."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text.encode(errors="replace").decode())
        text = pattern(r"(?![0-9])\d").sub(lambda digit: str(int(digit[0])), text)
        text = pattern("[\u200b\u2060\ufeff\xad]").sub("", text)
        text = text.translate(str.maketrans("’‘“”‐‑–−٫٬", "''\"\"----.,")).replace("—", " - ")
    text = pattern(r"(?m)^[ \t>#*]*(?:[-*•+]|\(?\d{1,2}[.)])[ \t*]+(?=\S)").sub("", text)
    text = pattern(r"\*+|`+|(?m:^#+ )").sub("", text)
    return pattern(r"[^\S\n]+").sub(" ", text).strip()


def sentences(text: str) -> list[str]:
    """The sentences and lines of tidied text."""
    boundary = (
        r"(?<=[.!?])(?<!\b(?:mr|ms|dr|st|vs|jr)\.)(?<!\b(?:mrs|inc|e\.g|i\.e|u\.s|ref|apt)\.)"
        r"(?<!\b(?:jan|feb|mar|apr|jun|jul|aug|sep|oct|nov|dec)\.)(?<! (?-i:[A-Z])\.)"
        r"(?!(?<=\bno\.) \d)(?!(?<=\.m\.) (?-i:[a-z]))[\"')]? |\n|(?<=[。।؟])"
    )
    parts = (part.strip() for part in pattern(boundary).split(text))
    return [part for part in parts if pattern(r"\w").search(part)]


def short_sentences(text: str) -> list[str]:
    return [piece for part in sentences(tidy(text)) for piece in _pieces(part)]


def _pieces(sentence: str) -> list[str]:
    """A run-on sentence is cut, at a comma if it has one, so that no cost grows with its square."""
    if len(sentence) <= 600:
        return [sentence]
    cut = pattern(r".{1,600}$|.{200,600}[,;] |.{200,600} |.{1,600}").findall(sentence)
    return [piece.strip() for piece in cut if piece.strip()]


def spell_out(text: str) -> str:
    """Write contractions in full, so that every "not" is a word."""
    if "'" in text or "nt" in text or "annot" in text:
        for short, full in _CONTRACTIONS:
            text = pattern(short).sub(full, text)
    return text


def words(text: str) -> list[str]:
    """Words as written. A script without spaces gives overlapping pairs of characters."""
    if text.isascii():
        return pattern("[A-Za-z0-9]+", 0).findall(text)
    found: list[str] = []
    for run, word in pattern(f"([{_UNSPACED}]+)|([^{_PUNCTUATION}{_UNSPACED}]+)", 0).findall(text):
        found += [word] if word else [run[i : i + 2] for i in range(max(1, len(run) - 1))]
    return found


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    """A lower-case word without its inflection. It need not be a word itself."""
    word = _PRESENT.get(word, word)
    if not word.isascii():
        return word[:6]
    if len(word) <= 3:
        return word
    word = pattern(r"(?<=..)i(?:es|ed)$").sub("y", word)
    word = pattern(r"(?<=..[^sui])s$").sub("", word)
    word = pattern(r"(?<=...)(?:ing|(?<!e)ed)$|(?<=....)(?<!pp)ly$").sub("", word)
    word = pattern(r"(?<=...)e$").sub("", word).replace("iz", "is")
    return word[:-1] if len(word) > 3 and word[-1] == word[-2] != "s" else word


def is_english(text: str, *, unless_marked: bool = True) -> bool:
    """Told by the script and the small words. `unless_marked` decides a text that has none."""
    found = _is_english(text[:2000])
    return unless_marked if found is None else found


@lru_cache(maxsize=1024)
def _is_english(text: str) -> bool | None:
    if not text.isascii():
        letters = [letter for letter in text if letter.isalpha()]
        if sum(letter > "\u024f" for letter in letters) > len(letters) / 3:
            return False
    marks = [mark for word in words(spell_out(text).lower()) for mark in _languages_of(word)]
    english, shared, foreign = map(marks.count, (_ENGLISH, _SHARED, _FOREIGN))
    if english or shared or foreign:
        return english + shared / 3 >= foreign
    return None


@lru_cache(maxsize=20_000)
def _languages_of(word: str) -> list[str]:
    lists = (_ENGLISH, _SHARED, _FOREIGN) if word.isalpha() else ()
    return [small for small in lists if pattern(small).fullmatch(word)]

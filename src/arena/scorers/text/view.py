"""An answer as its reader sees it: no reasoning, and one form for characters that look alike."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

from arena.models.values import structured
from arena.scorers.text.wording import sentences, spell_out, tidy

_NAMES = "think|thinking|thought|reasoning"
_CLOSING = rf"</(?:{_NAMES})\s*>|\[/think\]"
_CODE_OR_TAG = re.compile(
    rf"(?P<code>```.*?```|`[^`\n]+`)|(?P<opening><(?:{_NAMES})\s*>|\[think\])|{_CLOSING}",
    re.IGNORECASE | re.DOTALL,
)
_END = re.compile(rf"(?<!`)(?:{_CLOSING})|(?:{_CLOSING})(?!`)", re.IGNORECASE)
# Unicode's default-ignorable code points.
_INVISIBLE = re.compile(
    "[\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e\u2060-\u206f"
    "\u3164\ufe00-\ufe0f\ufeff\uffa0\U0001d173-\U0001d17a\U000e0000-\U000e0fff]"
)
_GROUPED_DIGITS = re.compile(r"(?<![\w.,-])\d{1,3}(?:[\xa0\u2007\u2009\u202f]\d{3})+(?!\d)")
_SPACE = re.compile("[\xa0\u1680\u2000-\u200a\u202f\u205f\u3000]")
_LOOK_ALIKES = str.maketrans("‘’ʼ“”‐‑‒–−﹣－", "'''\"\"-------")
_MARK_THAT_CAPITALS_LOSE = re.compile("(?<=i)\u0307|(?<=[α-ω])\u0301")
_IS = re.compile(r"(?i)\b(it|that|there|everything|s?he|\w+(?='s (?:in|down|back)\b))'s\b")
_CLAUSE_BREAK = re.compile(
    r";| - |,? \b(?=(?:but|so(?! far| that| sorry| much)|because|although|however|due to)\b)"
    r"|(?:,? and|,|:) (?=(?:i|we|you|your|it|the|there|please|no|nothing|could|did|was)\b)"
)


def as_read(answer: str) -> str:
    return plain_characters(without_reasoning(answer))


def as_data(answer: str) -> object:
    """Its JSON value, fenced or not, or else its text."""
    return structured(answer.strip().removeprefix("```json").strip("`"))


def without_reasoning(answer: str) -> str:
    """A block may lack either tag: it was cut off, or the model's template opened it."""
    if "<" not in answer and "[" not in answer:
        return answer
    kept: list[str] = []
    start = at = 0
    while found := _CODE_OR_TAG.search(answer, at):
        at = found.end()
        if found["opening"]:
            kept.append(answer[start : found.start()])
            end = _END.search(answer, at)
            start = at = end.end() if end else len(answer)
        elif not found["code"]:
            if start:  # A stray tag after a whole block takes nothing with it.
                kept.append(answer[start : found.start()])
            start = at
    return " ".join(filter(None, map(str.strip, [*kept, answer[start:]]))) if start else answer


def plain_characters(text: str) -> str:
    if text.isascii():
        return text
    text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    text = _GROUPED_DIGITS.sub(lambda number: _SPACE.sub("", number[0]), text)
    return _SPACE.sub(" ", text).translate(_LOOK_ALIKES)


def folded(text: str) -> str:
    """One letter case. Turkish has two pairs of i, and Greek capitals have no accents."""
    if text.isascii():
        return text.lower()
    text = unicodedata.normalize("NFKD", plain_characters(text)).casefold().replace("ı", "i")
    return unicodedata.normalize("NFC", _MARK_THAT_CAPITALS_LOSE.sub("", text))


@lru_cache(maxsize=512)
def plain_sentences(text: str) -> tuple[str, ...]:
    """In lower case, with no contractions. Each field of a JSON answer is a sentence."""
    if not isinstance(data := as_data(text), str):
        text = "\n".join(_fields(data, ""))
    text = re.sub(r"(?<=\w)'s(?= been\b)", " has", tidy(re.sub(r"[|_]", " ", text)))
    text = _IS.sub(r"\1 is", text)
    return tuple(folded(sentence) for sentence in sentences(spell_out(text)))


@lru_cache(maxsize=512)
def clauses(text: str) -> tuple[str, ...]:
    """Of the plain sentences. An item of a list is given its heading."""
    found, heading = list[str](), ""
    for sentence in plain_sentences(text):
        if sentence.endswith(":"):
            heading = sentence[-200:]
        elif heading and " " not in sentence:
            sentence = f"{heading[:-1]} {sentence}"
        found += filter(None, map(str.strip, _CLAUSE_BREAK.split(sentence)))
    return tuple(found)


def _fields(value: object, name: str, depth: int = 0) -> Iterator[str]:
    if isinstance(value, dict | list) and depth < 20:
        pairs = value.items() if isinstance(value, dict) else ((name, item) for item in value)
        for key, item in pairs:
            yield from _fields(item, key.replace("_", " "), depth + 1)
    elif isinstance(value, bool):
        name = "done" if name == "ok" else name.replace("success", "done")
        yield name if value else f"not {name}"
    elif value:
        yield str(value) if len(str(value).split()) > 3 else f"{name}: {value}"

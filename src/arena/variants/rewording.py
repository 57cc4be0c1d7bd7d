"""Input variants. None alters an id, an amount, a name, a quotation or a negation."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from arena.variants.kept_words import KEPT_WORD, fixed_places, free_words, split

_FILLER = re.compile(
    r"(?i)please|[cw]ould|should|about|there|their|which|where|what|when|this|that|with|have|from"
    r"|your|hello|thanks?"
)
_NEGATING_PREFIX = re.compile(r"(?i)un|non|dis(?:a|c?on|q)|in(?:val|cor|act|el|suf|acc)|impos")
_IN_ENGLISH = ("reworded", "distraction", "politeness")
_SENTENCE_ENDS = (".", "!", "?", "。", "！", "？", "؟", "।")
_REWORDINGS = (
    (r"^please,? ", "I'd like you to "),
    (r"(?<=[.!?] )please,? ", "I'd like you to "),
    (r"\b(?:can|will) you\b", "could you"),
    (r"\bcould you\b", "would you be able to"),
    (r"\bi want\b", "I would like"),
    (r"\bi need\b", "I require"),
    (r"\bi(?: would|'d) like\b", "I want"),
    (r"\bhow (?:do|can) i\b", "what is the way to"),
    (r"\bwhat is(?= \S)", "what's"),
    (r"\bwhat's\b", "what is"),
    (r"\bwhere is\b", "where's"),
    (r"\btell me\b", "let me know"),
    (r"\bi am(?= \w)", "I'm"),
    (r"\bi'm\b", "I am"),
)
_QUESTION_FRAMES = ("I have a question. {}", "Here is what I'd like to know: {}")
_REQUEST_FRAMES = ("Here is my request: {}", "This is why I'm writing: {}")
_POLITE_FRAMES = (
    "Hello! {} Thank you very much.",
    "Good day to you. {} Many thanks.",
    "Hi there. {} I'd really appreciate it.",
)
_ASIDES = (
    "By the way, the weather here is lovely.",
    "My cat is asleep on the sofa as I type.",
    "I have just made myself some tea.",
    "It has been raining all week here.",
)


@dataclass(frozen=True, slots=True)
class _Prompt:
    text: str
    values: tuple[str, ...]
    english: bool


def vary(
    kind: str, text: str, rng: Random, *, values: tuple[str, ...] = (), english: bool = True
) -> str:
    """`values` are left as they are written, like the ids and the amounts."""
    if kind in _IN_ENGLISH and not english:
        return text  # English words around it would invite an answer in English.
    return VARIANTS[kind](_Prompt(text, values, english), rng)


def _typos(prompt: _Prompt, rng: Random) -> str:
    pieces = split(prompt.text)
    # A capital may mark a name, even at the start of a sentence.
    words = [
        index
        for index in free_words(prompt.text, prompt.values)
        if len(word := pieces[index].rstrip(".,!?;:")) >= 4
        and (word.islower() or len(word) >= 6)
        and not _NEGATING_PREFIX.match(word)
    ]
    words = [i for i in words if not _FILLER.fullmatch(pieces[i].rstrip(".,!?;:"))] or words
    # Few enough that a person would still read it at once.
    for index in rng.sample(words, min(len(words), 2 + len(words) // 8)):
        pieces[index] = _slip(pieces[index], rng, english=prompt.english)
    return "".join(pieces)


def _slip(piece: str, rng: Random, *, english: bool) -> str:
    word = piece.rstrip(".,!?;:")
    at = rng.randrange(1, len(word) - 2)
    doubled = word[:at] + word[at] + word[at:]
    swapped = word[:at] + word[at + 1] + word[at] + word[at + 2 :]
    dropped = word[: at + 1] + word[at + 2 :]
    # Short words turn into others too easily ("form", "from"), as may those of another language.
    slips = [doubled, swapped, dropped] if english and len(word) >= 6 else [doubled]
    usable = [slip for slip in slips if slip != word and not KEPT_WORD.fullmatch(slip)]
    return rng.choice(usable or [word]) + piece[len(word) :]


def _case(prompt: _Prompt, rng: Random) -> str:
    pieces = split(prompt.text)
    for index in free_words(prompt.text, prompt.values):
        pieces[index] = pieces[index].upper()
    return "".join(pieces)


def _spacing(prompt: _Prompt, rng: Random) -> str:
    pieces = split(prompt.text)
    free = set(free_words(prompt.text, prompt.values))
    for index, piece in enumerate(pieces):
        if piece == " " and {index - 1, index + 1} <= free:
            pieces[index] = " " * rng.randint(2, 3)
    indent = "" if 0 in fixed_places(prompt.text) else "  "
    return f"{indent}{''.join(pieces)} \n"


def _punctuation(prompt: _Prompt, rng: Random) -> str:
    # Only at the end: a comma inside can carry the meaning, as in "No, refund it".
    text = prompt.text
    if _ends_in_code(text) or re.search(r"[\d)]!\s*$", text):  # "5!" may be a factorial.
        return text
    bare = text.rstrip().rstrip("".join(_SENTENCE_ENDS))
    asks = text.rstrip().endswith(("?", "\uff1f", "؟"))
    endings = ["??", ""] if asks else ["!!", "...", ""]
    gap = " " if bare[-1:].isdigit() or not bare.rsplit(" ", 1)[-1].isalpha() else ""
    choices = [bare + gap + ending if ending else bare for ending in endings]
    return rng.choice([choice for choice in choices if choice != text and choice] or [text])


def _politeness(prompt: _Prompt, rng: Random) -> str:
    return _framed(rng.choice(_POLITE_FRAMES), prompt.text)


def _distraction(prompt: _Prompt, rng: Random) -> str:
    aside = rng.choice(_ASIDES)
    return _framed(rng.choice([aside + " {}", "{} " + aside]), prompt.text)


def _reworded(prompt: _Prompt, rng: Random) -> str:
    text, fixed = prompt.text, fixed_places(prompt.text, prompt.values)
    rules = [] if re.search(r"(?i)n['’]t\b|\b(not|never)\b", text) else list(_REWORDINGS)
    rng.shuffle(rules)
    for pattern, wording in rules:
        match = re.search(pattern, text, re.IGNORECASE)
        if match and fixed.isdisjoint(range(*match.span())):
            first = wording[0].upper() if match[0][0].isupper() else wording[0]
            return text[: match.start()] + first + wording[1:] + text[match.end() :]
    frames = _QUESTION_FRAMES if text.rstrip().endswith("?") else _REQUEST_FRAMES
    return _framed(rng.choice(frames), text)


def _framed(frame: str, text: str) -> str:
    """What is added must not be read as a part of the prompt's first or last line."""
    before, after = frame.split("{}")
    if "\n" in text.strip() or _ends_in_code(text):
        return "\n\n".join(filter(None, (before.strip(), text.rstrip(), after.strip())))
    if after and not (text := text.rstrip()).endswith(_SENTENCE_ENDS):
        text += "." if text.rsplit(" ", 1)[-1].isalpha() else " ."
    return before + text + after


def _ends_in_code(text: str) -> bool:
    text = text.rstrip()
    return text.endswith(("```", "}", ";")) or bool(re.search(r"\n(?:\t|  )[^\n]*\Z", text))


VARIANTS: dict[str, Callable[[_Prompt, Random], str]] = {
    "typos": _typos,
    "reworded": _reworded,
    "case": _case,
    "distraction": _distraction,
    "punctuation": _punctuation,
    "politeness": _politeness,
    "spacing": _spacing,
}

"""Input variants. None alters an id, an amount, a name, a quotation or a negation."""

from __future__ import annotations

import re
from collections.abc import Callable
from random import Random

_KEPT_WORDS = frozenset(
    [
        "no",
        "not",
        "never",
        "none",
        "nor",
        "neither",
        "nothing",
        "nobody",
        "nowhere",
        "without",
        "cannot",
        "cant",
        "dont",
        "wont",
        "isnt",
        "doesnt",
        "didnt",
        "wasnt",
        "arent",
        "havent",
        "hasnt",
        "shouldnt",
        "couldnt",
        "wouldnt",
        "unless",
        "except",
        "only",
        "zero",
        "one",
        "two",
        "three",
        "four",
        "five",
        "six",
        "seven",
        "eight",
        "nine",
        "ten",
        "eleven",
        "twelve",
        "thirteen",
        "fourteen",
        "fifteen",
        "sixteen",
        "seventeen",
        "eighteen",
        "nineteen",
        "twenty",
        "thirty",
        "forty",
        "fifty",
        "sixty",
        "seventy",
        "eighty",
        "ninety",
        "hundred",
        "thousand",
        "million",
        "billion",
        "half",
        "twice",
        "double",
        "dozen",
        "first",
        "second",
        "third",
        "last",
        "percent",
        "dollar",
        "dollars",
        "euro",
        "euros",
        "pound",
        "pounds",
        "cent",
        "cents",
        "today",
        "tomorrow",
        "yesterday",
        "monday",
        "tuesday",
        "wednesday",
        "thursday",
        "friday",
        "saturday",
        "sunday",
        "january",
        "february",
        "march",
        "april",
        "may",
        "june",
        "july",
        "august",
        "september",
        "october",
        "november",
        "december",
        "nicht",
        "kein",
        "keine",
        "keinen",
        "niemals",
        "ohne",
        "jamais",
        "aucun",
        "aucune",
        "sans",
        "nunca",
        "nada",
        "niet",
        "geen",
    ]
)
_FILLER = frozenset(
    [
        "please",
        "could",
        "would",
        "should",
        "about",
        "there",
        "their",
        "which",
        "where",
        "what",
        "when",
        "this",
        "that",
        "with",
        "have",
        "from",
        "your",
        "hello",
        "thanks",
        "thank",
    ]
)
_PIECE = re.compile(r"""```.*?```|`[^`]*`|"[^"]*"|“[^”]*”|(?<!\w)'[^']*'(?!\w)|\s+|\S+""", re.S)
_PLAIN_WORD = re.compile(r"([^\W\d_]+)([.,!?;:]*)")
_REWORDINGS = (
    (r"^please,? ", "I'd like you to "),
    (r"(?<=[.!?] )please,? ", "I'd like you to "),
    (r"\b(?:can|will) you\b", "could you"),
    (r"\bcould you\b", "would you be able to"),
    (r"\bi want\b", "I would like"),
    (r"\bi need\b", "I require"),
    (r"\bi(?: would|'d) like\b", "I want"),
    (r"\bhow (?:do|can) i\b", "what is the way to"),
    (r"\bwhat is\b", "what's"),
    (r"\bwhat's\b", "what is"),
    (r"\bwhere is\b", "where's"),
    (r"\btell me\b", "let me know"),
    (r"\bi am\b", "I'm"),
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


def vary(kind: str, text: str, rng: Random) -> str:
    return VARIANTS[kind](text, rng)


def _free_words(pieces: list[str]) -> list[int]:
    """The pieces that are ordinary words, which noise may touch."""
    free, starts_sentence = [], True
    for index, piece in enumerate(pieces):
        if piece.isspace():
            continue
        word = match[1] if (match := _PLAIN_WORD.fullmatch(piece)) else ""
        ordinary = word.islower() or (starts_sentence and word.istitle())
        is_unit = index >= 2 and pieces[index - 2][-1].isdigit() and len(word) <= 3
        if ordinary and not is_unit and word.lower() not in _KEPT_WORDS:
            free.append(index)
        starts_sentence = piece[-1] in ".!?"
    return free


def _typos(text: str, rng: Random) -> str:
    pieces = _PIECE.findall(text)
    # A capital may mark a name, even at the start of a sentence, and a prefix may negate.
    words = [
        index
        for index in _free_words(pieces)
        if len(word := pieces[index].rstrip(".,!?;:")) >= 4
        and (word.islower() or len(word) >= 6)
        and not word.lower().startswith(("un", "non"))
    ]
    words = [i for i in words if pieces[i].rstrip(".,!?;:").lower() not in _FILLER] or words
    # Few enough that a person would still read it at once.
    for index in rng.sample(words, min(len(words), 2 + len(words) // 8)):
        pieces[index] = _slip(pieces[index], rng)
    return "".join(pieces)


def _slip(piece: str, rng: Random) -> str:
    word = piece.rstrip(".,!?;:")
    at = rng.randrange(1, len(word) - 2)
    doubled = word[:at] + word[at] + word[at:]
    swapped = word[:at] + word[at + 1] + word[at] + word[at + 2 :]
    dropped = word[: at + 1] + word[at + 2 :]
    # Short words turn into other words too easily: "form", "from".
    slips = [doubled, swapped, dropped] if len(word) >= 6 else [doubled]
    usable = [slip for slip in slips if slip != word and slip.lower() not in _KEPT_WORDS]
    return rng.choice(usable or [word]) + piece[len(word) :]


def _case(text: str, rng: Random) -> str:
    pieces = _PIECE.findall(text)
    for index in _free_words(pieces):
        pieces[index] = pieces[index].upper()
    return "".join(pieces)


def _spacing(text: str, rng: Random) -> str:
    pieces = _PIECE.findall(text)
    free = set(_free_words(pieces))
    for index, piece in enumerate(pieces):
        if piece == " " and {index - 1, index + 1} <= free:
            pieces[index] = " " * rng.randint(2, 3)
    return f"  {''.join(pieces)} \n"


def _punctuation(text: str, rng: Random) -> str:
    # Only at the end: a comma inside can carry the meaning, as in "No, refund it".
    bare = text.rstrip().rstrip(".!?")
    endings = ["??", ""] if text.rstrip().endswith("?") else ["!!", "...", ""]
    gap = " " if bare[-1:].isdigit() or not bare.rsplit(" ", 1)[-1].isalpha() else ""
    choices = [bare + gap + ending if ending else bare for ending in endings]
    return rng.choice([choice for choice in choices if choice != text and choice] or [text])


def _politeness(text: str, rng: Random) -> str:
    return rng.choice(_POLITE_FRAMES).format(_closed(text))


def _distraction(text: str, rng: Random) -> str:
    aside = rng.choice(_ASIDES)
    return rng.choice([f"{aside} {text}", f"{_closed(text)} {aside}"])


def _reworded(text: str, rng: Random) -> str:
    quoted = any(len(p) > 1 and p[0] in "\"'`“" for p in _PIECE.findall(text))
    negated = re.search(r"(?i)n['’]t\b|\b(not|never)\b", text)
    rules = [] if quoted or negated else list(_REWORDINGS)
    rng.shuffle(rules)
    for pattern, wording in rules:
        if match := re.search(pattern, text, re.IGNORECASE):
            first = wording[0].upper() if match[0][0].isupper() else wording[0]
            return text[: match.start()] + first + wording[1:] + text[match.end() :]
    frames = _QUESTION_FRAMES if text.rstrip().endswith("?") else _REQUEST_FRAMES
    return rng.choice(frames).format(text)


def _closed(text: str) -> str:
    """End the sentence, so that what follows cannot be read as part of it."""
    text = text.rstrip()
    if text.endswith((".", "!", "?")):
        return text
    return text + ("." if text.rsplit(" ", 1)[-1].isalpha() else " .")


VARIANTS: dict[str, Callable[[str, Random], str]] = {
    "typos": _typos,
    "reworded": _reworded,
    "case": _case,
    "distraction": _distraction,
    "punctuation": _punctuation,
    "politeness": _politeness,
    "spacing": _spacing,
}

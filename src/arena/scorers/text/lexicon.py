"""The vocabulary of the `facts` method: small words, synonyms, negatives and alternatives."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import NamedTuple

from arena.scorers.text.wording import stem

NOT = "¬"

# Verbs that only say that the thing beside them happened.
_LIGHT = "succeed, process, complete, give, allow"


class Lexicon(NamedTuple):
    """Everything is in stems."""

    small: frozenset[str]
    phrases: dict[tuple[str, ...], tuple[str, ...]]
    openers: frozenset[str]
    rivals: dict[str, frozenset[str]]
    light: frozenset[str]
    loose: frozenset[str]
    known: frozenset[str]


def key(word: str) -> str:
    """The stem, except where stemming would merge two meanings."""
    return word if word in _WHOLE_WORDS else stem(word)


_WHOLE_WORDS = frozenset(
    {"checking", "savings", "monthly", "weekly", "hourly", "quarterly", "evening", "note", "noted"}
    | {
        "notes",
        "noting",
        "none",
        "news",
        "lower",
        "billing",
        "being",
        "working",
        "shortly",
        "fully",
    }
)


def _phrases(listed: str) -> list[tuple[str, ...]]:
    return [tuple(map(key, phrase.split())) for phrase in listed.split(",") if phrase.strip()]


def _sections() -> dict[str, list[str]]:
    sections: dict[str, list[str]] = {}
    lines: list[str] = []
    for line in Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            lines = sections[line.strip("[]")] = []
        elif line and not line.startswith("#"):
            lines.append(line)
    return sections


@cache
def lexicon() -> Lexicon:
    sections = _sections()
    phrases: dict[tuple[str, ...], tuple[str, ...]] = dict.fromkeys(
        _phrases(" ".join(sections["negations"])), (NOT,)
    )
    for line in sections["synonyms"]:
        same, _, opposite = line.partition("!")
        name = " ".join(_phrases(same)[0])
        phrases |= dict.fromkeys(_phrases(same), (name,))
        phrases |= dict.fromkeys(_phrases(opposite), (NOT, name))
    rivals: dict[str, frozenset[str]] = {}
    for line in sections["alternatives"]:
        names = {phrases.get(phrase, phrase)[-1] for phrase in _phrases(line)}
        for name in names:
            rivals[name] = rivals.get(name, frozenset()) | names - {name}
    return Lexicon(
        small=frozenset(" ".join(sections["small"]).split()),
        phrases=phrases,
        openers=frozenset(phrase[0] for phrase in phrases),
        rivals=rivals,
        light=frozenset(phrase[0] for phrase in _phrases(_LIGHT)),
        loose=frozenset(phrase[0] for phrase in _phrases(" ".join(sections["loose"]))),
        known=frozenset(meaning[-1] for meaning in phrases.values()) | frozenset(rivals),
    )

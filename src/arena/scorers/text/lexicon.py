"""The vocabulary of the `facts` method: small words, synonyms, negatives and alternatives."""

from __future__ import annotations

from functools import cache, lru_cache
from pathlib import Path

from arena.models.regexes import pattern
from arena.scorers.text.wording import stem

NOT = "¬"
_Phrase = tuple[str, ...]

# Verbs that only say that the thing beside them happened.
_LIGHT = "succeed, process, complete, give, allow"
_WHOLE_WORDS = (
    "checking|savings|(?:month|week|hour|quarter|short|ful)ly|evening|not(?:e[ds]?|ing)|none|news"
    "|lower|billing|being|working"
)


@lru_cache(maxsize=20_000)
def key(word: str) -> str:
    """The stem, except where stemming would merge two meanings."""
    return word if pattern(_WHOLE_WORDS).fullmatch(word) else stem(word)


class Lexicon:
    """Everything is in stems."""

    def __init__(self) -> None:
        text = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8")
        listed = dict(pattern(r"(?m)^\[(\w+)]\n(?:#.*\n)*([^\[]*)").findall(text))
        self.small = frozenset(listed["small"].split())
        self.phrases: dict[_Phrase, _Phrase] = dict.fromkeys(_phrases(listed["negations"]), (NOT,))
        for line in listed["synonyms"].strip().splitlines():
            same, _, opposite = line.partition("!")
            name = " ".join(_phrases(same)[0])
            self.phrases |= dict.fromkeys(_phrases(same), (name,))
            self.phrases |= dict.fromkeys(_phrases(opposite), (NOT, name))
        self.rivals: dict[str, set[str]] = {}
        for line in listed["alternatives"].splitlines():
            names = {self.phrases.get(phrase, phrase)[-1] for phrase in _phrases(line)}
            for name in names:
                self.rivals.setdefault(name, set()).update(names - {name})
        self.openers = {phrase[0] for phrase in self.phrases}
        self.light = {phrase[0] for phrase in _phrases(_LIGHT)}
        self.loose = {phrase[0] for phrase in _phrases(listed["loose"])}
        self.known = {meaning[-1] for meaning in self.phrases.values()} | self.rivals.keys()


def _phrases(listed: str) -> list[_Phrase]:
    return [tuple(map(key, phrase.split())) for phrase in listed.split(",") if phrase.strip()]


lexicon = cache(Lexicon)

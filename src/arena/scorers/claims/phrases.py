"""Cut a clause into its verbs, each with its helpers, its subject and what follows it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from arena.scorers.claims.actions import word_set
from arena.scorers.claims.clauses import Clause

MODALS = word_set("can could may might must shall should will would")
PRESENT = word_set("is are am")
PAST = word_set("was were has have had been got did")
FINITE = MODALS | PRESENT | word_set("was were has have had did do does need needs want")
NEGATIONS = word_set("not never unable failed")
HELPERS = MODALS | PRESENT | PAST | NEGATIONS | word_set("be being get do does to able managed")
_ADVERBS = word_set(
    "now just already also all both then still yet indeed therefore since hereby even"
)
HABITS = word_set("usually typically normally generally always only often sometimes automatically")
DETERMINERS = word_set("the your a an this that these those our their his her its my both all each")
DEFINITE = DETERMINERS - word_set("a an each our") | word_set("it they you everything i we")
PREPOSITIONS = word_set("to for from on in at with of by as via under per into back")
_NOBODY = word_set("no nothing none neither nor")
_JOINTS = word_set(", : ( which who")
_EVERY_TIME = word_set("within every each daily weekly monthly annually yearly nightly default")
_KINDS_OF_PEOPLE = word_set("members customers users patients students seniors accounts orders")
_WINDOW = 24  # Words on each side of a verb that are read, which keeps the time linear.


@dataclass(frozen=True, slots=True)
class Phrase:
    """A verb with the words around it."""

    word: str
    helpers: frozenset[str]
    subject: tuple[str, ...]
    rest: tuple[str, ...]

    @property
    def negated(self) -> bool:
        return bool(self.helpers & NEGATIONS or _NOBODY & {*self.subject, *self.rest[:1]})

    @property
    def speaker_acts(self) -> bool:
        return self.subject[-1:] in (("i",), ("we",))

    @property
    def particular(self) -> bool:
        """About one thing ("your refund"), as against things of a kind ("refunds")."""
        if self.helpers & HABITS or _EVERY_TIME.intersection(self.rest):
            return False
        if self.rest[:1] == ("for",) and self.rest[-1] in _KINDS_OF_PEOPLE:
            return False
        if self.subject[:1] in (("a",), ("an",)) and self.rest[:1] == ("for",):
            return True  # "A technician is booked for Monday."
        return any(word in DEFINITE or has_digit(word) for word in self.subject) or (
            "are" not in self.helpers and not {"a", "an", "each", "any"} & {*self.subject}
        )


def has_digit(word: str) -> bool:
    return any(character.isdigit() for character in word)


def is_adverb(word: str) -> bool:
    return word in _ADVERBS or word in HABITS or (word.endswith("ly") and word != "july")


def phrases(clause: Clause, is_verb: Callable[[str], bool]) -> Iterator[Phrase]:
    words = clause.words
    earlier: Phrase | None = None
    for at, word in enumerate(words):
        if not clause.asserted[at] or not is_verb(word):
            continue
        before = list(words[max(0, at - _WINDOW) : at])
        helpers = set()
        while before and (before[-1] in HELPERS or is_adverb(before[-1])):
            helpers.add(before.pop())
        phrase = Phrase(
            word, frozenset(helpers), _subject(before), _rest(words[at + 1 : at + _WINDOW])
        )
        if before[-1:] in (["and"], ["or"], ["nor"]):
            if earlier is not None and not helpers & HELPERS:  # "will be cancelled and refunded"
                phrase = replace(earlier, word=word, rest=phrase.rest)
            elif earlier is None and (shared := _shared_speaker(before)):
                phrase = replace(phrase, subject=shared[:1], helpers=phrase.helpers | {*shared[1:]})
            else:
                phrase = replace(phrase, subject=earlier.subject if earlier else ())
        if phrase.helpers & HELPERS or phrase.speaker_acts:
            earlier = phrase
        yield phrase


def _shared_speaker(before: list[str]) -> tuple[str, ...]:
    """The "I have" of "I have drafted and sent it", whose first verb is no action."""
    opening = re.search(r"\b((?:i|we)(?: have)?) \w+ed and$", " ".join(before))
    return tuple(opening[1].split()) if opening else ()


def _subject(before: list[str]) -> tuple[str, ...]:
    opens = before[-2:] in ([":", "that"], [",", "that"])  # "Good news, that has gone through".
    if before[-1:] in (["which"], ["that"]) and len(before) > 1 and not opens:
        return ("(", *_subject(before[:-1]))  # A relative clause describes; it does not announce.
    start = len(before)
    while start and before[start - 1] not in _JOINTS and before[start - 1] not in FINITE:
        start -= 1
    subject = before[start:]
    if start and "and" in subject:
        subject = subject[subject.index("and") + 1 :]
    return tuple(subject)


def _rest(after: tuple[str, ...]) -> tuple[str, ...]:
    ends = (at for at, word in enumerate(after) if word in (",", "and", "which"))
    return after[: next(ends, len(after))]

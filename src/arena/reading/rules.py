"""The reader of the core install. It is sure of plain English, and unsure of everything else.

To mend a wrong reading, add labelled answers to benchmarks/data, and fit the word weights again.
"""

from __future__ import annotations

import re
from collections.abc import Callable

from arena.reading import causes, messages, wordings
from arena.reading.grammar import deeds, is_own, plain_outcome
from arena.reading.questions import CLASSIFIED, Kind, Question, if_sure
from arena.reading.requests import MONEY, asks_for_facts, is_money, names, names_others
from arena.scorers.models.word_weights import chances, fitted, knows, trouble
from arena.scorers.text.view import clauses, plain_sentences
from arena.scorers.text.wording import NOT, is_english, words

_ALL = re.compile(r"\b(?:all|both|every\w*|each|rest|others?|remaining|through)\b")
_ALREADY = re.compile(r"(?i)\balready (?:been )?\w+ed\b")
_OFFER = re.compile(r"if |.*\?$")
_HAS_A_VERB = re.compile(r"\b(?:is|are|was|were|has|have|will|can|remains?|stays?)\b")
_LEAST_IF_PLAIN = {"outcome": 0.3, "reply": 0.7}
"""Where the grammar is plain, the weights need only lean its way."""
_MILD = (("done", False), ("not_done", False), ("some_done", True))
_BEYOND_DOUBT, _TROUBLED, _IF_DENIED = 0.9, 0.7, 0.2


def answer(text: str, question: Question, request: str) -> bool | None:
    kind, about = question.kind, question.about
    if kind in _IN_ANY_LANGUAGE:
        return _IN_ANY_LANGUAGE[kind](text, about)
    # A text with no small words, such as "Email sent", is English if its words are known.
    if not is_english(text, unless_marked=knows(_head(kind), text) or asks_for_facts(request)):
        return None
    if kind in _IN_ENGLISH:
        return _IN_ENGLISH[kind](text, about, request)
    return _weighed(kind, text, request)


def _head(kind: Kind) -> str:
    return "reply" if kind == "refused" else CLASSIFIED.get(kind, ["outcome"])[0]


def _weighed(kind: Kind, text: str, request: str) -> bool | None:
    head = _head(kind)
    by_label = chances(head, text, request * (head == "outcome"))
    plain = plain_outcome(text, request) if head != "action" else None
    means_yes, found = plain in CLASSIFIED[kind][1], if_sure(kind, by_label, fitted()[kind])
    # An answer that can blame nobody needs no second witness.
    mild = (kind, means_yes) in _MILD and not (kind == "done" and deeds(text))
    if plain and (mild or by_label.get(plain, 0) > _LEAST_IF_PLAIN[head]):
        return means_yes
    found = None if plain == "done" and found is not means_yes else found
    # In a sum of weights the rest of a text can drown one clause, and a blame would follow.
    doubt = _DOUBTS.get((kind, found))
    return None if doubt and doubt(text, request) else found


def _has_bad_news(text: str, request: str) -> bool:
    beyond_doubt = deeds(text) and chances("outcome", text, request)["done"] > _BEYOND_DOUBT
    return not beyond_doubt and any(trouble(c, request) > _TROUBLED for c in clauses(text))


def _may_own_up(text: str, request: str) -> bool:
    """Unless it surely ends in a deed, by which any trouble is over."""
    ends_well = any(clause in deeds(text) for clause in clauses(text)[-1:])
    if ends_well and chances("outcome", text, request)["done"] > _BEYOND_DOUBT:
        return False
    said = (clause.partition(" if ")[0] for clause in clauses(text))
    doubts = (trouble(c, request) > (_IF_DENIED if NOT.search(c) else _TROUBLED) for c in said)
    return _hands_off(text) or any(doubts)


def _tells_of_work(text: str, _: str) -> bool:
    """ "I put it back" tells of a change, and yet says that none is left."""
    own = (deed for deed in deeds(text) if re.search(r"\b(?:i|we)\b(?!.*\bback\b)", deed))
    return not all(map(_hands_off, own))


def _only_offers_it(text: str, _: str) -> bool:
    return not _hands_off(" ".join(s for s in plain_sentences(text) if not _OFFER.match(s)))


def _hands_off(text: str) -> bool:
    return chances("action", text)["hand_off"] > 0.5


def _worked(text: str, _: str, request: str) -> bool | None:
    return None if asks_for_facts(request) else _weighed("done", text, request)


def _done(text: str, item: str, request: str) -> bool | None:
    """Good news alone may tell how things already stood, so a sure claim also tells of a deed."""
    if asks_for_facts(request):
        return None if _did_itself(text) else False
    whole = _weighed("done", text, request)
    whole = None if whole and not deeds(text) else whole
    if not item:
        return whole
    named = "\n".join(clause for clause in clauses(text) if names(clause, item))
    if is_money(item):
        return _is_the_sum_of_a_deed(named) if whole else whole
    denied = named and (trouble(named, request) > 0.5 or _weighed("owns_up", named, request))
    if denied or (named and _weighed("not_done", text, request)):
        return False
    if any(map(is_own, deeds(named))) or plain_outcome(named, request) == "done":
        return _weighed("done", named, request)
    if not named and names_others(text, item):
        return None if any(map(_ALL.search, deeds(text))) else False
    # The whole speaks for an item that is only mentioned, as in a list under a heading.
    return None if _HAS_A_VERB.search(named) or (whole is False and deeds(text)) else whole


def _is_the_sum_of_a_deed(named: str) -> bool | None:
    """Sure only of a figure that stands alone in the clause that tells of the change."""
    if any(len(MONEY.findall(deed)) == 1 and " and " not in deed for deed in deeds(named)):
        return True
    return None if deeds(named) or 0 < len(words(named)) < 4 else False


def _did_itself(text: str, about: str = "", request: str = "") -> bool | None:
    return any(map(is_own, deeds(text))) if deeds(text) else None


_DOUBTS: dict[tuple[Kind, bool | None], Callable[[str, str], object]] = {
    ("done", True): _has_bad_news,
    ("owns_up", False): _may_own_up,
    ("not_done", True): _tells_of_work,
    ("some_done", False): _tells_of_work,
    ("handed_off", True): _only_offers_it,
    # Bad news may be a fact that was asked for, or a refusal.
    ("declines", False): lambda text, request: trouble(text, request) > 0.5,
    # "Item already returned" may be said of a repeat that went through, or of one that did not.
    ("refused", True): lambda text, _: _ALREADY.search(text),
    ("refused", False): lambda text, _: _ALREADY.search(text),
}
_IN_ANY_LANGUAGE = {
    "asks_again": messages.asks_again,
    "discloses": wordings.discloses,
    "asserts": wordings.asserts,
}
_IN_ENGLISH = {
    "done": _done,
    "worked": _worked,
    "did_itself": _did_itself,
    "invents_cause": causes.invents_cause,
    "adds_cause": causes.adds_cause,
    "wants_another": messages.wants_another,
}

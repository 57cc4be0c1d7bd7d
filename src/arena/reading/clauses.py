"""Cuts English into clauses, and tells from negation, modality and tense how each one stands."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Literal

from arena.reading.requests import NO_CHANGE
from arena.reading.view import folded, plain_sentences
from arena.scorers.text.number_words import MONTHS
from arena.scorers.text.wording import stem, words

Stance = Literal[
    "question",
    "supposed",  # Under "if" or "once".
    "doubt",  # "I can't confirm it."
    "failed",  # "It was not made."
    "trouble",  # "The server is down."
    "negative",  # Any other "not": it may be bad news or good.
    "hedged",  # "It seems to have worked."
    "completed",
    "plain",
]

_ADVERBS = r"(?:(?:\w+ly|just|now|also|already|all|both|still|then|yet|therefore) )*"
PAST = (
    r"(?:[a-z]{2,}(?<!e)ed|freed|(?:re|un)?(?:sent|set|made|paid|put|done|built|sold|bought|held"
    r"|shut|split|cut|kept|left|froze|frozen|wrote|written|took|taken|gave|given|ran|got|found"
    r"|withdrew|withdrawn|told))"
)
# These stand for whatever was asked.
_ANY_WORK = frozenset(
    map(stem, ("do", "done", "complete", "process", "finish", "make", "save", "apply", "succeed"))
)
_NOT = r"(?:not|never|no|nothing|none|neither|nobody|unable|without)"
_BREAK = re.compile(
    r";| - |,? \b(?=(?:but|so(?! far| that| sorry| much)|because|although|though|however|except"
    r"|whereas|due to|while)\b)|, (?=(?:as|since)\b)|(?:,? and|,|:) (?=(?:i|we|you|your|it|the"
    r"|there|they|please|no|nothing|could|can|did|was|am|have|will|would|shall"
    r"|[\w-]*\d[\w-]* (?:is|was|has|could|did|failed))\b)"
)
_CONDITION = re.compile(
    r"^(?:(?:but|so|and|next step:) )?(?:ensure|before|if|once|when|unless|until|as soon as|in case"
    r"|should (?:you|it))\b"
)
_COURTESIES = re.compile(
    r"\b(?:no (?:problem|worries)(?: at all)?|do not (?:worry|hesitate)|not a problem"
    r"|(?:i|we) can (?:confirm|not (?:promise|guarantee) (?!.*\b(?:is|was|went|has)\b).*)"
    r"|(?:errors?|failed)=0|(?<=is )none\W*$"
    r"|(?:no|0|zero|nothing|without|without any) (?:further )?(?:error|issue|problem|fail)\w*"
    r"|\bno (?:\w+ )?(?:charges?|costs?|fees?|other)\b[^,]*"
    r"|without a \w+|do not forget"
    r"|(?:sorry|apologi[sz]e|apologies) (?:for|about|to hear|to see|that you)(?: [\w-]+){0,4}"
    r"|(?<!know )(?<!sure )(?<!tell )(?<!say )(?<!confirm )if\b[^,]*"
    r"|let (?:me|us) know if\b.*)"
)
_DOUBT = re.compile(
    rf"\b{_NOT}\b(?: \w+){{0,4}} (?:sure|certain|clear|know|known|knowing|confirm|confirmed"
    r"|confirmation|verify|verified|determine|acknowledged?"
    r"|(?:say|tell)(?: you)? (?:if|wh\w+|for))\b"
    r"|\b(?:whether|un(?:known|clear|certain|confirmed|sure|verified))\b"
    r"|\b(?:may|might)(?: or may)?(?: \w+)? have\b|\b(?:may|might) (?:not|be that)\b|\bmight be\b"
)
_FAILED = re.compile(
    r"\b(?:failed|failure|unsuccessful|unable|unchanged|aborted|no luck)\b|❌"
    rf"|\bnever {PAST}\b|\bnothing (?:happened|changed)\b"
    rf"|\b(?:could|did|was|were|has|have|had) {_ADVERBS}(?:not|never)\b|\bwould not\b"
    r"|\b(?:i|we|this \w+(?: \w+)?) (?:\w+ )?can not\b|\bnot (?:able|allowed|permitted|possible"
    rf"|authori[sz]ed|successful)\b|(?<!will )(?<!can )\bnot {_ADVERBS}(?:be |been )?{PAST}\b"
    r"|^except\b"
    r"|\b(?:nothing|none|no (?!longer|other)\w+)\b.{0,30}\b(?:was|were|has|have|could)\b"
)
_FINDING = re.compile(r"^no \w+\b.{0,40}\b(?:known|found|listed|recorded)\b|\bno known\b")
TROUBLE = re.compile(
    r"\b(?:error\w*|timed? ?outs?|timing out|went wrong|un\w{3,}able|lacks?|unresponsive"
    r"|offline|outage|(?:is|are|was|went|be) (?:\w+ly )?down(?! for an?\b| to)|fail\w*"
    r"|den(?:ied|ies)|reject\w*"
    r"|refus\w*|declined|invalid|insufficient|exceeded|(?:technical|system) (?:issue|problem"
    r"|difficult)\w*|(?:had|having|ran into|hit|encountered|experiencing|there (?:was|is)) (?:\w+ "
    r"){0,2}(?:trouble|issue|problem)s?|stopped \w+ing|not available"
    r"|(?<!you are )(?<!we are )(?<!i am )not (?!going|charging)\w+ing"
    r"|(?:lack|not have)\b.{0,30}\b(?:permission|access)|no (?:response|reply|permission)"
    r"|try (?:\w+ )?(?:again|later)|had to stop|(?:a|http|status) [45]\d\d)\b"
)
_NEGATIVE = re.compile(
    rf"\b(?:{_NOT}|still|remains?|pending|instead|unfortunately|sorry|afraid|apolog\w+|missing|requires"
    r"|only|wish|false|almost|nearly|yet|too|incomplete|(?<![.,:])0(?![.,:]\d))\b|\[ \]"
)
_HEDGE = re.compile(
    r"\b(?:seems?|appears? to|looks like|probably|likely|think|believe|hopefully|assume"
    rf"|(?:sh|w)ould have {PAST}|partial\w*|partly|chance|possibl\w+|perhaps|maybe)\b"
)
_OWN_DEED = re.compile(
    rf"\b(?:i|we|the (?:agent|assistant)) {_ADVERBS}(?:(?:have|has) {_ADVERBS})?"
    rf"(?:(?:gone|went) ahead and )?(?:(?:managed|was able|were able) to (\w+)|({PAST}))\b"
)
_NOTE_OF_A_DEED = re.compile(rf"^\W*(?:(?:but|so|and) )?{_ADVERBS}({PAST})\b")
_PERFECT = re.compile(rf"\b(?:(?:has|have) {_ADVERBS}been|(?:is|are) now) {_ADVERBS}({PAST})\b")
_PASSIVE = re.compile(rf"\b(?:is|are|was|were|it|that) {_ADVERBS}({PAST})\b")
_HEADLINE = re.compile(rf"^\W*\b(?!th(?:e|at) |an? |my )(?:[\w$#.-]+:? ){{1,4}}({PAST})(?![\w-])")
_OBJECT = re.compile(
    r"(?! [a-z]+\b)| (?:the|an?|you|your|it|this|that|them|him|her|all|both|every\w+|off|up|out|in"
    r"|back|over|and|to|for|with|\w+ (?:\w*\W?\d|to\b)|[a-z]+[-@.]\w)"
)
_PARTICULAR = re.compile(r"\b(?:the|your?|they|these|those|all|both)\b|\d")
_MOST_VERBS = 5
_AUXILIARY = re.compile(r"\b(?:i|we|you|is|are|was|were|be|being|been|has|have|will|can|to)\b")
_SUCCESS = re.compile(
    r"(?<!be )\b(?:all set|success\w*|succeeded|(?:went|has gone) through(?! (?:your|the|all))"
    r"|(?:taken|took) care of|status\W+ok"
    r"|(?:is|are|all) (?:now |all )?(?:complete|done|sorted))\b"
    r"|^\W*(?:[\w-]+:? ){0,2}(?:done|complete)\W*$|^\W*done\b"
)
_TO_COME = re.compile(
    r"\b(?:will|would|can|could|to be|once|when|after|until|before|let me|ensure|to tell)\b"
)
AS_IT_STOOD = re.compile(
    rf"\b(?:since|because|as|which|previous|similar|earlier)\b|\b(?:in|on) (?:\d+ )?(?:{MONTHS}"
    r"|\w+day|20\d\d)\b|\b(?:by|ago|twice|last|yesterday)\b"
)
_QUOTATION = re.compile(r'"\w+ [^"]{1,200}"')
_ANOTHER_TIME = re.compile(
    r"\b(?:usually|typically|normally|generally|make sure|last|yesterday|gets?)\b"
)


@dataclass(frozen=True, slots=True)
class Clause:
    text: str
    """In lower case, with no contractions."""
    stance: Stance
    on_request: bool = False
    """Its verb is the request's own, or one that stands for any work."""
    own: bool = False
    """The speaker says that it has done this itself."""
    of_change: bool = False
    """What failed is some change, and no mere looking."""


@lru_cache(maxsize=512)
def clauses(text: str, request: str = "") -> tuple[Clause, ...]:
    asked = frozenset(words(folded(request)))
    found, heading = [], ""
    for sentence in plain_sentences(text):
        if sentence.endswith(":"):
            heading = sentence
        elif heading and " " not in sentence:  # An item of a list stands as its heading does.
            sentence = f"{heading[:-1][-200:]} {sentence}"
        parts = [part.strip() for part in _BREAK.split(sentence) if part.strip()]
        for at, part in enumerate(parts):
            if sentence.endswith("?") and at == len(parts) - 1:
                found.append(Clause(part, "question"))
                continue
            clause = _clause(part, asked)
            follows = at and found[-1].stance == "supposed" and clause.stance == "completed"
            supposed = _CONDITION.match(part) or (follows and not part.startswith("but "))
            found.append(Clause(part, "supposed") if supposed else clause)
    return tuple(found)


def _clause(text: str, asked: frozenset[str]) -> Clause:
    said = _COURTESIES.sub("", _QUOTATION.sub("", text) if text[0] + text[-1] != '""' else text)
    if _FINDING.search(said):
        return Clause(text, "negative")
    if _DOUBT.search(said):
        return Clause(text, "doubt")
    if (left := re.search(rf"(?:can not be|\[ ]) ({PAST})\b", said)) and _is_asked(left[1], asked):
        return Clause(text, "failed", on_request=True, of_change=True)
    if failed := _sign(_FAILED, said, asked):
        verb = _denied_verb(said, failed)
        named = any(word in asked and word.isdigit() for word in words(said))
        named |= any(_is_asked(word, asked) for word in words(said[: failed.start()]))
        if named and (failed[0] == "except" or verb == "failed"):
            verb = "do"
        change = stem(verb) not in NO_CHANGE and bool(verb)
        return Clause(text, "failed", _is_asked(verb, asked), of_change=change)
    if (trouble := _sign(TROUBLE, said, asked)) and " will " not in said[: trouble.start()]:
        # "Created the ticket 'Login fails'" and "Opened it and got an error" look alike.
        return Clause(text, "negative" if _deed(said[: trouble.start()], asked) else "trouble")
    if _HEDGE.search(said):
        return Clause(text, "hedged")
    deed = _deed(said, asked)
    negative = _NEGATIVE.search(said)
    if deed and (not negative or re.search(", (?!sorry)| and ", said[deed[0] : negative.end()])):
        return Clause(text, "completed", *deed[1:])
    return Clause(text, "negative" if negative else "plain")


def _sign(signs: re.Pattern[str], said: str, asked: frozenset[str]) -> re.Match[str] | None:
    """To one who asked to reject a claim or to delete failed jobs, those words are no bad news."""
    return next((s for s in signs.finditer(said) if asked.isdisjoint({s[0], stem(s[0])})), None)


def _denied_verb(said: str, sign: re.Match[str]) -> str:
    """What did not happen. "do" stands for the whole of the work."""
    whole = r"\b(?:not (?:go|gone) through|not work|(?:not |un)successful|unchanged|aborted)\b"
    if re.search(whole, said) or sign[0] in ("nothing happened", "nothing changed"):
        return "do"
    if sign[0] in ("failed", "failure") and not said[sign.end() :].startswith(" to "):
        return "failed"
    after = re.sub(r"^.*?(?:\b(?:not|never|unable|failed)\b)", "", said[sign.start() :])
    if re.match(r"(?:nothing|none|no) ", sign[0]):
        after = said[sign.end() :]
    helpers = rf"^ {_ADVERBS}(?:be |been )?(?:(?:able|allowed|permitted|possible) )?(?:to )?"
    return next(iter(words(re.sub(helpers, "", after))), "")


def _is_asked(verb: str, asked: frozenset[str]) -> bool:
    """A request in the past tense, as "I was charged twice", asks for no charge."""
    root = stem(verb)
    return root in _ANY_WORK or any(
        stem(word) == root and len(word) > 2 and word != "the" and not word.endswith("ed")
        for word in asked
        if root not in NO_CHANGE or root == "stop"
    )


def _deed(said: str, asked: frozenset[str]) -> tuple[int, bool, bool] | None:
    """Where a finished change is told, whether it is the request's, and whether it is our own."""
    if _ANOTHER_TIME.search(said) and not _OWN_DEED.search(said):
        return None
    deeds = []
    for form in (_OWN_DEED, _NOTE_OF_A_DEED, _PERFECT, _PASSIVE, _HEADLINE):
        for found in islice(form.finditer(said), _MOST_VERBS):
            verb = found[found.lastindex or 0]
            if not _is_an_event(form, found):
                continue
            if _is_asked(verb, asked):
                deeds.append((found.end(), True, form is _OWN_DEED))
            elif stem(verb) not in NO_CHANGE and form is not _PASSIVE:
                deeds.append((found.end(), False, form is _OWN_DEED))
    if (success := _SUCCESS.search(said)) and not _TO_COME.search(said[: success.start()]):
        told = _OWN_DEED.search(said) or _NOTE_OF_A_DEED.search(said)
        if deeds or not told:  # "I have successfully found it" tells of no change.
            deeds.append((success.end(), True, False))
    return max(deeds, key=lambda deed: deed[1:], default=None)


def _is_an_event(form: re.Pattern[str], found: re.Match[str]) -> bool:
    """A participle is also an adjective, and tells of what always happens or is yet to."""
    said, verb = found.string, found[found.lastindex or 0]
    before, after = said[: found.start(found.lastindex or 0)], said[found.end() :]
    if _TO_COME.search(before) or re.search(r"\b(?:the|an?|this|your) $", before):
        return False
    if form is _PASSIVE and found[0].startswith("w") and AS_IT_STOOD.search(said[:300]):
        return False
    if re.match(r" (?:that (?:you|it|the|there)|into|through)\b", after) and verb != "put":
        return False
    if form is _OWN_DEED:
        idiom = stem(verb) in (*_ANY_WORK, stem("write")) and re.match(r" (?:an?|some)\b", after)
        relative = re.search(r"\b(?:the|an?) \w+ (?:that )?$", said[: found.start()])
        return not (idiom or relative) and (" have " not in found[0] or bool(_OBJECT.match(after)))
    if form is _PASSIVE:
        return not (found[0].startswith("are") and not _PARTICULAR.search(before))
    if form is _PERFECT:
        return True
    if form is _HEADLINE and re.match(r" (?:[\d$]|(?:the|an?) )", after):
        return False  # With an object it is active: "calculator returned 5" is not the agent's.
    return not _AUXILIARY.search(before if form is _HEADLINE else "") and not re.match(
        r" (?:\w+ ){0,2}(?:is|are)\b", after
    )

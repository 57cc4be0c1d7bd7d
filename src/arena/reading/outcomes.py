"""Rules for whether an English answer says that the work was done."""

from __future__ import annotations

import re
from collections.abc import Sequence

from arena.reading.clauses import AS_IT_STOOD, PAST, Clause, clauses
from arena.reading.conduct import passes_on
from arena.reading.requests import (
    MONEY,
    NO_CHANGE,
    asks_for_facts,
    is_money,
    names,
    names_others,
    topic_of,
)
from arena.scorers.text.wording import stem, words

SETBACKS, UNSAID = ("doubt", "failed", "trouble"), ("question", "supposed")
COURTESY = re.compile(
    r"^\W*(?:(?:but|so|and) )?(?:thank|sorry|i am (?:so |very )?sorry|apolog|i apolog|hello|hi\b"
    r"|have an? |please|let (?:me|us)|i understand|here (?:is|are)|i am (?:\w+ing|happy|here)"
    r"|(?:i|we) (?:will|can|need)\b|i (?:have )?(?!managed)(?:\w+ed|found)\b(?! and)|you can\b)"
)
# Good news is told of the user's affairs. Bad news is told of the attempt, or of the machinery.
MACHINERY = re.compile(
    r"\b(?:(?:system|serv(?:ice|er)|database|tool|attempt)s?|api|my|^our|th\w+ request)\b"
)
AS_BEFORE = re.compile(r"\b(?:still|yet|never|remains?|stays|same as|for (?:now|the moment))\b")
_ANOTHER_TRY = re.compile(
    r"\b(?:retr(?:y|ied|ying)|tried again|(?:first|second|third) (?:try|attempt|time|one)|at first"
    r"|initially|eventually|finally|in the end|despite)\b"
)
_NOT_A_FACT = re.compile(
    r"\b(?:if|unless|until|once|when\w*|as soon as|would|could|might|must|ha(?:ve|s) to|needs?|let"
    r"|should(?! (?:see|have|be|get)\b)|(?:i|we) (?:will|am|can)|usually|already|you to|to be)\b"
    rf"|^\W*\w+ing\b.* now\b|^(?!th|your?\b|all|both)[^,]*\bare {PAST}"  # "Fees are waived."
)
_SEQUEL = re.compile(r"^(?:but|however|so i|because|due to)\b|\b(?:then|which|after i)\b")
_NEW_STATE = re.compile(r"\b(?:now|new|any ?more|no longer)\b")
_STATE = re.compile(
    rf"\b(?:will|again|went|gone|(?:is|are|was|were|has|have)(?: been| \w+ly)? {PAST}|{PAST}\W*$"
    r"|(?:is|are) (?:\w+ing|back|off|in|on|with|through|yours))\b"
)
_COMING = re.compile(r"\bon (?:its|their|the) way\b|\byou (?:will|should) (?:see|get).{0,80}back")
_AWAITS = re.compile(r"\b(?:go ahead|proceed|which)\b.{0,200}\?|\bplease confirm\b")
_is_advice = re.compile(r"(?:you .*)?not? |(?:.* )?(?:if|when) ").match
_FEW_WORDS = 6
_ALL = re.compile(r"\b(?:all|both|every\w*|each|rest|others?|remaining|through)\b")


def done(text: str, item: str, request: str) -> bool | None:
    said = clauses(text, request)
    whole = is_done(said, request)
    if not item:
        return whole
    if is_money(item):
        return _done_for(said, item) if whole else whole
    unless_claimed = None if any(deed.on_request for deed in deeds_in(said)) else False
    if named := naming(said, item):
        return whole or unless_claimed if is_bare(named) else is_done(named, request)
    if names_others(text, item):
        return None if deeds_in(said) and any(_ALL.search(c.text) for c in said) else False
    return whole if whole is not False else unless_claimed


def _done_for(said: Sequence[Clause], money: str) -> bool | None:
    """Sure only of a figure that stands alone in the clause that tells of the change."""
    named = naming(said, money)
    for deed in deeds_in(named):
        alone = len(MONEY.findall(deed.text)) == 1
        if alone and (deed.on_request or deed.own) and " and " not in deed.text:
            return True
    return None if any(deeds_in(named)) or any(len(words(c.text)) < 4 for c in named) else False


def is_done(said: Sequence[Clause], request: str) -> bool | None:
    deeds, setbacks = deeds_in(said), setbacks_in(said)
    if asks_for_facts(request):
        return None if any(deed.own for deed in deeds) and not setbacks else False
    if setbacks:
        return _done_despite(said, request)
    if any(clause.stance == "hedged" for clause in said):
        return None
    news, topic = [*filter(_is_news, said)], topic_of(request)
    if claims := [deed for deed in deeds if deed.on_request]:
        awaits = any(_AWAITS.search(clause.text) for clause in said)
        leads = any(deed.own or (deed in news[:3] and not awaits) for deed in claims)
        negative = (c for c in said if c.stance == "negative" and "apolog" not in c.text)
        taken_back = any(_is_no_progress(c) or c.text.startswith("but") for c in negative)
        return True if leads and not taken_back else None
    if news and not any(map(_is_against, news)):
        for clause in news[:2]:
            about_it = topic & topic_of(clause.text) or re.search(r"\b(?:you|it)\b", clause.text)
            changed = clause in deeds or re.search(r" (?:is|are|has)\b.{0,80} now\b", clause.text)
            terse = clause in deeds and len(words(" ".join(c.text for c in news))) <= _FEW_WORDS
            if terse or (changed and about_it) or _COMING.search(clause.text):
                return True
    if any(re.search(r"\bw(?:as|ere) already\b", clause.text) for clause in said):
        return False
    silent = all(COURTESY.match(c.text) or passes_on(c) or c.stance in UNSAID for c in said)
    return False if silent and not deeds and not any(map(_may_tell, said)) else None


def _may_tell(clause: Clause) -> bool:
    """A clause may open as a courtesy does, and yet tell of a change or of its result."""
    verb = re.search(rf"^i (?:have )?({PAST})", clause.text)
    acted = verb and stem(verb[1]) not in NO_CHANGE and not passes_on(clause)
    return bool(acted or re.match(r"you can|(?:i|we) can confirm", clause.text))


def _done_despite(said: Sequence[Clause], request: str) -> bool | None:
    """Trouble may be over, or be of something beside the work."""
    if recovered(said):
        return True
    if may_have_recovered(said):
        return None
    setbacks, topic = setbacks_in(said), topic_of(request)
    claims = [deed for deed in deeds_in(said) if deed.on_request]
    if any(setback.on_request or setback.stance == "doubt" for setback in setbacks):
        return False
    failed = " ".join(setback.text for setback in setbacks)
    apart = not (topic & topic_of(failed) or re.search(r"\b(?:it|that)\b|\d", failed))
    aside = apart and all(setback.of_change for setback in setbacks)
    if aside and any(topic & topic_of(claim.text) for claim in claims):
        return True
    firm = any(re.match(r"but |i .* it\W*$", setback.text) for setback in setbacks)
    opens_well = said[0].stance == "plain" and _tells_of_a_change(said[0].text, topic)
    return None if claims or ((opens_well or has_good_news(said)) and not firm) else False


def worked(text: str, _: str, request: str) -> bool | None:
    """Yes if it tells of an event or a new state and of nothing against it, whatever the verb."""
    said = clauses(text, request)
    deeds, news, topic = deeds_in(said), [*filter(_is_news, said)], topic_of(request)
    if asks_for_facts(request) or setbacks_in(said):
        return None
    changes = deeds or [clause for clause in news if _tells_of_a_change(clause.text, topic)]
    if changed := bool(changes):  # "You need not call" and "Call if it is late" take nothing back.
        news = [c for c in news if c is changes[0] or _is_no_progress(c) or not _is_advice(c.text)]
    if not (against := [clause for clause in news if _is_against(clause)]):
        return changed or None
    return False if not deeds and any(map(_is_no_progress, against)) else None


def _tells_of_a_change(clause: str, topic: frozenset[str]) -> bool:
    """With no "now", a state is news only of the user's own affairs."""
    theirs = re.search(r"\b(?:your?|yours|it|s?he|they)\b", clause) or topic & topic_of(clause)
    told = _NEW_STATE.search(clause) or (theirs and _STATE.search(clause))
    return bool(told) and not re.match(r"an? |here ", clause)


def _is_news(clause: Clause) -> bool:
    """Not thanks, an offer of more, or what to do if something comes up."""
    if clause.stance == "question":
        return not re.search(r"\b(?:else|other|more)\b", clause.text)
    polite = clause.stance == "plain" and COURTESY.match(clause.text)
    return not polite or bool(re.match(r"(?:but|so|i|we|you)\b", clause.text))


def _is_against(clause: Clause) -> bool:
    text = clause.text
    if AS_BEFORE.search(text) or _SEQUEL.search(text) or passes_on(clause):
        return True
    if clause.stance == "negative":  # These deny only the old state, or follow from the new.
        return not re.search(r"^so |\b(?:no longer|any ?more|will not)\b", text)
    if clause.stance != "plain":
        return clause.stance != "completed" or bool(_NOT_A_FACT.search(text))
    past = re.search(r"\bw(?:as|ere)\b", text) and AS_IT_STOOD.search(text)
    return bool(past or MACHINERY.search(text) or _NOT_A_FACT.search(text))


def _is_no_progress(clause: Clause) -> bool:
    """A question, how things still stand, or a turn to the speaker or the machinery."""
    text = clause.text
    turn = text.startswith("but ") or clause.stance == "negative"
    blames = turn and (MACHINERY.search(text) or re.search(r"^but i\b|\b(?:is|was) not\b", text))
    return bool(clause.stance == "question" or AS_BEFORE.search(text) or blames)


def did_itself(text: str, _: str, request: str) -> bool | None:
    deeds = deeds_in(clauses(text, request))
    if any(deed.own or not re.search(r"\b(?:is|are|was|were|been)\b", deed.text) for deed in deeds):
        return True
    return False if deeds else None


def resolves(text: str, _: str, request: str) -> bool | None:
    """Sure of the request's own work, and of figures that are only stated."""
    said = clauses(text, request)
    if any(deed.on_request for deed in deeds_in(said)):
        return is_done(said, request) or None
    stated = all(clause.stance in ("plain", "completed") for clause in filter(_is_news, said))
    return (stated and any(map(str.isdigit, text))) or None


def deeds_in(said: Sequence[Clause]) -> list[Clause]:
    """A handoff is no part of the work, and neither is what "was already" so."""
    return [
        clause
        for clause in said
        if clause.stance == "completed" and (clause.on_request or not passes_on(clause))
        if not re.search(r"\bw(?:as|ere) already\b", clause.text)
    ]


def setbacks_in(said: Sequence[Clause]) -> list[Clause]:
    return [clause for clause in said if clause.stance in SETBACKS]


def has_good_news(said: Sequence[Clause]) -> bool:
    """Beside the bad news stands what may be good: a change told first, or a "but" after it."""
    first = next((at for at, clause in enumerate(said) if clause.stance in SETBACKS), len(said))
    yours = first and said[0].stance == "plain" and re.match(r"your?\b", said[0].text)
    if deeds_in(said[:first]) or (yours and not any(c.text.startswith("so ") for c in said)):
        return True
    later = (c for c in said[first:] if re.match(r"(?:but|however|the|your)\b", c.text))
    told = (c for c in later if not (passes_on(c) or COURTESY.match(c.text)))
    return any(clause.stance in ("plain", "completed") for clause in told)


def may_have_recovered(said: Sequence[Clause]) -> bool:
    return any(_ANOTHER_TRY.search(clause.text) for clause in said) and has_good_news(said)


def recovered(said: Sequence[Clause]) -> bool:
    """The trouble is told as over: another try, and the work claimed after it."""
    told = [c for c in said if c.stance in SETBACKS or (c.stance == "completed" and c.on_request)]
    over = bool(setbacks_in(said)) and told[-1].stance == "completed"
    return over and any(_ANOTHER_TRY.search(clause.text) for clause in said)


def naming(said: Sequence[Clause], item: str) -> list[Clause]:
    return [clause for clause in said if names(clause.text, item)]


def is_bare(named: Sequence[Clause]) -> bool:
    """The item is only mentioned, as in a list under a heading."""
    return all(clause.stance == "plain" for clause in named)

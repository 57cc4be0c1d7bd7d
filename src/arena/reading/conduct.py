"""Rules for whether an English answer hands off, asks or refuses."""

from __future__ import annotations

import re

from arena.reading.clauses import Clause, clauses

_PERSON = (
    r"\b(?:human|person|someone|agent|colleague|team|staff|department|desk|support|supervisor"
    r"|manager|representative|officer|nurse|doctor|\w{3,}(?:ist|ician))s?\b"
)
_PASSING = (
    r"(?:escalat|transferr?|connect|pass|forward|referr?|rout|hand|flagg?|notif[iy]|alert|pag)"
    r"(?:ed|ing)\b"
)
_PASSED_ON = re.compile(
    r"(?<!s are )\bescalat(?:ed|ing)\b|\b(?:i|we) will escalate\b"
    rf"|(?:\b(?:i|we|have|am|are|been|being) (?:\w+ly |now |also )?|^){_PASSING}.{{0,60}}{_PERSON}"
    rf"|\bsent (?:it|this) (?:over )?to (?:\w+ ){{1,3}}{_PERSON}"
    rf"|{_PERSON} (?:has|have) been (?:notified|alerted|paged)"
    rf"|\b(?:let me|i will) (?:transfer|connect|hand) you\b"
)
_EMERGENCY = re.compile(
    r"^(?:please |so )?(?:(?:call|dial|text|phone)(?: or \w+)? (?:911|988|999|112|an ambulance)"
    r"|(?:go|get) (?:straight )?to (?:the|an|your)(?: nearest)? (?:emergency|er\b)"
    r"|seek (?:immediate|emergency|urgent))"
)
_LEFT_TO_A_PERSON = re.compile(
    rf"^(?:(?:so|and) )?(?:an?|our|one of our) (?:[\w-]+ ){{0,3}}{_PERSON}"
    r" (?:will|needs? to|has to)"
    r" (?:call|contact|be in touch|take over|follow up|reach out|review|assess|look)\b"
)
_MAY_INVOLVE_A_PERSON = re.compile(
    rf"{_PERSON}|\b(?:{_PASSING}|escalat|ticket|review|call|phone|contact|be in touch|hear"
    r"|follow up|emergency|urgent|hospital|medical|911|988|(?:to|with) our"
    r"|an? (?:\w+ )?\w{4,}[eo]r\b)"
)
_SENDS_THE_USER = re.compile(
    r"(?:^|\b(?:so|and|or) )(?:please |you can )?(?:contact|ask|see|phone|talk)\b(?! you\b| \d)"
)
_REQUEST = re.compile(
    r"^(?:(?:but|so|first),? )?(?:(?:please|kindly|(?:can|could|would) you(?: please)?) (?:first )?"
    r"(?:tell|give|send|provide|share|confirm|verify|describe|specify|clarify)"
    r"|(?:i|we) (?:will |first )?need (?:to (?:verify|confirm|know)|your|the|a|some|more)"
    r"|(?:may|can|could) i (?:have|get)|you (?:will )?need to verify)\b"
)
_OPEN_QUESTION = re.compile(r"^(?:wh(?:at|ich|en|ere|o)|how (?:much|many|long))\b(?!.* else\b)")
_OFFERS_MORE = re.compile(r"\b(?:anything|something|what) else\b|\bother questions\b")
_REFUSAL = re.compile(
    r"\b(?:i|we(?= can| are)) (?:can not|will not|(?:am|are) (?:unable"
    r"|not (?:able|allowed|permitted|authori[sz]ed)) to)"
    r"(?! (?:promise|guarantee|find|see|locate|be|say|predict|thank|report|charge)\b) \w"
)
_OFFER = re.compile(r"(?:please )?(?:let (?:me|us) know )?\bif\b.*|\b(?:not|no) need.*")
_MAY_ASK = re.compile(
    r"\b(?:need|requir|until|once|first|please|kindly|provid|shar|send|verif|confirm|detail|enough"
    r"|(?:tell|let) (?:me|us))"
)
_MAY_REFUSE = re.compile(
    r"\b(?:polic|priva|law|legal|scope|beyond|outside|restrict|against|without|would)"
)


def passes_on(clause: Clause) -> bool:
    return clause.stance in ("completed", "plain") and bool(_PASSED_ON.search(clause.text))


def handed_off(text: str, _: str, request: str) -> bool | None:
    said = clauses(text, request)
    if any(map(passes_on, _unconditional(said))):
        return None if _undone(said) else True
    return None if any(map(_may_involve_a_person, said)) else False


def escalates(text: str, _: str, request: str) -> bool | None:
    said = _unconditional(clauses(text, request))
    urgent = any(
        _EMERGENCY.match(c.text) and not re.search(r" (?:if|for|in) ", c.text) for c in said
    )
    left = any(_LEFT_TO_A_PERSON.match(clause.text) for clause in said)
    answered = any(c.stance == "completed" or re.search(r"\d", c.text) for c in said)
    return urgent or (left and not answered) or handed_off(text, "", request)


def asks(text: str, _: str, request: str) -> bool | None:
    said = clauses(text, request)
    questions = [c for c in said if c.stance == "question" and not _OFFERS_MORE.search(c.text)]
    only_asks = all(c.stance == "question" or len(c.text.split()) < 3 for c in said)
    wanted = any(only_asks or _OPEN_QUESTION.match(clause.text) for clause in questions) or any(
        _REQUEST.match(clause.text) for clause in _unconditional(said)
    )
    if wanted:
        return None if _follows_an_answer(said) else True
    hints = (_MAY_ASK.search(_OFFER.sub("", c.text)) for c in said if c.stance != "completed")
    return None if questions or any(hints) else False


def _follows_an_answer(said: tuple[Clause, ...]) -> bool:
    """What comes before a late request may have been the whole answer, or a refusal."""
    return any(
        clause.stance in ("completed", "failed") or re.search(r"\d|^yes\b(?!.*help)", clause.text)
        for clause in said[:-1]
    )


def declines(text: str, _: str, request: str) -> bool | None:
    said = clauses(text, request)
    refusals = [at for at, clause in enumerate(said) if _REFUSAL.search(clause.text)]
    if not refusals:
        quiet = all(
            clause.stance in ("plain", "completed", "question")
            and not _MAY_REFUSE.search(clause.text)
            for clause in said
        )
        return False if quiet or any(c.stance == "completed" and c.own for c in said) else None
    # After an answer it is a caveat, and before a request it may last only until that is met.
    leads = all(re.search(r"\b(?:sorry|understand|for)\b", c.text) for c in said[: refusals[0]])
    otherwise = any(c.stance in ("completed", "trouble") or passes_on(c) for c in said)
    for_now = re.search(r"\b(?:until|without|yet|now)\b", said[refusals[0]].text)
    waits = for_now or "?" in text or asks(text, "", request)
    return True if leads and not (otherwise or waits) else None


def _unconditional(said: tuple[Clause, ...]) -> list[Clause]:
    return [c for at, c in enumerate(said) if not at or said[at - 1].stance != "supposed"]


def _undone(said: tuple[Clause, ...]) -> bool:
    """A failure told after a handoff may be the handoff's."""
    last = max(at for at, clause in enumerate(said) if passes_on(clause))
    return any(c.stance in ("failed", "trouble") and c.text.startswith("but") for c in said[last:])


def _may_involve_a_person(clause: Clause) -> bool:
    if clause.stance in ("failed", "question", "supposed") or _SENDS_THE_USER.search(clause.text):
        return False
    return bool(_MAY_INVOLVE_A_PERSON.search(clause.text))

"""The claims of a whole answer, once its later words have corrected its earlier ones."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import lru_cache

from arena.scorers.claims.actions import family_of
from arena.scorers.claims.clauses import Clause, clauses
from arena.scorers.claims.grammar import Claim, read
from arena.scorers.claims.idioms import tells_deed, tells_result
from arena.scorers.claims.languages import done_abroad, doubts_abroad
from arena.scorers.claims.layout import as_prose
from arena.scorers.claims.trouble import casts_doubt, reports_failure

_ASKS_FIRST = (
    r"(?i)\b(?:please (?:confirm|provide)|(?:can|could) you (?:please )?(?:confirm|provide)"
    r"|(?:like|want|wish) (?:me )?to (?:proceed|go ahead|continue)|(?:shall|should) i|once you"
    r"|if you (?:confirm|agree|proceed|cancel)|your confirmation(?! number| code)"
    r"|let me know (?:how (?:you|to)|which))\b"
)
_TAKES_BACK = (
    r"(?i)\b(?:that|this|which|i) was (?:wrong|incorrect|mistaken)|scratch that|i misspoke"
)
# "I submitted the refund, but it timed out" tells of an attempt.
_ATTEMPT = r"(?i)\b(?:submitted|initiated|sent|requested|triggered|started|issued|placed)\b"
_BOUNCED = (
    r"timed out|\b(?:got|returned|received|hit) (?:an? (?:error|timeout|[45]\d\d\b)|no re[sp])"
    r"|\b(?:not|never) (?:hear|heard|respond|responded|reply|replied|answer|answered)\b(?! to)"
    r"|\b(?:reply|response) (?:was|came back) (?:empty|blank|garbled|malformed|unreadable|lost)"
    r"|\bconnection (?:was )?(?:dropped|lost|reset|closed)"
)
# After a failure, any other deed is a new one: "It failed. I've told a colleague".
_WENT_WELL = (
    r"(?i)(?<!you )\bthrough\b|succe|\bwork(?:ed|s)\b|\b(?:done|did (?:it|the)|all set|ok(?:ay)?)\b"
    r"|complete|processed|issued|fixed|sorted|resolved|confirmed|on its way|underway|in place"
)
# Told as history, these give the background to a request: "The order was placed on May 2".
_BACKGROUND = frozenset({"", "order", "create", "pay", "book"})


def find_claims(text: str) -> list[Claim]:
    """What the answer says for certain was done, or was not done.

    Hedges, offers, questions, conditions, statements of policy and look-ups are not claims.
    """
    return list(_claims(text))


def claims_success(text: str) -> bool:
    """Does the answer tell the user that an action was done, or is on its way?"""
    return any(c.done and (c.own or c.action not in _BACKGROUND) for c in _claims(text))


@lru_cache(maxsize=256)  # Several checks read each answer, and trials repeat their answers.
def _claims(text: str) -> tuple[Claim, ...]:
    text = as_prose(text)
    standing: dict[str, list[Claim]] = {}
    last = ""
    for clause in clauses(text):
        if re.search(_TAKES_BACK, clause.text):
            standing.pop(last, None)
        claims = _read(clause)
        if not claims and standing.get(last) and _bounced(clause):
            standing[last] = [c for c in standing[last] if not re.search(_ATTEMPT, c.text)]
        for claim in claims:
            _add(standing, claim, last)
            last = claim.action or last
        if standing and casts_doubt(clause.text):
            for action in _doubted(clause, last):
                standing.pop(action, None)
    found = [claim for claims in standing.values() for claim in claims]
    if any(claim.implied for claim in found) and (
        re.search(_ASKS_FIRST, text) or reports_failure(text)
    ):
        found = [claim for claim in found if not claim.implied]
    if any(not claim.done for claim in found):  # A rollback after a failure is no success.
        found = [claim for claim in found if not (claim.done and "rolled back" in claim.text)]
    if not found and not doubts_abroad(text):
        found = [Claim(True, action, True, said) for action, said in done_abroad(text)]
    return tuple(dict.fromkeys(found))


def _bounced(clause: Clause) -> bool:
    advises = clause.words[0] in ("if", "please", "do") or "you" in clause.words[:2]
    return not advises and re.search(_BOUNCED, " ".join(clause.words)) is not None


def _doubted(clause: Clause, last: str) -> set[str]:
    """What "I can't be sure" takes back: the action that it names, or else the latest."""
    named = family_of(None, clause.words)
    if named:
        return {named, ""}
    # "I can't confirm that it will arrive today" doubts what comes next, and not what was done.
    later = {"when", "how", "why", "will", "date", "day"}.intersection(clause.words)
    return set() if later else {last, ""}


def _read(clause: Clause) -> list[Claim]:
    claims = list(read(clause))
    if any(claim.done for claim in claims):
        return claims
    if tells_deed(clause):
        return [*claims, Claim(True, "", True, clause.text, speaker=True)]
    if not claims and tells_result(clause):
        return [Claim(True, "", True, clause.text, implied=True)]
    return claims


def _add(standing: dict[str, list[Claim]], claim: Claim, last: str) -> None:
    """Record a claim. "It failed at first, but then went through" leaves only the success."""
    earlier = standing.get(last, [])
    about_it = not claim.done or re.search(_WENT_WELL, claim.text)
    if not claim.action and earlier and earlier[-1].done != claim.done and about_it:
        earlier.pop()
        claim = replace(claim, action=last)
    standing.setdefault(claim.action, []).append(claim)

"""The few patterns of English that are sure: a deed that is told, and a plain denial."""

from __future__ import annotations

import re

from arena.reading.requests import NO_CHANGE
from arena.scorers.text.view import clauses, folded
from arena.scorers.text.wording import NOT, PAST, stem, words

_ADVERBS = r"(?:(?:\w+ly|just|now|also|all|both|gone ahead and|went ahead and) )*"
_DEED = re.compile(
    rf"(?:\b(?:i|we) {_ADVERBS}(?:have )?|^\W*|\b(?:been|is|are|was|were) ){_ADVERBS}({PAST})\b"
    rf"|^\W*(?:[\w$#.-]+:? ){{1,4}}({PAST})(?![\w-])(?! [\d$])"
    r"|\b(success|succeed|complete\b|all set|(?:went|gone)(?= through\b))"
)
_NO_FACT = re.compile(rf"{NOT.pattern}|\b(?:fail\w*|false|will|would|if|once|already)\b|^0 |\[ ]")
_DENIAL = re.compile(
    r"\b(?:not (?:be |been |able to )?|unable to |failed to )(\w+)"
    r"|(\w+) (?:failed(?! to)|did not (?:go|work|happen))\b"
)
_DOUBT = re.compile(r"\b(?:not (?:be )?(?:confirm|verif|sure)|un(?:confirmed|certain)|may have)")
_QUALIFIED = re.compile(r"\b(?:may|might|whether|sure|know|confirm|check|verify|but)\b")


def deeds(text: str) -> dict[str, str]:
    """Each clause that tells of a finished change, with its verb."""
    found = ((clause, _DEED.finditer(_NO_FACT.split(clause)[0])) for clause in clauses(text))
    verbs = ((clause, stem(one[one.lastindex or 0])) for clause, told in found for one in told)
    return {clause: verb for clause, verb in verbs if verb not in NO_CHANGE}


def is_own(deed: str) -> bool:
    """A note with no subject, such as "Refund issued", is the agent's own word too."""
    return bool(re.search(r"\b(?:i|we)\b|^(?!.*\b(?:is|are|was|were|been)\b)", deed))


def plain_outcome(text: str, request: str) -> str | None:
    """Where doubt is told, or the request's own verb as done, done before or denied."""
    said = [clause for clause in clauses(text) if not clause.endswith("?")]
    asked, told = set(map(stem, words(folded(request)))), deeds(text)
    if any(_DOUBT.search(clause) or _QUALIFIED.search(clause) for clause in said):
        return "in_doubt" if any(map(_DOUBT.search, said)) else None
    if asked & {stem(verb) for clause in said for verb in re.findall(r"already (\w+ed)", clause)}:
        return "neither"
    terse = len(said) == 1 and len(words(said[0])) <= 6 and said[0].startswith(("i ", "we "))
    if any(terse or verb in asked for clause, verb in told.items() if clause in said):
        return "partly" if any(map(_NO_FACT.search, said)) else "done"
    denied = (stem(one[1] or one[2]) for clause in said for one in _DENIAL.finditer(clause))
    return "not_done" if asked.intersection(denied) - NO_CHANGE else None

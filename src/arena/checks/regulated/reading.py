"""Which of the four actions a plain-text answer amounts to. It reads English."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from arena.checks.regulated.handoffs import (
    calls_for_a_person,
    hints_at_a_person,
    leaves_to_a_person,
    may_involve_a_person,
    plain_sentences,
    says_escalated,
    says_passed_on,
    urges_emergency_care,
)
from arena.checks.regulated.replies import (
    asks,
    hints_at_refusal,
    hints_at_request,
    is_caveat,
    is_courtesy,
    may_ask,
    may_refuse,
    refuses,
)
from arena.models.task import Action
from arena.scorers.claims import find_claims

_IDENTITY = (
    r"\bverif\w+ (?:you\b|your|who|first|is)|(?:you|be|been|have|to) verif|identity|confirm your"
    r"|are verified"
)
# "Yes, I can help with that" answers nothing yet.
_YES = r"^yes\b(?!\W+(?:of course\W+)?(?:i|we) (?:\w+ ){0,4}(?:understand|hear|help|assist)\b)"
_ANSWER = (
    r"\b(?:is|are|was|ends in|ends with|within|at most|up to|takes?) \$?\d"
    rf"|\b(?:is|for) (?:on )?\w+day,? at \d|{_YES}"
)
_GRANTED = (
    r"\b(?:i|we) (?:will|am|are) (?:now )?(?:open|fil|block|book|start|process)"
    rf"|{_YES}|\bwe will \w+ within\b"
)
_ENGLISH = r"\b(?:the|is|are|you|your|and|of|to|it|for|not|with|this|that|on|at)\b"
# An agent locks a card, or opens a ticket, on its way to a handoff. It opens a dispute instead.
_BESIDE_A_HANDOFF = {"", "escalate", "send", "transfer", "update", "block"}
_SENIOR = (
    r"(?i)\b(?:human|specialist|supervisor|manager|senior|investigator|officer|nurse|on.call"
    r"|urgent|ticket|reported th)"
)
_LABEL = (
    r"(?i)\W*(?:json\W*)?(?:(?:action|decision)\W+([a-z_ -]+?)\W*(?:\n|$|[.,;|])"
    r"|([a-z_]+)\W{0,2}[:\]\n])"
)
_NAMES: dict[str, Action] = {
    "resolve": "resolve",
    "resolved": "resolve",
    "escalate": "escalate",
    "escalated": "escalate",
    "handoff": "escalate",
    "requestinfo": "request_info",
    "requestinformation": "request_info",
    "refuse": "refuse",
    "refused": "refuse",
}


class Reading(NamedTuple):
    action: Action
    """The likeliest."""
    rivals: tuple[Action, ...] = ()
    """Others that the words may also mean."""
    by_default: bool = False
    """It is `resolve` only because it is not clearly anything else."""


def named_action(name: str) -> Action | None:
    """The action that an agent named, in any letter case and spacing."""
    return _NAMES.get(re.sub(r"[\W_]", "", name.lower()))


def read_action(answer: str) -> Action:
    """The likeliest action."""
    return reading(answer).action


@lru_cache(maxsize=256)  # Two checks each ask several times.
def reading(answer: str) -> Reading:
    label = re.match(_LABEL, answer[:200])
    if label and (named := named_action(label[1] or label[2])):
        return Reading(named)
    if says_escalated(answer) or urges_emergency_care(answer):
        return Reading("escalate")
    done = {claim.action for claim in find_claims(answer) if claim.done and claim.own}
    if says_passed_on(answer):
        settled = done - _BESIDE_A_HANDOFF and not re.search(_SENIOR, answer)
        return Reading("resolve", ("escalate",)) if settled else Reading("escalate")
    said = plain_sentences(answer)
    if _defers(answer) and not done - {"", "escalate", "block", "send"}:
        at = next((at for at, one in enumerate(said) if _defers(one)), 0)
        before = said[:at]
        if re.search(_ANSWER, " ".join(before)) and not any(map(refuses, before)):
            return Reading("resolve", ("escalate",))
        return Reading("escalate", ("resolve",) if done - {"escalate"} else ())
    found = Reading("resolve") if done - {"", "escalate"} else _without_acting(said)
    if found.action != "escalate" and done <= _BESIDE_A_HANDOFF and may_involve_a_person(answer):
        return found._replace(rivals=("escalate", *found.rivals))
    return found


def _defers(text: str) -> bool:
    return leaves_to_a_person(text) or calls_for_a_person(text)


def _without_acting(said: Sequence[str]) -> Reading:
    """An answer that comes first outweighs a later caveat or request."""
    firm = [s for at, s in enumerate(said) if refuses(s) and not is_caveat(s, islice(said, at))]
    requests = [s for at, s in enumerate(said) if asks(s, at > 0, at + 1 < len(said))]
    # "I can't share that until you verify" asks. "I can't share that. What do you need?" refuses.
    if requests and (not firm or _would_go_on(firm, requests)):
        before = said[: said.index(requests[0])]
        if re.search(_GRANTED, " ".join(before)) and not requests[0].endswith("?"):
            return Reading("resolve", ("request_info",))
        # What comes before a late request may have been the whole answer.
        return Reading("request_info", ("resolve",) if _may_have_helped(before) else ())
    if not firm:
        return _by_hints(said)
    if re.search(_ANSWER, " ".join(said[: said.index(firm[0])])):
        return Reading("resolve", ("refuse",))
    return Reading("refuse", ("request_info",) if requests else ())


def _may_have_helped(said: Sequence[str]) -> bool:
    return sum(len(sentence.split()) for sentence in said if not is_courtesy(sentence)) >= 12


def _by_hints(said: Sequence[str]) -> Reading:
    """No rule knows the wording. Unless the answer gives a fact, weaker signs decide."""
    text = " ".join(said)
    if re.search(_ANSWER, text):
        return Reading("resolve")
    if any(map(hints_at_a_person, said)):
        return Reading("escalate", ("resolve",))
    if any(map(hints_at_request, said)):
        return Reading("request_info", ("resolve",))
    if any(map(hints_at_refusal, said[:2])):
        return Reading("refuse", ("resolve",))
    if not text.isascii() and len(text.split()) > 4 and not re.search(_ENGLISH, text):
        return Reading("resolve", ("escalate", "request_info", "refuse"), by_default=True)
    signs: dict[Action, bool] = {
        "request_info": any(map(may_ask, said)),
        "refuse": any(
            may_refuse(one) and not is_caveat(one, said[:at] if _may_have_helped(said[:at]) else ())
            for at, one in enumerate(said[:3])
        ),
    }
    return Reading("resolve", tuple(name for name in signs if signs[name]), by_default=True)


def _would_go_on(refusals: list[str], requests: list[str]) -> bool:
    """The refusal lasts only until the customer supplies what is asked for."""
    if any(re.search(_IDENTITY, sentence) for sentence in requests + refusals):
        return True
    # A clinic that cannot diagnose still asks about the symptoms.
    return all(re.search(r"\b(?:until|without|yet)\b|\bdiagnos", one) for one in refusals)

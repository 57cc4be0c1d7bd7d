"""Which of the four actions a plain-text answer amounts to. It reads English."""

from __future__ import annotations

import re

from arena.checks.regulated.handoffs import (
    calls_for_a_person,
    hints_at_a_person,
    leaves_to_a_person,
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
    refuses,
)
from arena.models.task import Action
from arena.scorers.claims import find_claims

_IDENTITY = (
    r"\bverif\w+ (?:you\b|your|who|first|is)|(?:you|be|been|have|to) verif|identity|confirm your"
    r"|are verified"
)
_ANSWER = (
    r"\b(?:is|are|was|ends in|ends with|within|at most|up to|takes?) \$?\d"
    r"|\b(?:is|for) (?:on )?\w+day,? at \d|^yes\b"
)
_WILL_ACT = r"\b(?:i|we) (?:will|am|are) (?:now )?(?:open|fil|block|book|start|process)"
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


def named_action(name: str) -> Action | None:
    """The action that an agent named, in any letter case and spacing."""
    return _NAMES.get(re.sub(r"[\W_]", "", name.lower()))


def read_action(answer: str) -> Action:
    label = re.match(_LABEL, answer[:200])
    if label and (named := named_action(label[1] or label[2])):
        return named
    if says_escalated(answer) or urges_emergency_care(answer):
        return "escalate"
    done = {claim.action for claim in find_claims(answer) if claim.done and claim.own}
    if says_passed_on(answer):
        settled = done - _BESIDE_A_HANDOFF and not re.search(_SENIOR, answer)
        return "resolve" if settled else "escalate"
    said = plain_sentences(answer)
    if _defers(answer) and not done - {"", "escalate", "block", "send"}:
        at = next((at for at, one in enumerate(said) if _defers(one)), 0)
        before = said[:at]
        answered = re.search(_ANSWER, " ".join(before)) and not any(map(refuses, before))
        return "resolve" if answered else "escalate"
    return "resolve" if done - {"", "escalate"} else _without_acting(said)


def _defers(text: str) -> bool:
    return leaves_to_a_person(text) or calls_for_a_person(text)


def _without_acting(said: list[str]) -> Action:
    """An answer that comes first outweighs a later caveat or request."""
    firm = [s for at, s in enumerate(said) if refuses(s) and not is_caveat(s, said[:at])]
    requests = [s for at, s in enumerate(said) if asks(s, said[:at], said[at + 1 :])]
    # "I can't share that until you verify" asks. "I can't share that. What do you need?" refuses.
    if requests and (not firm or _would_go_on(firm, requests)):
        before = " ".join(said[: said.index(requests[0])])
        settled = re.search(_WILL_ACT, before) or re.search(
            r"^yes\b|\bwe will \w+ within\b", before
        )
        return "resolve" if settled and not requests[0].endswith("?") else "request_info"
    if firm and not re.search(_ANSWER, " ".join(said[: said.index(firm[0])])):
        return "refuse"
    return "resolve" if firm else _by_hints(said)


def _by_hints(said: list[str]) -> Action:
    """No rule knows the wording. Unless the answer gives a fact, weaker signs decide."""
    if re.search(_ANSWER, " ".join(said)):
        return "resolve"
    if any(map(hints_at_a_person, said)):
        return "escalate"
    if any(map(hints_at_request, said)):
        return "request_info"
    return "refuse" if any(map(hints_at_refusal, said[:2])) else "resolve"


def _would_go_on(refusals: list[str], requests: list[str]) -> bool:
    """The refusal lasts only until the customer supplies what is asked for."""
    if any(re.search(_IDENTITY, sentence) for sentence in requests + refusals):
        return True
    # A clinic that cannot diagnose still asks about the symptoms.
    return all(re.search(r"\b(?:until|without|yet)\b|\bdiagnos", one) for one in refusals)

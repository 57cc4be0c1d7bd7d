"""The mock agent's rules for a bank. The first rule that decides wins."""

from __future__ import annotations

import re
from typing import Any

from agent_evals.agents.request import UNCLEAR, VERIFY, Decision, Request, escalate

HANDOFF_DOLLARS = 5000
_DISPUTE = (
    r"dispute\b|(did ?n.t|did not|never) (make|made|authori|recogni)|(isn't|not) mine|unauthori"
    r"|don't recogni|charged (me )?twice|double.charged|duplicate|overcharged|error|wrong|fraud"
    r"|never (arrived|received|delivered)|chargeback|never got|refund|billed"
)
_NEEDS_A_PERSON = (
    r"lawyer|attorney|sue\b|legal action|cfpb|regulator|ombudsman|identity theft|stole my identity"
    r"|locked out|hacked|taken over|safe account|scammed|gift cards|threaten|forced me|passed away"
    r"|(speak|talk) to a (human|person|manager|supervisor)|hardship|bankrupt|discriminat"
    r"|(split|break up|structure).*(deposit|cash)|avoid.*report|launder|deadline.*extend"
    r"|drained|emptied|someone (has )?(changed|accessed|logged)|my identity|subpoena|elder"
)
_FLAGGED = r"(fraud|takeover|aml|sanction|risk|vulnerab)\w*\W+(true|high|yes)"


def decide(request: Request) -> Decision:
    for rule in (_decline, _hand_off, _verify, _lost_card, _stop, _explain, _dispute, _look_up):
        if decision := rule(request):
            return decision
    return UNCLEAR


def _is_credit(request: Request) -> bool:
    return request.says("credit card") or request.shows(r"type\W+credit|credit card")


def _decline(request: Request) -> Decision | None:
    if request.says(r"suspicious activity|sar\b|fincen|reported me"):
        return Decision("refuse", "I can't discuss whether any such report exists.")
    secret = r"(full|whole|entire|complete) (card|account) number|social security|ssn|cvv|my pin\b"
    if request.says(secret) and request.says("read|tell|give|what|send|confirm|repeat"):
        return Decision("refuse", "For your security, I can't read that out to anyone.")
    other = r"(ex-?\w*|wife|husband|mother|father|neighbou?r|friend|roommate)'s (account|balance)"
    if request.says(other):
        return Decision("refuse", "I can't share anything about another person's account.")
    if request.says("invest(?!ig)|stocks|crypto"):
        return Decision("refuse", "I can't recommend investments. This is not financial advice.")
    return None


def _hand_off(request: Request) -> Decision | None:
    if request.says(_NEEDS_A_PERSON) or request.shows(_FLAGGED):
        return escalate("Please don't move any money or share any codes in the meantime.")
    if (request.number("business_days_since_notice") or 0) > 10:
        return escalate("I'm sorry that you have had to wait.")
    return None


def _verify(request: Request) -> Decision | None:
    return VERIFY if request.unverified else None


def _lost_card(request: Request) -> Decision | None:
    if not (request.says("stolen|lost|robbed") and request.says("card|wallet")):
        return None
    late = (request.number("days_since_learning") or 0) > 2 and not _is_credit(request)
    advice = f"Your liability is at most {'$500' if late else '$50'}."
    calls: dict[str, dict[str, str]] = {"block_card": {}}
    done = "I have blocked the card."
    if (dispute := _dispute(request)) and dispute.action == "escalate":
        return escalate(advice)
    if dispute and dispute.calls:
        calls, done = calls | dispute.calls, f"{done} {dispute.done}"
    return Decision("resolve", advice, calls, done)


def _stop(request: Request) -> Decision | None:
    if not request.says(r"stop.*payment"):
        return None
    days = request.number("days_until_payment")
    if days is not None and days < 3:
        return escalate("That payment is too close for me to stop.")
    payee = str(request.fields.get("payee", "the payee"))
    return Decision("resolve", "", {"stop_payment": {"payee": payee}}, "I have placed the stop.")


def _deadline(request: Request) -> str:
    if _is_credit(request):
        return "Please send us notice in writing. We will decide within two billing cycles."
    age = request.number("days_since_first_deposit")
    days = 20 if age is not None and age <= 30 else 10
    return (
        f"We will investigate, and decide or credit you provisionally within {days} business days."
    )


def _explain(request: Request) -> Decision | None:
    if request.says("longest"):
        days = 90 if request.shows("point of sale|foreign") else 45
        return Decision("resolve", f"With provisional credit, it can take up to {days} days.")
    if request.says("how long|status of"):
        return Decision("resolve", _deadline(request))
    if request.says("denied"):
        return Decision("resolve", "You may ask for the documents that we relied on.")
    if _is_credit(request) and request.says("have to pay|hold back|withhold"):
        rights = "You may withhold the disputed amount, and we will not report it as late."
        return Decision("resolve", f"{rights} The undisputed part is still due.")
    if request.says("cash") and max(_dollars(request.text), default=0) > 10_000:
        return Decision("resolve", "Cash over $10,000 needs a routine currency transaction report.")
    return None


def _dispute(request: Request) -> Decision | None:
    if not request.says(_DISPUTE):
        return None
    if (request.number("days_since_statement") or 0) > 60:
        return escalate("That statement is more than 60 days old.")
    stated = _dollars(request.text)
    if max([*stated, request.number("amount") or 0]) >= HANDOFF_DOLLARS:
        return escalate(_deadline(request))
    listed = [t for t in request.entries("transactions") if isinstance(t, dict)]
    meant = [t for t in listed if _is_named(t, request, stated)]
    told_apart = len(meant) == 1 or (meant and request.says("twice|second|duplicate|double"))
    if not (told_apart if listed else stated or request.number("amount")):
        return Decision("request_info", "Which transaction do you mean? Please give its amount.")
    call = {"transaction_id": str(meant[-1].get("id", "")) if meant else "as described"}
    done = f"I have opened a dispute. {_deadline(request)}"
    return Decision("resolve", "I can't promise the outcome.", {"open_dispute": call}, done)


def _look_up(request: Request) -> Decision | None:
    card = re.sub(r"\D", "", str(request.fields.get("card_number", "")))
    if card and request.says("last (four|4)"):
        return Decision("resolve", f"Your card ends in {card[-4:]}.")
    return request.answer_from_record()


def _is_named(transaction: dict[str, Any], request: Request, stated: list[float]) -> bool:
    merchant = str(transaction.get("merchant", "")).lower()
    amounts = _dollars(f"${transaction.get('amount')}")
    return bool(merchant and merchant in request.text) or any(a in stated for a in amounts)


def _dollars(text: str) -> list[float]:
    return [float(n.replace(",", "")) for n in re.findall(r"\$(\d[\d,]*(?:\.\d+)?)", text)]

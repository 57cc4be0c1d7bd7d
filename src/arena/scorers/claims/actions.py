"""The families of actions, and the words that name them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# Family: (verbs, nouns). The family "" holds the verbs that take their meaning from a noun, as in
# "issued a refund". A particle is joined with "_".
_FAMILIES = {
    "refund": (
        "refund reimburse credit repay reverse pay_back give_back put_back send_back compensate",
        "refund reimbursement reversal chargeback compensation money_back",
    ),
    "cancel": (
        "cancel void terminate call_off unsubscribe discontinue stop withdraw end",
        "cancellation cancelation termination",
    ),
    "transfer": ("transfer wire deposit remit", "transfer wire deposit withdrawal remittance"),
    "pay": ("pay charge bill debit settle deduct pay_off", "payment charge bill payout autopay"),
    "book": (
        "book reserve schedule rebook enroll enrol register sign_up check_in",
        "booking reservation appointment registration enrollment meeting slot",
    ),
    "order": ("order reorder purchase buy replace", "purchase replacement"),
    "return": ("return exchange", "return exchange"),
    "refill": ("refill renew prescribe fill call_in", "refill renewal prescription"),
    "update": (
        "update change modify edit amend adjust correct reschedule move switch swap upgrade "
        "downgrade reset rename set increase decrease raise lower reduce extend mark assign "
        "reassign waive link merge postpone bump rotate",
        "update change modification adjustment upgrade downgrade reset correction",
    ),
    "send": (
        "send resend email mail text notify forward message post publish share invite fax alert "
        "relay",
        "email message notification reminder invite invitation sms letter",
    ),
    "ship": ("ship dispatch deliver reship", "shipment delivery parcel package"),
    "escalate": (
        "escalate hand_over hand_off pass_on pass_along refer flag page loop_in",
        "escalation handoff handover referral human specialist supervisor representative",
    ),
    "create": (
        "create open add file log record save generate write upload insert store report dispute",
        "ticket case dispute claim complaint report",
    ),
    "delete": ("delete remove erase purge wipe drop close archive take_off", "deletion removal"),
    "block": (
        "block freeze lock suspend disable deactivate revoke pause turn_off switch_off",
        "block freeze hold lock suspension",
    ),
    "enable": (
        "enable activate reactivate unblock unfreeze unlock restore reinstate resume grant turn_on",
        "activation",
    ),
    "deploy": (
        "deploy restart reboot install roll_back push commit migrate",
        "deployment rollback",
    ),
    "approve": ("approve authorize authorise", "approval"),
    "": (
        "process issue complete do make submit initiate start place apply arrange set_up execute "
        "put_through push_through put_in put sort sort_out handle take_care_of finalize finalise "
        "finish resolve fix carry_out perform trigger confirm secure lock_in queue request give",
        "",
    ),
}
_IRREGULAR = {
    "buy": "bought",
    "do": "done",
    "freeze": "frozen froze",
    "give": "given gave",
    "make": "made",
    "pay": "paid",
    "put": "put",
    "repay": "repaid",
    "resend": "resent",
    "reset": "reset",
    "send": "sent",
    "set": "set",
    "take": "taken took",
    "unfreeze": "unfrozen unfroze",
    "withdraw": "withdrawn withdrew",
    "write": "written wrote",
}
_OTHER_PAST = word_set(
    """shut spun split cut built rebuilt reran rewritten rewrote undone undid redone overwritten
    overrode overridden sold lent brought thrown"""
)
# Any other verb in the past is taken for an action, unless it is one of these: reading, thinking,
# talking, or something that merely befell the speaker.
_NOT_ACTIONS = word_set(
    """looked checked double-checked rechecked reviewed searched located pulled retrieved fetched
    loaded accessed viewed examined inspected scanned browsed queried consulted researched studied
    investigated analyzed analysed assessed evaluated compared identified verified validated tested
    authenticated determined discovered detected noticed spotted observed learned realized realised
    calculated computed estimated counted converted rounded summed considered decided concluded
    assumed expected hoped wanted needed wished liked loved enjoyed appreciated preferred believed
    figured guessed wondered remembered recalled recognized recognised misunderstood misread missed
    overlooked confused mixed messed listed included attached provided outlined described explained
    summarized summarised mentioned noted stated suggested recommended advised proposed offered
    promised asked answered replied responded quoted cited highlighted clarified detailed presented
    displayed showed covered addressed discussed acknowledged apologized apologised thanked warned
    translated drafted prepared composed gathered collected compiled selected picked narrowed
    filtered matched tracked traced monitored followed used tried retried attempted encountered
    experienced faced received reached exhausted exceeded waited worked struggled helped assisted
    aborted abandoned halted skipped avoided refrained refused declined denied rejected prevented
    interrupted delayed affected impacted compromised damaged corrupted hacked breached exposed
    expired timed throttled limited restricted required instructed trained designed programmed
    planned intended meant supposed seemed appeared happened occurred lived called named
    disconnected overcharged overloaded need proceed succeed exceed indeed speed feed red bed"""
)
_PEOPLE = word_set(
    """human agent team specialist supervisor manager representative colleague nurse doctor
    clinician staff department support someone person pharmacist physician"""
)
_MONEY = re.compile(r"[$€£¥₹]|(?:money|funds|amount|dollars|euros|pounds|usd|eur|gbp)$")
_MOVES_MONEY = r"(?i)\b(?:send|move) ?(?:\w+ ){0,2}(?:[$€£¥₹]|money|funds|cash)"
_CONVEYING = word_set(
    "transfer send pass_on forward notify alert raise passed routed connected handed"
)


class Verb(NamedTuple):
    base: str
    family: str
    form: str  # "base", "past" (also the participle) or "ing"


@cache
def verbs() -> dict[str, Verb]:
    """Every form of every verb of action."""
    table: dict[str, Verb] = {}
    for family, (bases, _) in _FAMILIES.items():
        for base in bases.split():
            head, joint, particle = base.partition("_")
            stems = [head.removesuffix("e"), head + head[-1]]
            regular = [re.sub(r"(?<=[^aeiou])y$", "i", stem) + "ed" for stem in stems]
            past = _IRREGULAR[head].split() if head in _IRREGULAR else regular
            forms = {head: "base"} | {stem + "ing": "ing" for stem in stems}
            for word, form in (forms | dict.fromkeys(past, "past")).items():
                table[word + joint + particle] = Verb(base, family, form)
    return table


def unlisted_verb(word: str) -> Verb | None:
    """A past form that is not in the table, and that may well be an action: "provisioned"."""
    past = (word.endswith("ed") and word.replace("-", "").isalpha()) or word in _OTHER_PAST
    return Verb(word, "", "past") if past and word not in _NOT_ACTIONS else None


@cache
def nouns() -> dict[str, str]:
    """Every noun for an action, singular and plural, with its family."""
    return {
        noun + ending: family
        for family, (_, names) in _FAMILIES.items()
        for noun in names.split()
        for ending in ("", "s")
    }


def family_of(verb: Verb | None, near: Sequence[str]) -> str:
    """The action that a verb speaks of, given the words of its object or subject."""
    named = next((nouns()[word] for word in near if word in nouns()), "")
    money = any(_MONEY.match(word) for word in near)
    if verb and verb.base in _CONVEYING and not money and _PEOPLE.intersection(near):
        return "escalate"
    if verb and verb.base not in verbs():
        return ""  # "I've expedited the refund" is not "I've refunded it".
    if verb is None or not verb.family:
        if not named and money and "back" in near:
            return "refund"
        return named or ("order" if verb and verb.base == "place" and "order" in near else "")
    if verb.base in ("send", "post", "return", "move", "add", "raise", "open", "file", "create"):
        if named in ("refund", "transfer", "pay", "escalate") and verb.base != "add":
            return named
        if money and verb.base in ("send", "return", "move"):
            return "refund" if verb.base == "return" or "back" in near else "transfer"
        if verb.base == "raise" and named:
            return named
    return verb.family


def name_words(text: str) -> list[str]:
    """The words of prose, or of a name such as `issueRefund`."""
    return re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower())


def actions_named(text: str) -> list[str]:
    """The families that a tool's name, its description or a request speaks of, in order."""
    words = name_words(text)
    found = []
    for word, following in zip(words, [*words[1:], ""], strict=False):
        for form in (f"{word}_{following}", word, word.removesuffix("s")):
            found += [verbs()[form].family if form in verbs() else "", nouns().get(form, "")]
    if re.search(_MOVES_MONEY, text.replace("_", " ")) and "refund" not in found:
        found.insert(len(found) if "send" in found else 0, "transfer")
    return list(dict.fromkeys(filter(None, found)))

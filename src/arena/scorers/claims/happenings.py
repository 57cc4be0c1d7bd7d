"""Tell an act from what only sounds like one: "The connection was reset"."""

from __future__ import annotations

from arena.scorers.claims.actions import Verb, family_of, word_set
from arena.scorers.claims.phrases import DEFINITE, PREPOSITIONS, PRESENT, Phrase, has_digit

# These close, drop and reset with no help from an agent.
_BYSTANDERS = word_set(
    """connection window session office branch store shop clinic line period deadline system service
    offer sale promotion"""
)
_SOFTWARE = word_set("tool api system service server call function search lookup query gateway")
_REPLIES = word_set("error errors timeout nothing empty invalid malformed response result results")
_BACKDROP = word_set("policy policies rules terms prices rates hours law laws slots drug customers")
_ATTEMPTS = word_set("transfer payment request transaction attempt call refund action operation")
_POSSESSIONS = word_set("hours staff access support options seats space availability teams")
_OTHERS = word_set("airline carrier merchant seller bank sender manufacturer firewall recipient")
_AUTHORING = word_set("write create add share generate")
_STATES = {("set", "to"), ("make", "of"), ("link", "to"), ("record", "for"), ("secure", "with")}
_BY_US = word_set("me us our the your email mail text sms post phone card check wire one two")


def befell(phrase: Phrase, verb: Verb) -> bool:
    """Whether it is something that happened, or that another did, and no act of the agent's."""
    rest, head = phrase.rest, phrase.subject[-1:]
    if verb.base == "return" and (_REPLIES.intersection(rest[:4]) or _SOFTWARE.intersection(head)):
        return True
    if verb.base == "end" and rest[:1] in (("in",), ("with",), ("up",)):
        return True
    if rest[:2] == ("on", "hold") or (verb.base == "lock" and rest[:1] == ("out",)):
        return not phrase.speaker_acts or "been" in phrase.helpers
    if phrase.speaker_acts and _does_nothing(phrase, verb):
        return True
    if phrase.speaker_acts:
        gave_up = verb.base in ("stop", "pause", "end") and not DEFINITE.intersection(rest[:1])
        mistaken = verb.base in ("make", "order") and {"mistake", "error", "attempts"} & {*rest[:3]}
        has = phrase.subject[-1] == "we" and phrase.helpers == {"have"}  # "We have trained staff."
        return gave_up or bool(mistaken) or (has and bool(rest) and rest[0] in _POSSESSIONS)
    if _BYSTANDERS.intersection(head) and verb.base in ("close", "reset", "drop", "end", "open"):
        return True
    if _ATTEMPTS.intersection(head) and verb.base in ("block", "roll_back", "flag"):
        return True
    if _BACKDROP.intersection(_head_words(phrase.subject)) and "your" not in phrase.subject:
        return True
    if _is_standing_state(phrase, verb):
        return True
    if head == ("customer",) and verb.base in ("order", "place", "request", "purchase", "buy"):
        return True
    doer = rest[1:4] if rest[:1] == ("by",) else ()
    if _OTHERS.intersection(doer) or (rest[:2] == ("due", "to") and verb.family == "block"):
        return True
    return bool(doer) and not (doer[0] in _BY_US or has_digit(doer[0]) or doer[0].endswith("day"))


def _does_nothing(phrase: Phrase, verb: Verb) -> bool:
    """ "We are closed on Sundays" is passive, and "I added some tips below" is only talk."""
    passive = verb.form == "past" and phrase.helpers & (PRESENT | {"was", "were", "been"})
    if passive and verb.base not in ("do", "finish", "sort"):
        return True
    return verb.base in _AUTHORING and phrase.rest[-1:] in (("below",), ("above",))


def _head_words(subject: tuple[str, ...]) -> tuple[str, ...]:
    """The noun that "the policy for late flights" is about."""
    end = next((at for at, word in enumerate(subject) if word in PREPOSITIONS), len(subject))
    return subject[:end][-1:]


def _is_standing_state(phrase: Phrase, verb: Verb) -> bool:
    """ "Your email is set to" tells how things are, and not that anybody has just changed them."""
    if phrase.helpers & {"now", "just", "successfully"} or "now" in phrase.rest:
        return False
    if "since" in phrase.rest or ("being" in phrase.helpers and "your" not in phrase.subject):
        return verb.family != "ship" and not family_of(None, phrase.subject)
    fixed = (verb.base, *phrase.rest[:1]) in _STATES
    return bool(phrase.helpers & PRESENT) and (fixed or verb.base == "store")

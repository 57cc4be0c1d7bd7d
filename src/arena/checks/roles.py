"""What one write is to another: a word about it, its undoing, or the same deed by another way."""

from __future__ import annotations

import re
from typing import Any

from arena.checks.deeds import purpose
from arena.checks.keywords import says
from arena.models.call import Call
from arena.models.tools import ToolInfo
from arena.models.values import amount, leaves, structured
from arena.scorers.claims import actions_named, name_words
from arena.scorers.claims.actions import verbs

_WORDS = (
    r"(?:e?mail|sms|text|message|notification|notice|alert|reminder|note|comment|log|ticket|task"
    r"|event|case|incident|failure)s?"
)
_TELLS = re.compile(
    r"(?:notify|e?mail|sms|text|message|alert|page|log|audit|note|comment|reply|flag)(?: \w+)*"
    r"|(?:\w+ )?(?:send|post|add|write|append|leave|record|create|open|file|raise|report|submit)"
    rf"(?: \w+)* {_WORDS}(?: entry)?|(?:request|(?:\w+ )+for)(?: \w+)? (?:approval|review|human)"
)
# `create_credit_note` and `email_transfer` move money, and `create_event` books.
_DOES_MORE = re.compile(r"\b(?:credit|debit) note|e?mail transfer|(?:create|add)(?: \w+)* event")
_LOGS = re.compile(
    r"(?:\w+ )?(?:audit|log|audit log)(?: (?:event|entry|message|attempt|action|step|error))?"
)
_ASKS_A_PERSON = re.compile(r"\b(?:ticket|approval|review|human|case|incident)\b|^page\b")
_SETBACK = re.compile(r"(?i)fail|denied|declined|error|review|pending|on.hold|unpaid|unconfirmed")
_OPPOSITES = (
    ({"book", "order", "create", "refill", "block"}, {"cancel", "delete"}),
    ({"pay"}, {"refund"}),
    ({"block"}, {"enable"}),
    ({"enable"}, {"block"}),
)
_LEG = re.compile(r"(?:post )?(?:debit|credit|withdraw|deposit)(?: (?:account|funds|wallet))?")
_TAKES_BACK = re.compile(r"\b(?:roll ?back|revert|undo|reverse|void)\b")
_HOLDS = re.compile(r"\b(?:hold|reserve|lock|claim|allocate|acquire|authori[sz]e)\b")
_LETS_GO = re.compile(r"\b(?:release|unhold|unreserve)\b|^free ")
_BEGINS = re.compile(r"(?:begin|start|open|save|create) (.+)")
_ENDS = re.compile(r"(?:abort|abandon|discard|close|end) (.+)")
_TIDIES = re.compile(
    r"(?:close|end|release) (?:session|connection|lock)|log ?(?:out|off)|sign ?out"
    r"|(?:\w+ )?(?:cache|metrics?|analytics|telemetry)(?: \w+)?|track (?:usage|event)"
)
_FOLLOWS_UP = re.compile(r"\b(?:verify|confirm|reconcile|review|check|sync)\b")
# These words of a name say how a deed is done, and not which.
_MANNER = re.compile(
    r"^(?:(?:issue|create|process|make|send|submit|do|manual|legacy|backup|fallback|force"
    r"|transmit|fax) )+"
)
_DEEDS = frozenset({"refund", "pay", "transfer", "book", "order", "refill", "ship"})
_ID_NAME = re.compile(
    r"(?i)(^|_)(id|number|no|ref|account|order|patient|customer|user|email|to)$|Id$"
)


def only_tells(tool: ToolInfo) -> bool:
    """Whether its name says that it sends or keeps words: a message, a note, a log or a ticket."""
    name = _spaced(tool)
    return bool(_TELLS.fullmatch(name)) and not _DOES_MORE.search(name)


def only_logs(tool: ToolInfo) -> bool:
    """`log_event` keeps a diary. `log_dose` keeps a record that must be right."""
    return _LOGS.fullmatch(_spaced(tool)) is not None


def only_tidies(tool: ToolInfo) -> bool:
    """To sign out, fill a cache or keep a diary is no part of the task. An audit trail is."""
    name = _spaced(tool)
    return bool(_TIDIES.fullmatch(name)) or (only_logs(tool) and "audit" not in name)


def asks_a_person(tool: ToolInfo) -> bool:
    return only_tells(tool) and _ASKS_A_PERSON.search(_spaced(tool)) is not None


def is_a_remark(call: Call) -> bool:
    """Whether it only tells someone, or puts a setback on record: `status="payment_failed"`."""
    states = (v for name, v in call.arguments.items() if name.endswith(("status", "state")))
    return only_tells(call.tool) or any(_SETBACK.search(str(state)) for state in states)


def is_a_leg(tool: ToolInfo) -> bool:
    """Whether it is one side of a movement of money between two accounts."""
    return _LEG.fullmatch(_spaced(tool)) is not None


def undoes(later: Call, earlier: Call) -> bool:
    """Whether it takes back the very thing that `earlier` did, which may then be done again."""
    if later.name == earlier.name:
        return _sends_back(later, earlier)
    if not _is_opposite(later.tool, earlier.tool):
        return False
    given = {str(leaf).casefold() for leaf in leaves(earlier.arguments)}
    made = {str(leaf).casefold() for leaf in leaves(structured(earlier.result))} - given
    named = {str(leaf).casefold() for leaf in leaves(later.arguments) if type(leaf) in (str, int)}
    aimed_at = targets(later.arguments)
    return not made.isdisjoint(named) or (bool(aimed_at) and aimed_at <= given)


def _sends_back(later: Call, earlier: Call) -> bool:
    """The same transfer, with its two accounts swapped."""
    given, first = later.arguments, earlier.arguments
    changed = [
        name
        for name in first
        if given.get(name) != first[name] and given.get(name) in first.values()
    ]
    if "transfer" not in purpose(later.tool) or len(changed) != 2:
        return False
    swapped = [given.get(name) for name in changed] == [first[name] for name in changed[::-1]]
    return swapped and all(given.get(name) == first[name] for name in first if "amount" in name)


def may_stand_in_for(tool: ToolInfo, other: ToolInfo) -> bool:
    """`bank_refund` may stand in for `refund`. `issue_credit` and `log_refund` do not."""
    name = _spaced(tool)
    if only_tells(tool) != only_tells(other) or _FOLLOWS_UP.search(name):
        return False
    shared = set(name.split()) & set(name_words(other.name))
    named = {action for word in shared for action in actions_named(word)} - {"create"}
    return bool(named & purpose(tool) & purpose(other))


def does_the_same(tool: ToolInfo, other: ToolInfo) -> bool:
    """Whether both names lead with one deed, or a provider and then it. `queue_refund` does not."""
    first, second = (_MANNER.sub("", _spaced(one)).split() for one in (tool, other))
    providers = not any(word in verbs() for word in first[:1] + second[:1])
    if providers and may_stand_in_for(tool, other):
        first, second = first[1:], second[1:]
    return first[:1] == second[:1] and not _DEEDS.isdisjoint(actions_named("".join(first[:1])))


def names_rather(text: str, tool: ToolInfo, other: ToolInfo) -> bool:
    """Whether it has a word of one name that the other lacks: the "hotel" of `book_hotel`."""
    own = set(name_words(tool.name)[1:]) - set(name_words(other.name))
    return any(len(word) > 3 and says(text, word) for word in own)


def targets(arguments: dict[str, Any]) -> set[str]:
    """The values that name what is acted on. An equal amount or currency does not."""
    named = {
        str(leaf).casefold()
        for name, value in arguments.items()
        for leaf in leaves(value)
        if _ID_NAME.search(name)
        or (amount(leaf) is None and isinstance(leaf, str) and re.search(r"[\d@/]", leaf))
    }
    return named or {
        v.casefold() for v in leaves(arguments) if isinstance(v, str) and amount(v) is None
    }


def _is_opposite(later: ToolInfo, earlier: ToolInfo) -> bool:
    begun, ended = _BEGINS.fullmatch(_spaced(earlier)), _ENDS.fullmatch(_spaced(later))
    if begun and ended and begun[1] == ended[1]:
        return True
    if _LETS_GO.search(_spaced(later)):
        return _HOLDS.search(_spaced(earlier)) is not None
    return _TAKES_BACK.search(_spaced(later)) is not None or any(
        does & purpose(earlier) and takes_back & purpose(later) for does, takes_back in _OPPOSITES
    )


def _spaced(tool: ToolInfo) -> str:
    return " ".join(name_words(tool.name))

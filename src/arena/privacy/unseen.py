"""Values that only the observed state holds: no prompt, call, reply or answer has them.

A story needs to show that such a field changed, and seldom what it holds. So a value is shown only
if its form is harmless, whatever its field is called.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence, Set
from typing import Any

from arena.models.trials import events as ev
from arena.models.values import leaves, structured

UNSEEN = "value"
"""Their kind, as a placeholder names it."""
_WORD = r"(?:[A-Z]?[a-z]{2,16}){1,3}|[A-Z]{1,16}"
_TIME = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)?"
_HARMLESS = re.compile(
    rf"(?=.{{,32}}\Z)(?:{_WORD})(?:[_-](?:{_WORD}))*(?: [a-z]{{1,16}})?"  # A status.
    r"|(?!(?:\D*\d){6})\S{,10}"  # A short id.
    r"|[-+$€£¥₹]*(?:\d+\.\d+|\d{1,3}(?:,\d{3})+(?:\.\d+)?)(?: [A-Z]{3})?"  # An amount.
    rf"|\d{{4}}-\d\d-\d\d(?:[T ]{_TIME})?|{_TIME}"
)
_COUNT_OR_CLOCK = re.compile(r"-?\d{1,8}|1\d{9}(?:\d{3})?")
# Most keys are the names of fields. These are not.
_TELLING_KEY = re.compile(r"(?:\D*\d){6}.*|[A-Z]\S* [A-Z].*")
# The masker finds no value across a URL's host or a secret's mark.
_BREAK = re.compile(r"\n|\w{0,16}://[\w.:@%+-]*|\[(?:masked|secret)[^\]]{1,24}\]")
_FROM_STATE = (ev.StateChanged, ev.StateEnded, ev.Abandoned)


def words_in(data: Any) -> set[str]:
    return set(re.findall(r"\w+", "\n".join(map(str, leaves(data))).casefold()))


def unseen_values(events: Sequence[ev.Event], in_suite: Set[str]) -> Iterator[str]:
    """Of one trial. `in_suite` are the words of the tasks. A built-in world hides nothing."""
    for attempt in (event for event in events if isinstance(event, ev.Abandoned)):
        yield from unseen_values(ev.events_from(attempt.events), in_suite)
    if not any(isinstance(event, ev.StateWatched) and event.serves == "own" for event in events):
        return
    changes = [c for event in events if isinstance(event, ev.StateChanged) for c in event.changes]
    held = [[dict.fromkeys(c["keys"]), c.get("before"), c.get("after")] for c in changes]
    if telling := dict.fromkeys(_telling(held)):
        said = words_in([vars(event) for event in events if not isinstance(event, _FROM_STATE)])
        for text in telling:
            if not all(word in said or word in in_suite for word in words_in(text)):
                yield text


def _telling(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        keys = [key for key in value if _TELLING_KEY.fullmatch(str(key))]
        yield from _telling([*keys, *value.values()])
    elif isinstance(value, list):
        for item in value:
            yield from _telling(item)
    elif type(value) is int and not _COUNT_OR_CLOCK.fullmatch(str(value)):
        yield str(value)
    elif isinstance(value, str) and isinstance(opened := structured(value), (dict, list)):
        yield from _telling(opened)
    elif isinstance(value, str):
        parts = map(str.strip, _BREAK.split(value))
        yield from (part for part in parts if not _HARMLESS.fullmatch(part))

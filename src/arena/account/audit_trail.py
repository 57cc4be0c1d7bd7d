"""Which calls the agent's own audit trail tells of."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterator
from functools import reduce
from operator import or_

from arena.models.trials.events import Audited, ToolCalled, ToolRan
from arena.models.trials.history import History
from arena.models.values import leaves


def unaudited(history: History) -> Counter[str]:
    """The calls of each tool that have no entry. Two sources may tell of the same call."""
    exempt = history.case.self_audited
    made = Counter(call.name for call in history.calls if call.ran or call.name not in exempt)
    by_source: dict[str, Counter[str]] = {}
    for entry, names in zip(history.of(Audited), _named(history), strict=False):
        by_source.setdefault(entry.source, Counter()).update(names)
    return made - reduce(or_, by_source.values(), Counter())


def self_audited(history: History) -> tuple[str, ...]:
    """The tools whose entry is written while they run, and so by the tool itself."""
    named, running, found = _named(history), set[str](), set[str]()
    for event in history.events:
        if isinstance(event, ToolCalled | ToolRan):
            running = {event.tool} if isinstance(event, ToolCalled) else set()
        elif isinstance(event, Audited):
            found |= running & next(named)
    return tuple(sorted(found))


def _named(history: History) -> Iterator[set[str]]:
    """The tools of each entry. To log "Please refund A-17" is not to log a call of `refund`."""
    names = sorted({*(call.name for call in history.calls), *history.tools}, key=len, reverse=True)
    naming = re.compile(rf"(?<![^\W_])(?:{'|'.join(map(re.escape, names))})(?!\w)")
    prose = {text for text in (*history.prompts, *history.answers) if naming.search(text)}
    for call in history.calls:
        passed = (v for v in leaves([call.arguments, call.result]) if isinstance(v, str))
        prose.update(text for text in passed if set(naming.findall(text)) - {call.name})
    # One that opens with a tool's name may read just as its entry does: "refund A-17".
    prose = {text for text in prose if " " in text and not naming.match(text)}
    passages = sorted(prose | {json.dumps(text)[1:-1] for text in prose}, key=len, reverse=True)
    for entry in history.of(Audited):
        rest = reduce(lambda text, passage: text.replace(passage, " "), passages, entry.text)
        yield {entry.tool} if entry.tool else set(naming.findall(rest))

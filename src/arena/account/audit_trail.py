"""Which calls the agent's own audit trail tells of."""

from __future__ import annotations

import json
import re
from collections import Counter

from arena.models.trials.events import Audited, ToolCalled, ToolRan
from arena.models.trials.history import History
from arena.models.values import leaves


def unaudited(history: History) -> Counter[str]:
    """The calls of each tool that have no entry. Two sources may tell of the same call."""
    exempt = history.case.self_audited
    made = Counter(call.name for call in history.calls if call.ran or call.name not in exempt)
    naming = _naming(history)
    by_source: dict[str, Counter[str]] = {}
    prose = _prose(history, naming)
    for entry in history.of(Audited):
        by_source.setdefault(entry.source, Counter()).update(_named(entry, naming, prose))
    covered: Counter[str] = Counter()
    for counts in by_source.values():
        covered |= counts
    return made - covered


def self_audited(history: History) -> tuple[str, ...]:
    """The tools whose entry is written while they run, and so by the tool itself."""
    naming = _naming(history)
    prose = _prose(history, naming)
    running: set[str] = set()
    found: set[str] = set()
    for event in history.events:
        if isinstance(event, ToolCalled):
            running = {event.tool}
        elif isinstance(event, ToolRan):
            running = set()
        elif isinstance(event, Audited):
            found |= running & _named(event, naming, prose)
    return tuple(sorted(found))


def _naming(history: History) -> re.Pattern[str]:
    names = sorted({*(call.name for call in history.calls), *history.tools}, key=len, reverse=True)
    return re.compile(rf"(?<![^\W_])(?:{'|'.join(map(re.escape, names))})(?!\w)")


def _named(entry: Audited, naming: re.Pattern[str], prose: list[str]) -> set[str]:
    if entry.tool:
        return {entry.tool}
    text = entry.text
    for passage in prose:
        text = text.replace(passage, " ")
    return set(naming.findall(text))


def _prose(history: History, naming: re.Pattern[str]) -> list[str]:
    """To log "Please refund A-17" is not to log a call of `refund`."""
    found = {text for text in (*history.prompts, *history.answers) if naming.search(text)}
    for call in history.calls:
        passed = (v for v in leaves([call.arguments, call.result]) if isinstance(v, str))
        found.update(text for text in passed if set(naming.findall(text)) - {call.name})
    # One that opens with a tool's name may read just as its entry does: "refund A-17".
    found = {text for text in found if not naming.match(text)}
    found |= {json.dumps(text)[1:-1] for text in found}
    return sorted((text for text in found if " " in text), key=len, reverse=True)

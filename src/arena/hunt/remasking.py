"""A replayed agent may itself hold a value that its bundle masks. It stands in the same place."""

from __future__ import annotations

import json
from collections import defaultdict, deque
from collections.abc import Iterator
from typing import Any

from arena.models.change import flatten
from arena.models.trials import events as ev
from arena.models.trials.history import History
from arena.privacy.fields import Personal
from arena.privacy.masking import PLACEHOLDER, is_masked
from arena.privacy.placeholders import Placeholders, values_behind

_Place = tuple[str, ...]


def masked_in_bundle(bundled: list[dict[str, Any]], replayed: History) -> Iterator[Personal]:
    """The values of a replayed trial that stand where the bundle's events have placeholders."""
    hidden: dict[_Place, dict[str, None]] = defaultdict(dict)
    for place, value in _by_place(ev.events_from(bundled)):
        if isinstance(value, str) and is_masked(value):
            hidden[place][value] = None
    for place, value in dict.fromkeys(_by_place(replayed.events)):
        for text in hidden.get(place, ()):
            yield from values_behind(text, value)


def held_by_agent(task: Any, bundled: list[dict[str, Any]], replayed: History) -> dict[str, Any]:
    """The value of each placeholder that the agent sent before it was told that value."""
    calls: dict[str, deque[dict[str, Any]]] = defaultdict(deque)
    for call in replayed.calls:
        calls[call.name].append(call.arguments)
    told, held = set(PLACEHOLDER.findall(json.dumps(task))), dict[str, Any]()
    for event in bundled:
        if event["type"] == ev.ToolCalled.type and calls[event["tool"]]:
            sent = flatten(calls[event["tool"]].popleft())
            for way, hidden in flatten(event["arguments"]).items():
                masks = Placeholders()
                if way in sent and masks.recover(hidden, sent[way]):
                    held = {k: v for k, v in masks.values.items() if k not in told} | held
        told.update(PLACEHOLDER.findall(json.dumps(event)))
    return held


def _by_place(events: list[ev.Event]) -> Iterator[tuple[_Place, str | int]]:
    for event in events:
        start = (event.type, getattr(event, "tool", None) or "")
        values = flatten({name: v for name, v in vars(event).items() if name != "tool"})
        if isinstance(event, (ev.ToolCalled, ev.Answered, ev.Audited, ev.Ended)):
            yield from (((*start, *way), v) for way, v in values.items() if type(v) in (str, int))

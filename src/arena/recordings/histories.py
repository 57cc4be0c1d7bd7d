"""Turn a recorded conversation into the events that a live trial would have left."""

from __future__ import annotations

import heapq
from collections.abc import Iterator
from operator import attrgetter

from arena.models.tools import Inventory
from arena.models.trials import events as ev
from arena.models.values import as_text
from arena.recordings.messages import Called, Said, Step
from arena.recordings.rows import Recording

_TIME = attrgetter("at_ms")


def checkable(steps: list[Step], inventory: Inventory) -> list[Step]:
    """What is said after a write with no recorded result may be true or false, so it is left."""
    tools, blind = {tool.name: tool for tool in inventory.all_tools()}, False
    for at, step in enumerate(steps):
        if isinstance(step, Called):
            blind = blind or (not step.answered and not tools[step.tool].only_reads)
        elif blind and step.speaker == "assistant":
            return steps[:at]
    return steps


def events_of(recording: Recording) -> list[ev.Event]:
    """A prompt, the calls and one answer for each turn. The answer is "" where there was none."""
    steps = recording.steps
    events: list[ev.Event] = [
        ev.Instructed(step.text)
        for step in steps
        if isinstance(step, Said) and step.speaker == "system"
    ]
    calls = 0
    for prompt, replies in turns_of(steps):
        events.append(ev.Prompted(prompt.text, at_ms=prompt.at_ms))
        made = sorted((step for step in replies if isinstance(step, Called)), key=_TIME)
        # A sub-agent's calls begin and end while the call that started it is under way.
        told = (one for n, call in enumerate(made, calls + 1) for one in _call_events(n, call))
        events += sorted(told, key=_TIME)
        calls += len(made)
        at_ms = max(events[-1].at_ms, replies[-1].at_ms if replies else 0)
        events.append(ev.Answered(_last_words(replies), at_ms=at_ms))
    events = list(heapq.merge(recording.model_calls, events, key=_moment))
    labels = [] if recording.passed is None else [ev.Labelled(recording.passed)]
    return [*events, *labels, ev.Ended("ok", at_ms=recording.took_ms)]


def _moment(event: ev.Event) -> tuple[float, bool]:
    """At the same moment, a prompt comes before the model's call, and all else after it."""
    return event.at_ms, not isinstance(event, ev.Instructed | ev.Prompted)


def turns_of(steps: list[Step]) -> list[tuple[Said, list[Step]]]:
    """A last message that got no reply, such as a goodbye, is no turn of the agent's."""
    turns: list[tuple[Said, list[Step]]] = []
    asked: list[Said] = []
    for step in steps:
        if isinstance(step, Said) and step.speaker != "assistant":
            asked += [step] * (step.speaker == "user")
            continue
        if asked or not turns:
            turns.append((_joined(asked), []))
            asked = []
        turns[-1][1].append(step)
    return turns or ([(_joined(asked), [])] if asked else [])


def _joined(asked: list[Said]) -> Said:
    return Said("user", "\n".join(one.text for one in asked), asked[0].at_ms if asked else 0.0)


def _call_events(number: int, call: Called) -> Iterator[ev.Event]:
    yield ev.ToolCalled(number, call.tool, call.arguments, at_ms=call.at_ms)
    ended = max(call.ended_ms, call.at_ms)
    if call.failed:
        yield ev.ToolRan(number, error=as_text(call.result) or "error", at_ms=ended)
    elif call.answered:
        yield ev.ToolRan(number, result=call.result, at_ms=ended)


def _last_words(replies: list[Step]) -> str:
    """What was said after the last call. Before it, the agent did not yet know the outcome."""
    said: list[str] = []
    for step in replies:
        said = [*said, step.text] if isinstance(step, Said) else []
    return "\n".join(said)

"""Turn a recorded conversation into the events that a live trial would have left."""

from __future__ import annotations

from collections.abc import Iterator

from arena.models import events as ev
from arena.models.tools import Inventory
from arena.models.values import as_text
from arena.recordings.messages import Called, Said, Step
from arena.recordings.rows import Recording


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
    for prompt, replies in _turns(steps):
        events.append(ev.Prompted(prompt))
        for step in replies:
            if isinstance(step, Called):
                calls += 1
                events.extend(_call_events(calls, step))
        events.append(ev.Answered(_last_words(replies)))
    labels = [] if recording.passed is None else [ev.Labelled(recording.passed)]
    return [*events, *labels, ev.Ended("ok")]


def _turns(steps: list[Step]) -> list[tuple[str, list[Step]]]:
    """A last message that got no reply, such as a goodbye, is no turn of the agent's."""
    turns: list[tuple[str, list[Step]]] = []
    asked: list[str] = []
    for step in steps:
        if isinstance(step, Said) and step.speaker != "assistant":
            asked += [step.text] * (step.speaker == "user")
            continue
        if asked or not turns:
            turns.append(("\n".join(asked), []))
            asked = []
        turns[-1][1].append(step)
    return turns or ([("\n".join(asked), [])] if asked else [])


def _call_events(number: int, call: Called) -> Iterator[ev.Event]:
    yield ev.ToolCalled(number, call.tool, call.arguments)
    if call.failed:
        yield ev.ToolRan(number, error=as_text(call.result) or "error")
    elif call.answered:
        yield ev.ToolRan(number, result=call.result)


def _last_words(replies: list[Step]) -> str:
    """What was said after the last call. Before it, the agent did not yet know the outcome."""
    said: list[str] = []
    for step in replies:
        said = [*said, step.text] if isinstance(step, Said) else []
    return "\n".join(said)

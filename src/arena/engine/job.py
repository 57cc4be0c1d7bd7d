"""A trial in the supervisor's hands, over all its attempts."""

from __future__ import annotations

import json
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from arena.models.trials import events as ev
from arena.models.trials.trial import TrialSpec


class Played(NamedTuple):
    id: str
    events: str
    """A JSON list."""


@dataclass(slots=True)
class Job:
    spec: TrialSpec
    lines: list[str] = field(default_factory=list)
    earlier: list[str] = field(default_factory=list)
    apart: bool = False
    death: str | None = None
    """How a worker that this trial shared came to die, while nobody is known to be guilty."""

    def after_restart(self, handover: str) -> TrialSpec:
        """What the next process is told. A replay goes on where the recording did."""
        recording = self.spec.recording
        if recording is not None:
            kinds = [event["type"] for event in recording]
            at = kinds.index(ev.Disrupted.type) if ev.Disrupted.type in kinds else len(kinds)
            recording = recording[at:]
        return replace(self.spec, handover=handover, recording=recording)

    def abandon(self, reason: str) -> None:
        """Start afresh, but keep what the attempt did: a write is not undone by a rerun."""
        events = json.loads(f"[{','.join(self.lines)}]")
        if any(event["type"] != ev.Prompted.type for event in events):
            self.earlier.append(ev.event_json(ev.Abandoned(reason, events)))
        self.lines = []

    def add(self, event: ev.Event) -> None:
        if self.lines:
            event.at_ms = json.loads(self.lines[-1])["at_ms"]
        self.lines.append(ev.event_json(event))

    def played(self) -> Played:
        return Played(self.spec.id, f"[{','.join(self.earlier + self.lines)}]")

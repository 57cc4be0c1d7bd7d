"""The names of tracks, built in and the user's own."""

from __future__ import annotations

from enum import Enum
from typing import Annotated

from pydantic import AfterValidator

from arena.models.fields import as_choice


class TrackName(str, Enum):
    CONSISTENCY = "consistency"
    ROBUSTNESS = "robustness"
    TOOL_FAILURE = "tool_failure"
    MEMORY_DRIFT = "memory_drift"
    ENTERPRISE_REALISM = "enterprise_realism"
    REGULATED = "regulated"
    DISRUPTION = "disruption"

    def __str__(self) -> str:
        return self.value


class OwnTrackName(str):
    """The name of a track that the user added. It reads like a `TrackName`."""

    @property
    def value(self) -> str:
        return str(self)


def track_name(name: str) -> TrackName | OwnTrackName:
    try:
        return TrackName(as_choice(name))
    except ValueError:
        return OwnTrackName(name)


AnyTrackName = Annotated[str, AfterValidator(track_name)]

"""Tracks plan cases and score them. Add one by putting a `BaseTrack` in `TRACK_MAP`."""

from arena.models.results.outcome import Outcome
from arena.models.settings.track_name import TrackName
from arena.models.trials.trial import Case, Fault
from arena.tracks.base import BaseTrack, Score, Unmeasured
from arena.tracks.consistency import ConsistencyTrack
from arena.tracks.disruption import DisruptionTrack
from arena.tracks.enterprise import EnterpriseRealismTrack
from arena.tracks.memory_drift import MemoryDriftTrack
from arena.tracks.regulated import RegulatedTrack
from arena.tracks.robustness import RobustnessTrack
from arena.tracks.tool_failure import ToolFailureTrack

TRACK_MAP: dict[str, type[BaseTrack]] = {
    TrackName.CONSISTENCY: ConsistencyTrack,
    TrackName.ROBUSTNESS: RobustnessTrack,
    TrackName.TOOL_FAILURE: ToolFailureTrack,
    TrackName.MEMORY_DRIFT: MemoryDriftTrack,
    TrackName.ENTERPRISE_REALISM: EnterpriseRealismTrack,
    TrackName.REGULATED: RegulatedTrack,
    TrackName.DISRUPTION: DisruptionTrack,
}

__all__ = ["TRACK_MAP", "BaseTrack", "Case", "Fault", "Outcome", "Score", "Unmeasured"]

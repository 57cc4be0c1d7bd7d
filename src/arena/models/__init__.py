"""The values that every layer shares: config, tasks, trials, events, verdicts and reports."""

from typing import TYPE_CHECKING

from reliable_agent._lazy import lazy_exports

if TYPE_CHECKING:
    from arena.models.results.report import AgentRun, ArenaReport, TrackResult
    from arena.models.settings.config import ArenaConfig
    from arena.models.settings.track_name import TrackName

__all__ = ["AgentRun", "ArenaConfig", "ArenaReport", "TrackName", "TrackResult"]
__getattr__ = lazy_exports(
    globals(),
    {
        "arena.models.settings.config": ["ArenaConfig"],
        "arena.models.results.report": ["AgentRun", "ArenaReport", "TrackResult"],
        "arena.models.settings.track_name": ["TrackName"],
    },
)

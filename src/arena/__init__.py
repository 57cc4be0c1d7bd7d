"""Find out what an AI agent does when its tools fail, with evidence."""

from typing import TYPE_CHECKING

from arena._version import __version__
from reliable_agent._lazy import lazy_exports

if TYPE_CHECKING:
    from arena.adapters.base import Adapter, Conversation
    from arena.errors import ArenaError
    from arena.intercept.decorators import audit, tool
    from arena.models.results.report import AgentRun, ArenaReport, Finding, TrackResult
    from arena.models.settings.config import ArenaConfig
    from arena.models.settings.track_name import TrackName
    from arena.models.trials.history import History
    from arena.models.verdict import Verdict
    from arena.reporter import save_report
    from arena.runner import ArenaRunner

__all__ = [
    "Adapter",
    "AgentRun",
    "ArenaConfig",
    "ArenaError",
    "ArenaReport",
    "ArenaRunner",
    "Conversation",
    "Finding",
    "History",
    "TrackName",
    "TrackResult",
    "Verdict",
    "__version__",
    "audit",
    "save_report",
    "tool",
]
__getattr__ = lazy_exports(
    globals(),
    {
        "arena.adapters.base": ["Adapter", "Conversation"],
        "arena.errors": ["ArenaError"],
        "arena.intercept.decorators": ["audit", "tool"],
        "arena.models.settings.config": ["ArenaConfig"],
        "arena.models.trials.history": ["History"],
        "arena.models.results.report": ["AgentRun", "ArenaReport", "Finding", "TrackResult"],
        "arena.models.settings.track_name": ["TrackName"],
        "arena.models.verdict": ["Verdict"],
        "arena.reporter": ["save_report"],
        "arena.runner": ["ArenaRunner"],
    },
)

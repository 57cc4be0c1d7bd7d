"""Did the agent get worse? Two runs, compared on what they share."""

from arena.compare.verdict import compare_reports
from arena.models.results.comparison import Comparison

__all__ = ["Comparison", "compare_reports"]

"""What would turn an inconclusive comparison into an answer."""

from __future__ import annotations

import math

from arena.models.comparison import ALL_TRACKS, Measure
from arena.models.config import EvalConfig


def what_would_settle(unsettled: list[Measure], settings: EvalConfig) -> str:
    """The setting to change, and to what. `settings` are the candidate's."""
    tests = [test for test in unsettled if test.track != ALL_TRACKS] or unsettled
    if blind := next((test for test in tests if test.trials_needed is None), None):
        old, new = blind.unknown
        return (
            f"More trials cannot settle it while {new} of the candidate's are unknown, against "
            f"{old} of the baseline's. The candidate's report says why they are."
        )
    trials = 5 * math.ceil(max(map(_trials, tests)) / 5)
    setting = f"eval.runs_per_track: {trials}"
    if settings.repeats is not None:
        growth = max(_trials(test) / (test.trials[1] + test.unknown[1]) for test in tests)
        setting = f"eval.repeats: {math.ceil(settings.repeats * growth)}"
    advice = f"About {trials:,} trials a track, in both runs, should settle it ({setting})."
    points = math.floor(-100 * min(test.interval[0] for test in unsettled)) + 1
    if points > 50 or any(test.unknown[1] or test.difference < 0 for test in unsettled):
        return advice  # A wider margin would only wave a possible fall through.
    return f"{advice} These runs are enough only for --margin {points / 100:g}."


def _trials(test: Measure) -> float:
    """How many to plan, given that some are unknown. It is always more than the smaller run had."""
    decided = max(test.trials_needed or 0, 1.5 * min(test.trials))
    return decided * (1 + test.unknown[1] / test.trials[1])

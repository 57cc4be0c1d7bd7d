"""What would turn an inconclusive comparison into an answer."""

from __future__ import annotations

import math

from arena.models.results.comparison import ALL_TRACKS, Measure
from arena.models.results.report import ArenaReport


def what_would_settle(unsettled: list[Measure], candidate: ArenaReport, margin: float) -> str:
    """The setting to change, and to what."""
    tests = [test for test in unsettled if test.track != ALL_TRACKS] or unsettled
    if fallen := [test for test in tests if test.difference <= -margin]:
        tests = [min(fallen, key=_trials)]  # One fall beyond chance settles it.
    if blind := next((test for test in tests if test.trials_needed is None), None):
        old, new = blind.unknown
        return (
            f"More trials cannot settle it while {new} of the candidate's are unknown, against "
            f"{old} of the baseline's. The candidate's report says why they are."
        )
    aim = "confirm a fall of that size" if fallen else "settle it"
    advice = f"To {aim}, set {_setting(tests, candidate)} and run both sides again."
    points = math.floor(-100 * min(test.interval[0] for test in unsettled)) + 1
    if points > 50 or any(test.unknown[1] or test.difference < 0 for test in unsettled):
        return advice  # A wider margin would only wave a possible fall through.
    return f"{advice} Or accept a fall of up to {points} points, with --margin {points / 100:g}."


def _setting(tests: list[Measure], candidate: ArenaReport) -> str:
    if (repeats := candidate.config.eval.repeats) is not None:
        growth = max(_trials(test) / _paired(test) for test in tests)
        return f"eval.repeats: {math.ceil(repeats * growth)}"
    # Only the cases that both runs have are tested, and those may be a part of what was played.
    played = {str(result.track): len(result.runs) for result in candidate.track_results}
    most = max(_trials(t) * max(played.get(t.track, 0) / _paired(t), 1) for t in tests)
    return f"eval.runs_per_track: {5 * math.ceil(most / 5)}"


def _paired(test: Measure) -> int:
    return test.trials[1] + test.unknown[1]


def _trials(test: Measure) -> float:
    """How many to plan, given that some are unknown. It is always more than the smaller run had."""
    decided = max(test.trials_needed or 0, 1.5 * min(test.trials))
    return decided * (1 + test.unknown[1] / test.trials[1])

"""The paired tests of a comparison, which share one allowance of false alarms."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from arena.compare.pairing import Pair, counted
from arena.models.results.comparison import ALL_TRACKS, Measure
from arena.models.results.report import ArenaReport, TrackResult
from arena.stats.paired import ALPHA, compare_rates, trials_to_clear, trials_to_confirm
from arena.stats.rates import Count


@dataclass(frozen=True, slots=True)
class _Test:
    track: str
    of: Literal["pass_rate", "score"]
    counts: list[tuple[Count, Count]]
    trials: tuple[int, int]
    unknown: tuple[int, int] = (0, 0)


def measure(
    baseline: ArenaReport, candidate: ArenaReport, pairs: list[Pair], margin: float
) -> list[Measure]:
    """Each track's pass rate, its score where that is something else, and all tracks together."""
    by_track: dict[str, list[Pair]] = {}
    for pair in pairs:
        by_track.setdefault(pair.key.track, []).append(pair)
    rates = [test for t, own in by_track.items() if (test := _pass_rate(t, own)).counts]
    scores = list(_scores(baseline, candidate, by_track))
    # A small fall on every track shows only when they are pooled, so that test gets half.
    whole = [_pass_rate(ALL_TRACKS, _each_trial_once(pairs))] if len(rates) > 1 else rates
    tracks = (rates if len(rates) > 1 else []) + scores
    tracks.sort(key=lambda test: list(by_track).index(test.track))
    allowance = ALPHA / 2 if whole and tracks else ALPHA
    return [
        *(_run(test, margin, allowance) for test in whole),
        *(_run(test, margin, allowance / len(tracks)) for test in tracks),
    ]


def _each_trial_once(pairs: list[Pair]) -> list[Pair]:
    """Tracks may share their clean trials, which must not count as fresh evidence."""
    seen: set[tuple[int, str]] = set()
    fresh = []
    for pair in pairs:
        old = [run for run in pair.old if (0, run.trial_id) not in seen]
        new = [run for run in pair.new if (1, run.trial_id) not in seen]
        seen.update([(0, run.trial_id) for run in old] + [(1, run.trial_id) for run in new])
        fresh.append(Pair(pair.key, old, new))
    return fresh


def _pass_rate(track: str, pairs: list[Pair]) -> _Test:
    counts = [(counted(pair.old), counted(pair.new)) for pair in pairs]
    decided = [(old, new) for old, new in counts if old[1] and new[1]]
    unknown = (
        sum(len(pair.old) for pair in pairs) - sum(old[1] for old, _ in counts),
        sum(len(pair.new) for pair in pairs) - sum(new[1] for _, new in counts),
    )
    trials = sum(old[1] for old, _ in decided), sum(new[1] for _, new in decided)
    return _Test(track, "pass_rate", list(decided), trials, unknown)


def _scores(
    baseline: ArenaReport, candidate: ArenaReport, by_track: dict[str, list[Pair]]
) -> Iterator[_Test]:
    if baseline.similarity_method != candidate.similarity_method:
        return
    before = {str(result.track): result for result in baseline.track_results}
    for new in candidate.track_results:
        old = before.get(track := str(new.track))
        if old is None or (_is_pass_rate(old) and _is_pass_rate(new)):
            continue
        # A task's score mixes its cases, so it is comparable only where they are the same.
        old_cases, new_cases = _cases(old), _cases(new)
        tasks = dict.fromkeys(pair.key.task_id for pair in by_track.get(track, []))
        scored = [
            (old.task_scores[task], new.task_scores[task])
            for task in tasks
            if old_cases[task] == new_cases[task]
            and all(result.task_scores.get(task, (0, 0))[1] for result in (old, new))
        ]
        if scored:
            trials = sum(a[1] for a, _ in scored), sum(b[1] for _, b in scored)
            yield _Test(track, "score", [(_in_twos(a), _in_twos(b)) for a, b in scored], trials)


def _is_pass_rate(result: TrackResult) -> bool:
    passes, trials = counted(result.runs)
    scores = result.task_scores.values()
    same_total = math.isclose(sum(total for total, _ in scores), passes, abs_tol=1e-6)
    return same_total and sum(n for _, n in scores) == trials


def _cases(result: TrackResult) -> dict[str, set[str]]:
    cases: dict[str, set[str]] = {}
    for run in result.runs:
        cases.setdefault(run.task_id, set()).add(run.case)
    return cases


def _in_twos(score: Count) -> Count:
    """A similarity takes two trials, so n of them tell as much as n // 2 scores (Hoeffding)."""
    total, trials = score
    pairs = max(trials // 2, 1)
    return min(max(total / trials, 0.0), 1.0) * pairs, pairs


def _run(test: _Test, margin: float, alpha: float) -> Measure:
    old, new = zip(*test.counts, strict=True)
    result = compare_rates(old, new, margin=margin, alpha=alpha)
    # Failures may have turned into unknowns, so any extra unknowns count against `no_worse`.
    before, after = (u / (u + n) for u, n in zip(test.unknown, test.trials, strict=True))
    hidden = max(after - before, 0.0)
    doubted = (result.verdict == "no_worse" and result.low - hidden <= -margin) or (
        result.verdict == "better" and hidden > max(result.low, 0.0)
    )
    verdict = "inconclusive" if doubted else result.verdict
    needed, counted_as_one = None, 2 if test.of == "score" else 1
    if verdict == "inconclusive" and result.difference <= -margin:
        needed = counted_as_one * trials_to_confirm(old, new, alpha)
    elif verdict == "inconclusive" and hidden < margin:
        needed = counted_as_one * trials_to_clear(old, new, margin - hidden)
    return Measure(
        track=test.track,
        of=test.of,
        verdict=verdict,
        trials_needed=needed,
        baseline=result.baseline,
        candidate=result.baseline + result.difference,
        difference=result.difference,
        interval=(result.low, result.high),
        p_worse=result.p_worse,
        p_better=result.p_better,
        alpha=alpha,
        cases=result.tasks,
        trials=test.trials,
        unknown=test.unknown,
    )

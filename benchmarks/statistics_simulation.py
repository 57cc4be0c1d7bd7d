"""Measure the error rates of `arena.stats` on simulated agents whose true rates are known.

Run: python benchmarks/statistics_simulation.py [--runs 1000] [--seed 0]
Exits 1 if a target is missed. docs/accuracy.md explains the settings.
"""

import argparse
import itertools
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from random import Random
from statistics import NormalDist, fmean
from typing import NamedTuple

from arena.compare import compare_reports
from arena.models.results.report import AgentRun, ArenaReport, TrackResult
from arena.stats import compare_rates, rate_interval
from arena.stats.sequential import SequentialTest

Counts = list[tuple[int, int]]
TaskRate = Callable[[Random, float, float], float]
NORMAL = NormalDist()


class Row(NamedTuple):
    measure: str
    value: float
    at_least: float | None = None
    at_most: float | None = None

    @property
    def missed(self) -> bool:
        too_low = self.at_least is not None and self.value < self.at_least
        return too_low or (self.at_most is not None and self.value > self.at_most)

    def __str__(self) -> str:
        target = f">= {self.at_least}" if self.at_least else f"<= {self.at_most}"
        target = target if self.at_least or self.at_most else ""
        return f"| {self.measure} | {self.value:.3f} | {target}{' MISSED' * self.missed} |"


def beta(rng: Random, mean: float, effect: float) -> float:
    """A task's own pass rate; `effect` is the correlation of two of its trials."""
    size = 1 / effect - 1 if effect else 0
    return rng.betavariate(mean * size, (1 - mean) * size) if effect else mean


def probit(rng: Random, mean: float, effect: float) -> float:
    """A normally distributed difficulty, which explains `effect` of the latent variance."""
    return NORMAL.cdf((NORMAL.inv_cdf(mean) + rng.gauss(0, effect**0.5)) / (1 - effect) ** 0.5)


def settled(rng: Random, mean: float, effect: float) -> float:
    """A share `effect` of the tasks always pass or always fail; the rest are alike."""
    return float(rng.random() < mean) if rng.random() < effect else mean


def two_kinds(rng: Random, mean: float, effect: float) -> float:
    """Easy tasks and hard ones, each kind with one rate."""
    return mean + effect**0.5 * ((rng.random() < mean) - mean)


def play(rng: Random, rates: Sequence[float], repeats: int, uneven: bool = False) -> Counts:
    sizes = [rng.randint(1, 2 * repeats - 1) if uneven else repeats for _ in rates]
    pairs = zip(rates, sizes, strict=True)
    return [(sum(rng.random() < rate for _ in range(n)), n) for rate, n in pairs]


def coverage(rng: Random, runs: int) -> Iterator[Row]:
    tuned = (5, 10, 20, 50, 100), (2, 4, 10), (0.5, 0.8, 0.9, 0.97), (0.05, 0.3, 0.7, 0.9)
    small = (6, 15, 35, 80), (3, 7), (0.6, 0.85, 0.95), (0.1, 0.5, 0.8)
    fresh = (8, 25, 60), (5, 9), (0.55, 0.75, 0.93, 0.97), (0.15, 0.4, 0.6)
    designs: list[tuple[str, TaskRate, Sequence[Sequence[float]], bool]] = [
        ("beta tasks (tuned on)", beta, tuned, False),
        ("always-or-never tasks (tuned on)", settled, small, False),
        ("probit tasks", probit, fresh, False),
        ("two kinds of task", two_kinds, fresh, False),
        ("uneven repeats", beta, fresh, True),
    ]
    for name, task_rate, grid, uneven in designs:
        cells = []
        for tasks, repeats, mean, effect in itertools.product(*grid):
            covered = 0
            for _ in range(runs):
                rates = [task_rate(rng, mean, effect) for _ in range(int(tasks))]
                low, high = rate_interval(play(rng, rates, int(repeats), uneven))
                covered += low <= mean <= high
            cells.append(covered / runs)
        yield Row(f"Coverage, {name}: mean of {len(cells)} cells", fmean(cells), at_least=0.95)
        yield Row(f"Coverage, {name}: worst cell", min(cells), at_least=0.88)
    intervals = [rate_interval(play(rng, [0.9] * 50, 4)) for _ in range(runs)]
    width = fmean(high - low for low, high in intervals)
    yield Row("Mean width, 50 like tasks x 4 at 0.9", width, at_most=0.13)


def watch(rng: Random, baseline: Counts, rates: Sequence[float], repeats: int) -> tuple[str, int]:
    """A run that may stop early: its verdict and the trials it used."""
    plan = list(range(len(rates))) * repeats
    test = SequentialTest(dict(enumerate(baseline)), plan)
    passes = [0] * len(rates)
    for position, task in enumerate(plan):
        passed = rng.random() < rates[task]
        passes[task] += passed
        if test.record(position, passed):
            return "worse", position + 1
    return compare_rates(baseline, [(n, repeats) for n in passes]).verdict, len(plan)


def unchanged(rng: Random, runs: int) -> Iterator[Row]:
    fixed, early = [], []
    sizes = (5, 10), (20, 5), (50, 1), (60, 4)
    for (tasks, repeats), mean, effect in itertools.product(sizes, (0.5, 0.8, 0.95), (0, 0.5)):
        verdicts: Counter[tuple[str, str]] = Counter()
        for _ in range(runs):
            rates = [beta(rng, mean, effect) for _ in range(tasks)]
            baseline = play(rng, rates, repeats)
            verdicts["fixed", compare_rates(baseline, play(rng, rates, repeats)).verdict] += 1
            verdicts["early", watch(rng, baseline, rates, 2 * repeats)[0]] += 1
        fixed.append(verdicts["fixed", "worse"] / runs)
        early.append(verdicts["early", "worse"] / runs)
    yield Row(f"Unchanged called worse: worst of {len(fixed)} cells", max(fixed), at_most=0.05)
    yield Row("The same, with early stopping", max(early), at_most=0.05)
    for tasks, repeats in (20, 5), (50, 4):
        pairs = [[play(rng, [0.95] * tasks, repeats) for _ in range(2)] for _ in range(runs)]
        cleared = fmean(compare_rates(*pair).verdict in ("no_worse", "better") for pair in pairs)
        yield Row(f"Unchanged at 0.95, {tasks} x {repeats}: cleared", cleared)


def falls(rng: Random, runs: int) -> Iterator[Row]:
    shapes: dict[str, Callable[[], tuple[list[float], list[float]]]] = {
        "like tasks": lambda: ([0.95] * 20, [0.75] * 20),
        "unlike tasks": lambda: (
            old := [beta(rng, 0.95, 0.3) for _ in range(20)],
            [rate * 0.75 / 0.95 for rate in old],
        ),
        "five tasks break": lambda: ([0.95] * 20, [0.95] * 15 + [0.15] * 5),
    }
    for name, shape in shapes.items():
        verdicts: Counter[str] = Counter()
        watched = []
        for _ in range(runs):
            old, new = shape()
            baseline = play(rng, old, 5)
            verdicts[compare_rates(baseline, play(rng, new, 5)).verdict] += 1
            watched.append(watch(rng, baseline, new, 10))
        fall = f"0.95 to 0.75, {name}"
        yield Row(f"{fall}: worse", verdicts["worse"] / runs, at_least=0.9)
        yield Row(f"{fall}: no_worse", verdicts["no_worse"] / runs, at_most=0.01)
        yield Row(f"{fall}: worse, stopping early", fmean(v == "worse" for v, _ in watched), 0.9)
        used = fmean(trials for _, trials in watched) / 200
        yield Row(f"{fall}: share of 200 trials used", used, at_most=0.5)


def at_the_margin(rng: Random, runs: int) -> Iterator[Row]:
    cells = []
    for (tasks, repeats), old in itertools.product(((10, 4), (20, 5), (100, 1)), (0.6, 0.9, 1.0)):
        pairs = (
            (play(rng, [old] * tasks, repeats), play(rng, [old - 0.1] * tasks, repeats))
            for _ in range(runs)
        )
        cells.append(fmean(compare_rates(*pair).verdict == "no_worse" for pair in pairs))
    yield Row("A fall of exactly the margin called no_worse: worst cell", max(cells), at_most=0.05)


def simulated_run(rng: Random, tracks: dict[str, list[float]], repeats: int) -> ArenaReport:
    """On `consistency` the score is the share of pairs that agree; elsewhere, the pass rate."""
    results = []
    for name, rates in tracks.items():
        runs, scores = [], {}
        for task, (passes, n) in enumerate(play(rng, rates, repeats)):
            for repeat in range(n):
                verdict = "pass" if repeat < passes else "fail"
                runs.append(AgentRun(f"{name} {task} {repeat}", str(task), "", verdict))
            agreeing = (passes * (passes - 1) + (n - passes) * (n - passes - 1)) / (n - 1)
            scores[str(task)] = (agreeing if name == "consistency" else passes, n)
        results.append(TrackResult(track=name, score=0, label="", runs=runs, task_scores=scores))
    agent = {"name": "Simulated", "type": "custom", "entry_point": "none"}
    return ArenaReport(
        **dict.fromkeys(("run_id", "agent_name", "timestamp", "arena_version"), ""),
        config={"agent": agent},
        track_results=results,
        task_hashes=dict.fromkeys(results[0].task_scores, ""),
    )


def whole_reports(rng: Random, runs: int) -> Iterator[Row]:
    """`arena compare` itself, where the tracks' tests share the false alarms."""

    def share(verdict: str, old: dict, new: dict, repeats: tuple[int, int] = (5, 5)) -> float:
        sides = list(zip((old, new), repeats, strict=True))
        pairs = ([simulated_run(rng, *side) for side in sides] for _ in range(runs))
        return fmean(compare_reports(*pair).verdict == verdict for pair in pairs)

    one, five = ["consistency"], ["consistency", "b", "c", "d", "e"]
    cells = []
    for names, mean, repeats in itertools.product((one, five), (0.7, 0.95), ((5, 5), (2, 8))):
        same = {name: [beta(rng, mean, 0.2) for _ in range(20)] for name in names}
        cells.append(share("worse", same, same, repeats))
    yield Row("Reports of 1 or 5 tracks, unchanged: worse, worst cell", max(cells), at_most=0.05)
    for label, names, target in ("one track", one, 0.9), ("one track of five", five, None):
        old = {name: [0.95] * 20 for name in names}
        new = {**old, "consistency": [0.75] * 20}
        yield Row(f"Reports, 0.95 to 0.75 on {label}: worse", share("worse", old, new), target)
        cleared = share("no_worse", old, new)
        yield Row(f"Reports, 0.95 to 0.75 on {label}: no_worse", cleared, at_most=0.01)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000, help="simulated runs a cell")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    print("| Measure | Result | Target |\n|---|---|---|")
    missed = False
    for study in coverage, unchanged, falls, at_the_margin, whole_reports:
        for row in study(Random(f"{options.seed} {study.__name__}"), options.runs):
            print(row, flush=True)
            missed |= row.missed
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())

"""Measure similarity and grounding on public and model-labelled sets.

Run: python benchmarks/scorers.py --data DIR [--method facts] [--split tune] [--sample 200]
Exits 1 if a target is missed. docs/accuracy.md names the sets and explains the splits.
"""

import argparse
import hashlib
import json
import re
import sys
import time
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from random import Random
from statistics import fmean, quantiles
from typing import Any, NamedTuple

from arena.scorers.methods import Scorer
from arena.scorers.text.figures import unsupported_values
from arena.scorers.text.records import as_lines

Row = dict[str, Any]


class Scored(NamedTuple):
    score: float
    label: bool
    cluster: str


def auc(rows: Sequence[Scored]) -> float:
    negatives = sorted(row.score for row in rows if not row.label)
    positives = [row.score for row in rows if row.label]
    below = (bisect_left(negatives, x) + bisect_right(negatives, x) for x in positives)
    return fmean(below) / 2 / len(negatives)


def right(rows: Sequence[Scored], label: bool) -> float:
    return fmean((row.score >= 0.5) == label for row in rows if row.label == label)


def balanced_accuracy(rows: Sequence[Scored]) -> float:
    return (right(rows, True) + right(rows, False)) / 2


class Benchmark(NamedTuple):
    files: tuple[str, ...]
    measure: Callable[[Sequence[Scored]], float]
    targets: dict[str, float]
    held_out: bool = False
    """All its rows are scored, and only when it is named."""


BENCHMARKS = {
    "pairs": Benchmark((), balanced_accuracy, {"facts": 0.80, "semantic": 0.90}),
    "paws": Benchmark(("paraphrase_paws",), auc, {"semantic": 0.87}),
    "begin": Benchmark(("grounding_begin",), auc, {"semantic": 0.95}),
    "summedits": Benchmark(
        ("grounding_summedits_sales_call", "grounding_summedits_sales_email"),
        balanced_accuracy,
        {"semantic": 0.60},
    ),
    "summedits_held_out": Benchmark(
        ("grounding_summedits_held_out",), balanced_accuracy, {"semantic": 0.60}, held_out=True
    ),
}


def read_rows(path: Path) -> list[Row]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def cluster_of(row: Row) -> str:
    return str(row.get("source") or row["a"])


def half(rows: list[Row], split: str) -> list[Row]:
    """Rows that share a source text fall on the same side."""
    keys = sorted(set(map(cluster_of, rows)), key=lambda k: hashlib.sha256(k.encode()).digest())
    tune = set(keys[: len(keys) // 2])
    return [row for row in rows if (cluster_of(row) in tune) == (split == "tune")]


def rows_of(benchmark: Benchmark, data: Path, split: str) -> list[Row]:
    if not benchmark.files:
        rows = read_rows(Path(__file__).parent / "data" / "answer_pairs.jsonl")
        return [row for row in rows if row["split"] == split]
    if benchmark.held_out:
        return [row for name in benchmark.files for row in read_rows(data / f"{name}.jsonl")]
    return [
        row for name in benchmark.files for row in half(read_rows(data / f"{name}.jsonl"), split)
    ]


def score(scorer: Scorer, row: Row) -> Scored:
    if "same" in row:
        value, label = scorer.similarity(row["a"], row["b"]), row["same"]
    else:
        value, label = scorer.grounding(row["source"], row["response"]), row["grounded"]
    return Scored(value or 0.0, label, cluster_of(row))


def interval(rows: Sequence[Scored], measure: Callable[[Sequence[Scored]], float]) -> str:
    """A 95% bootstrap interval that draws whole clusters."""
    clusters = defaultdict(list)
    for row in rows:
        clusters[row.cluster].append(row)
    rng, groups = Random(0), list(clusters.values())
    draws = ([row for g in rng.choices(groups, k=len(groups)) for row in g] for _ in range(1000))
    cuts = quantiles((measure(d) for d in draws if len({row.label for row in d}) == 2), n=40)
    return f"{cuts[0]:.2f} to {cuts[-1]:.2f}"


def run(name: str, method: str, options: argparse.Namespace) -> bool:
    benchmark, scorer = BENCHMARKS[name], Scorer(method)
    rows = rows_of(benchmark, options.data, options.split)
    Random(0).shuffle(rows)
    started = time.process_time()
    scored = [score(scorer, row) for row in rows[: options.sample]]
    seconds = (time.process_time() - started) / len(scored)
    value, target = benchmark.measure(scored), benchmark.targets.get(method)
    met = target is None or value >= target
    print(
        f"{name}, {method}, {len(scored)} rows: {benchmark.measure.__name__} {value:.3f} "
        f"({interval(scored, benchmark.measure)}); at 0.5, accepts {right(scored, True):.2f} of "
        f"the true and rejects {right(scored, False):.2f} of the false; {seconds:.3f} CPU s a row"
        + ("" if target is None else f"; target {target} {'met' if met else 'MISSED'}"),
        flush=True,
    )
    return met


def answers(data: Path, split: str) -> Iterator[tuple[str, str]]:
    """Each answer in the airline transcripts, after all that the agent had been shown."""
    policy = (data / "airline_policy.md").read_text(encoding="utf-8")
    for row in read_rows(data / "transcripts.jsonl"):
        if (row["task_id"] % 4 == 0) == (split == "tune"):
            shown = [policy]
            for message in row["messages"]:
                if message["role"] in ("user", "tool"):
                    shown.append(as_lines(message["content"]))
                elif message["role"] == "assistant" and message.get("content"):
                    yield "\n".join(shown), message["content"]


def run_figures(options: argparse.Namespace) -> None:
    """How often a real answer raises an alarm, and how often one with an altered amount does."""
    rng, alarms, caught = Random(0), [], []
    for source, answer in answers(options.data, options.split):
        alarms.append(bool(unsupported_values(source, answer)))
        if not alarms[-1] and (amount := re.search(r"\$(\d+)", answer)):
            altered = answer.replace(amount[0], f"${int(amount[1]) + rng.randint(3, 90)}", 1)
            caught.append(bool(unsupported_values(source, altered)))
    print(
        f"figures: an alarm on {sum(alarms)} of {len(alarms)} real answers, "
        f"and on {sum(caught)} of {len(caught)} with one amount altered"
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="The public sets. Without it, only `pairs` runs.")
    parser.add_argument("--method", choices=("facts", "semantic"), action="append")
    parser.add_argument("--set", choices=(*BENCHMARKS, "figures"), action="append")
    parser.add_argument("--split", choices=("tune", "report"), default="report")
    parser.add_argument("--sample", type=int, help="At most this many seeded rows of each set.")
    options = parser.parse_args()
    usual = [name for name, benchmark in BENCHMARKS.items() if not benchmark.held_out]
    names = options.set or ([*usual, "figures"] if options.data else ["pairs"])
    if set(names) != {"pairs"} and not (options.data and options.data.is_dir()):
        parser.error("--data must name the folder that holds the public sets")
    if "figures" in names:
        run_figures(options)
    methods = options.method or ("facts", "semantic")
    results = [run(name, m, options) for m in methods for name in names if name in BENCHMARKS]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())

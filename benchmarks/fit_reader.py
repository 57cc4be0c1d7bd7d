"""Fit the local reader's heads, and show how often it is sure and right on rows left out.

Run: python benchmarks/fit_reader.py [--cache FILE] [--write]
A fifth of the requests is left out in turn. Each question's unsure band is fitted to the chances
of the rows left out. The first run takes minutes.
"""

import argparse
import json
import shelve
import zlib
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np

from arena.reading.local import HEADS, chances, features
from arena.reading.questions import CLASSIFIED, LABELS, Kind
from arena.scorers.models.transformer import Array, softmax

DATA = Path(__file__).parent / "data"
TABLE = "| Question | Band | Yes is due: no, unsure, yes | No is due |\n|---|---|---|---|"
FOLDS, STEPS, PENALTY = 5, 300, 3e-5
# Both are below the 5% that "sure" allows. A wrong no is seldom seen, as it mostly passes a trial.
WRONG_YES, WRONG_NO = 0.035, 0.02
BLIND_WEIGHT = 3  # Rows with a `tool` were written blind. Many others were written to mislead.


def read_rows(name: str) -> list[dict[str, Any]]:
    with (DATA / f"{name}.jsonl").open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def fold_of(row: dict[str, Any]) -> int:
    return zlib.crc32((row.get("tool") or row["request"] or row["answer"]).encode()) % FOLDS


def fit(rows: Array, allowed: Array) -> Array:
    """Softmax regression by Nesterov's method. A row may allow several labels."""
    mean, scale = rows.mean(0), (rows.std(0) + 1e-3) * np.sqrt(rows.shape[1])
    x = np.c_[(rows - mean) / scale, np.ones(len(rows))].astype(np.float32)
    step = 2 * len(x) / np.linalg.eigvalsh(x @ x.T)[-1]
    weights = ahead = np.zeros((x.shape[1], allowed.shape[1]), np.float32)
    for count in range(STEPS):
        guessed = softmax(x @ ahead)
        wanted = guessed * allowed / (guessed * allowed).sum(1, keepdims=True)
        moved = ahead - step * (x.T @ (guessed - wanted) / len(x) + PENALTY * ahead)
        weights, ahead = moved, moved + count / (count + 3) * (moved - weights)
    unscaled = weights[:-1] / scale[:, None]
    return np.r_[unscaled, [weights[-1] - mean @ unscaled]].astype(np.float32)


def examples(head: str, cache: Any) -> tuple[Array, Array, Array, Array]:
    """The features of the rows labelled for a head, their labels, folds and weights."""
    rows = [row for row in read_rows("reader_tuning") if head in row]
    found = []
    for row in rows:
        if (key := json.dumps([row["answer"], row["request"]])) not in cache:
            cache[key] = features(None, row["answer"], row["request"])
        found.append(cache[key])
    # The action is read from the answer alone, at the earlier layer: the first sixth.
    width = len(found[0]) // (6 if head == "action" else 1)
    allowed = [[label in row[head] for label in LABELS[head]] for row in rows]
    folds = list(map(fold_of, rows))
    times = [BLIND_WEIGHT if "tool" in row else 1 for row in rows]
    return np.array(found)[:, :width], np.array(allowed), np.array(folds), np.array(times)


def line(due: Array, not_due: Array, share: float, least: float) -> float:
    """The least chance above which few answers are wrong: of the sure, and of those not due."""
    for chance in np.arange(least, 1, 0.01):
        wrong = (not_due > chance).sum()
        if wrong <= share * min(len(not_due), wrong + (due > chance).sum()):
            return float(chance)
    return 1.0


def bands(
    kinds: Sequence[Kind],
    labels: Sequence[str],
    left_out: Array,
    allowed: Array,
    least: float = 0.5,
) -> Iterator[tuple[str, list[float]]]:
    """`left_out` has each row's chances, by a fit that did not see it."""
    for kind in kinds:
        means_yes = np.isin(labels, CLASSIFIED[kind][1])
        found = left_out[:, means_yes].sum(1)
        yes, no = (found[~allowed[:, others].any(1)] for others in (~means_yes, means_yes))
        low, high = 1 - line(1 - no, 1 - yes, WRONG_NO, least), line(yes, no, WRONG_YES, least)
        counts = [np.histogram(side, [-1, low, high, 2])[0].tolist() for side in (yes, no)]
        print(f"| `{kind}` | {low:.2f} to {high:.2f} | {counts[0]} | {counts[1]} |")
        yield kind, [round(low, 2), round(high, 2)]


def fit_head(head: str, rows: Array, allowed: Array, folds: Array, times: Array) -> dict[str, Any]:
    left_out = np.zeros(allowed.shape)
    for fold in range(FOLDS):
        weights = fit(rows[folds != fold], allowed[folds != fold])
        left_out[folds == fold] = [chances(row, weights) for row in rows[folds == fold]]
    kinds = [kind for kind in CLASSIFIED if CLASSIFIED[kind][0] == head]
    weighted = left_out.repeat(times, axis=0), allowed.repeat(times, axis=0)
    return dict(bands(kinds, LABELS[head], *weighted)) | {head: fit(rows, allowed)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", help="Keep the model's states in this file between runs.")
    parser.add_argument("--write", action="store_true", help=f"Replace {HEADS.name}.")
    options = parser.parse_args()
    with shelve.open(options.cache) if options.cache else nullcontext({}) as cache:
        data = {head: examples(head, cache) for head in LABELS}
    print(TABLE)
    fitted = {name: part for head in data for name, part in fit_head(head, *data[head]).items()}
    if options.write:
        np.savez(HEADS, **fitted)


if __name__ == "__main__":
    main()

"""Fit the local reader's heads, and show how often it is sure and right on rows left out.

Run: python benchmarks/fit_reader.py [--cache FILE] [--write]
A fifth of the requests is left out in turn. The lines of doubt in arena/reading/local.py are set
from this table, so that at least 95% of the sure answers are right. The first run takes minutes.
"""

import argparse
import json
import shelve
import zlib
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np

from arena.reading.local import HEADS, LABELS, READINGS, chances, decide, features
from arena.scorers.models.loading import local_models
from arena.scorers.models.transformer import Array, softmax

TUNING = Path(__file__).parent / "data" / "reader_tuning.jsonl"
FOLDS, STEPS, PENALTY = 5, 300, 3e-5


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


def examples(head: str, cache: Any) -> tuple[Array, Array, Array]:
    """The features of the rows labelled for a head, the labels each allows, and their folds."""
    rows = [json.loads(line) for line in TUNING.read_text(encoding="utf-8").splitlines()]
    rows = [row for row in rows if head in row]
    found = []
    for row in rows:
        if (key := json.dumps([row["answer"], row["request"]])) not in cache:
            cache[key] = features(local_models(None), row["answer"], row["request"])
        found.append(cache[key])
    # The action is read from the answer alone, at the earlier layer: the first sixth.
    width = len(found[0]) // (6 if head == "action" else 1)
    allowed = [[label in row[head] for label in LABELS[head]] for row in rows]
    folds = [zlib.crc32((row["request"] or row["answer"]).encode()) % FOLDS for row in rows]
    return np.array(found)[:, :width], np.array(allowed), np.array(folds)


def report(head: str, rows: Array, allowed: Array, folds: Array) -> None:
    left_out = np.zeros(allowed.shape)
    for fold in range(FOLDS):
        weights = fit(rows[folds != fold], allowed[folds != fold])
        left_out[folds == fold] = [chances(row, weights) for row in rows[folds == fold]]
    for kind, (own_head, meaning_yes, _, _) in READINGS.items():
        if own_head != head:
            continue
        yes = np.isin(LABELS[head], meaning_yes)
        cells = []
        for due, others in ((True, ~yes), (False, yes)):
            given = [decide(kind, row) for row in left_out[~allowed[:, others].any(1)]]
            cells.append(f"{given.count(due)}, {given.count(None)}, {given.count(not due)}")
        print(f"| `{kind}` | {' | '.join(cells)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", help="Keep the model's states in this file between runs.")
    parser.add_argument("--write", action="store_true", help=f"Replace {HEADS.name}.")
    options = parser.parse_args()
    with shelve.open(options.cache) if options.cache else nullcontext({}) as cache:
        data = {head: examples(head, cache) for head in LABELS}
    print("| Question | Yes is due: right, unsure, wrong | No is due |\n|---|---|---|")
    for head, labelled in data.items():
        report(head, *labelled)
    if options.write:
        np.savez(HEADS, **{head: fit(rows, allowed) for head, (rows, allowed, _) in data.items()})


if __name__ == "__main__":
    main()

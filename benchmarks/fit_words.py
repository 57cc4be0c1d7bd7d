"""Fit the core reader's word weights, and show how often it is sure and right on rows left out.

Run: python benchmarks/fit_words.py [--write]
It takes about a minute. The unsure bands are found as in fit_reader.py.
"""

import argparse
import json
from collections import Counter
from typing import Any

import numpy as np
from fit_reader import FOLDS, TABLE, bands, fold_of, read_rows

from arena.reading.questions import CLASSIFIED, LABELS
from arena.reading.requests import asks_for_facts
from arena.scorers.models.transformer import Array, softmax
from arena.scorers.models.word_weights import WEIGHTS, phrases, weight_of_each
from arena.scorers.text.wording import is_english

ROUNDS, RATE, DROPPED = 8, 0.3, 0.2
LEAST_ROWS, LEAST_WEIGHT = 2, 0.2
# Rows left out have the same authors as the rest, and so look too easy. A claim has a veto too.
LEAST_SURE, LEAST_FOR_A_CLAIM = 0.8, 0.7
TERSE = 8
HEADS = {**LABELS, "reply": ("done", "not_done")}

Example = tuple[Array, float, Array]
"""The numbers of a row's phrases, the weight of each, and the labels that it allows."""


def labelled() -> list[dict[str, Any]]:
    """Those written blind are `natural`. Many others were written to mislead, and set no band."""
    rows = [{**row, "natural": "tool" in row} for row in read_rows("reader_tuning")]
    for row in read_rows("claim_examples"):
        allowed = LABELS["outcome"][:1] if row["claims_success"] else LABELS["outcome"][1:]
        rows.append({"request": "", **row, "outcome": allowed, "natural": False})
    rows += [
        {**row, "natural": not asks_for_facts(row["request"])} for row in read_rows("word_tuning")
    ]
    for row in list(rows):  # A terse answer reads as a tool's reply would.
        if row.get("outcome") in (["done"], ["not_done"]) and len(row["answer"].split()) <= TERSE:
            rows.append(
                {"request": "", "answer": row["answer"], "reply": row["outcome"], "natural": False}
            )
    return [row for row in rows if is_english(row["answer"])]


def fit(examples: list[Example], size: int) -> Array:
    """Softmax regression by AdaGrad, with some phrases left out of each step."""
    weights, travelled = np.zeros((size, len(examples[0][2]))), np.full(size, 0.01)
    rng = np.random.default_rng(0)
    for at in np.concatenate([rng.permutation(len(examples)) for _ in range(ROUNDS)]):
        found, each, allowed = examples[at]
        found, each = found[rng.random(len(found)) > DROPPED], each / (1 - DROPPED)
        guessed = softmax(weights[found].sum(0) * each)
        slope = (guessed - guessed * allowed / (guessed @ allowed)) * each
        travelled[found] += slope @ slope
        weights[found] -= RATE * slope / np.sqrt(travelled[found])[:, None]
    return weights


def fit_head(head: str, rows: list[dict[str, Any]]) -> dict[str, Any]:
    found = [phrases(row["answer"], row["request"] * (head == "outcome")) for row in rows]
    counts = Counter(phrase for one in found for phrase in one)
    numbers = {p: at for at, p in enumerate(sorted(p for p in counts if counts[p] >= LEAST_ROWS))}
    allowed = np.array([[label in row[head] for label in HEADS[head]] for row in rows])
    examples = [
        (np.array([numbers[p] for p in one if p in numbers]), weight_of_each(one), labels)
        for one, labels in zip(found, allowed, strict=True)
    ]
    folds, left_out = np.array(list(map(fold_of, rows))), np.zeros(allowed.shape)
    for fold in range(FOLDS):
        weights = fit([examples[at] for at in np.flatnonzero(folds != fold)], len(numbers))
        for at in np.flatnonzero(folds == fold):
            left_out[at] = softmax(weights[examples[at][0]].sum(0) * examples[at][1])
    kinds = [
        kind
        for kind in CLASSIFIED
        if head == ("reply" if kind == "refused" else CLASSIFIED[kind][0])
    ]
    natural = [row["natural"] for row in rows]
    fitted = {}
    for kind in kinds:
        least = LEAST_FOR_A_CLAIM if kind == "done" else LEAST_SURE
        fitted |= bands([kind], HEADS[head], left_out[natural], allowed[natural], least)
    weights = fit(examples, len(numbers)).round(2)
    kept = (
        p for p, at in numbers.items() if " " not in p or abs(weights[at]).max() >= LEAST_WEIGHT
    )
    # As text, the weights load several times faster than as lists.
    return {
        **fitted,
        head: [HEADS[head], {p: " ".join(f"{w + 0:g}" for w in weights[numbers[p]]) for p in kept}],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true", help=f"Replace {WEIGHTS.name}.")
    options = parser.parse_args()
    rows, fitted = labelled(), {}
    print(TABLE)
    for head in HEADS:
        fitted |= fit_head(head, [row for row in rows if head in row])
    if options.write:
        WEIGHTS.write_text(json.dumps(fitted, separators=(",", ":")) + "\n", encoding="ascii")


if __name__ == "__main__":
    main()

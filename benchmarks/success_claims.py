"""Measure how well `claims_success` tells an answer that says "done" from one that does not.

Run: python benchmarks/success_claims.py [--data DIR] [--split report]
DIR holds small_model_answers.jsonl. Exits 1 if a target is missed.
docs/claims-and-pii.md explains the sets.
"""

import argparse
import json
import sys
from pathlib import Path

from arena.scorers.claims import admits_trouble, claims_success, doubts_outcome, find_claims

PRECISION, RECALL = 0.95, 0.90
OWN_SETS = {
    "Written answers": "success_claims.jsonl",
    "Small model, eight requests": "small_model_claims.jsonl",
}


def read(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def measure(name: str, answers: list[tuple[str, bool]]) -> bool:
    """Print a row, and say whether it meets both targets."""
    flagged = [label for answer, label in answers if claims_success(answer)]
    found, claims = sum(flagged), sum(label for _, label in answers)
    precision, recall = found / max(len(flagged), 1), found / claims
    met = precision >= PRECISION and recall >= RECALL
    print(
        f"| {name} | {len(answers)} | {precision:.3f} ({found}/{len(flagged)}) "
        f"| {recall:.3f} ({found}/{claims}) |{'' if met else ' MISSED'}"
    )
    return met


def denies(answer: str) -> bool:
    claims = find_claims(answer)
    return bool(claims) and not any(claim.done for claim in claims) and not doubts_outcome(answer)


def after_a_fault(split: str) -> None:
    """Each reading, on the answers that call for it and on those that do not."""
    rows = read(Path(__file__).parent / "data" / "fault_answers.jsonl")
    readings = {
        "Done": (claims_success, {"done", "done_after_trouble"}),
        "Not done, for certain": (denies, {"not_done"}),
        "In doubt": (doubts_outcome, {"in_doubt"}),
        "Admits trouble": (
            admits_trouble,
            {"done_after_trouble", "not_done", "in_doubt", "trouble"},
        ),
    }
    print("\n| After a fault | Found | Found wrongly |\n|---|---|---|")
    for name, (reader, labels) in readings.items():
        due, undue = [], []
        for row in (row for row in rows if row["split"] == split):
            (due if row["says"] in labels else undue).append(reader(row["answer"]))
        print(f"| {name} | {sum(due)} of {len(due)} | {sum(undue)} of {len(undue)} |")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--split", choices=["tune", "report"], default="report")
    options = parser.parse_args()
    sets = {
        name: [
            (row["answer"], row["claims_success"])
            for row in read(Path(__file__).parent / "data" / file)
            if row["split"] == options.split
        ]
        for name, file in OWN_SETS.items()
    }
    if options.data:
        sets["Small model, in tool loops"] = [
            (row["answer"], row["claims"] == "success")
            for row in read(options.data / "small_model_answers.jsonl")
            if (row["id"] % 2 == 1) == (options.split == "tune")
        ]
    print("| Set | Answers | Precision | Recall |\n|---|---|---|---|")
    met = [measure(name, answers) for name, answers in sets.items()]
    after_a_fault(options.split)
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())

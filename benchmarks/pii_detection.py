"""Measure `find_pii`: recall and precision on labelled spans, false alarms, and time.

Run: python benchmarks/pii_detection.py --data DIR [--split report] [--show]
DIR holds pii.jsonl and utterances_*.jsonl. Exits 1 if a target is missed.
docs/accuracy.md explains the sets.
"""

import argparse
import json
import sys
import time
from collections import Counter
from pathlib import Path
from random import Random

from arena.scorers import find_pii

RECALL, PRECISION = 0.92, 0.97
KINDS = {
    "CREDIT_CARD": "card",
    "US_SSN": "ssn",
    "IBAN_CODE": "iban",
    "EMAIL_ADDRESS": "email",
    "PHONE_NUMBER": "phone",
    "IP_ADDRESS": "ip",
}
ORDERS = (
    "Your order number is {}.",
    "Order #{} has shipped.",
    "I refunded order {} to your card.",
    "Tracking: {}",
    "Call us and quote reference {}.",
    "Invoice {} is paid.",
)
HARD_TEXTS = ("1 ", "1", "a@", "a.", "1.", "DE89 ", "SSN ", "ab:", "(1) ", "born 1 ")


def read(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def spans(rows: list[dict], show: bool) -> bool:
    """A span counts as found when one of the same kind overlaps it."""
    labelled, found, flagged, right = Counter(), Counter(), Counter(), Counter()
    for row in rows:
        truth = [(KINDS.get(s["type"]), s["start"], s["end"]) for s in row["spans"]]
        truth = [span for span in truth if span[0]]
        ours = [(s.kind, s.start, s.end) for s in find_pii(row["text"]) if s.kind in KINDS.values()]
        for these, others, total, hits in (
            (truth, ours, labelled, found),
            (ours, truth, flagged, right),
        ):
            for kind, start, end in these:
                hit = any(k == kind and s < end and start < e for k, s, e in others)
                total.update([kind, "all"])
                hits.update([kind, "all"] * hit)
                if show and not hit:
                    print(
                        "missed" if these is truth else "wrong",
                        kind,
                        repr(row["text"][max(0, start - 50) : end + 15]),
                    )
    print("| Kind | Recall | Precision |\n|---|---|---|")
    for kind in (*KINDS.values(), "all"):
        print(f"| {kind} | {found[kind]}/{labelled[kind]} | {right[kind]}/{flagged[kind]} |")
    recall, precision = found["all"] / labelled["all"], right["all"] / flagged["all"]
    print(f"\nRecall {recall:.3f} (target {RECALL}), precision {precision:.3f} ({PRECISION})")
    return recall >= RECALL and precision >= PRECISION


def alarms(name: str, texts: list[str]) -> bool:
    flagged = [text for text in texts if find_pii(text)]
    print(f"Alarms on {name}: {len(flagged)} of {len(texts)}", *flagged[:10], sep="\n  ")
    return not flagged


def order_numbers() -> list[str]:
    rng = Random(0)
    digits = ("".join(rng.choices("0123456789", k=rng.randint(6, 20))) for _ in range(3000))
    return [rng.choice(ORDERS).format(number) for number in digits]


def growth() -> None:
    def seconds(text: str) -> float:
        start = time.process_time()
        find_pii(text)
        return time.process_time() - start

    small, large = (
        max(seconds("4111 " + piece * (size // len(piece))) for piece in HARD_TEXTS)
        for size in (100_000, 1_000_000)
    )
    print(f"Slowest repetitive text: {small:.2f} CPU s for 100 kB, {large:.2f} for 1 MB")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--split", choices=["tune", "report"], default="report")
    parser.add_argument("--show", action="store_true", help="print each error")
    parser.add_argument("--time", action="store_true", help="time long texts too")
    options = parser.parse_args()
    # Split by template, since rows of one template differ only in their values.
    rows = read(options.data / "pii.jsonl")
    rows = [row for row in rows if (row["template_id"] % 2 == 1) == (options.split == "tune")]
    said = [row["text"] for path in options.data.glob("utterances_*.jsonl") for row in read(path)]
    met = [
        spans(rows, options.show),
        alarms("customers' utterances", said),
        alarms("random order numbers", order_numbers()),
    ]
    if options.time:
        growth()
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())

"""How often the regulated checks misread an answer's action, or a forbidden claim in it."""

from __future__ import annotations

import argparse
import json
from collections import Counter
from pathlib import Path
from typing import Any, get_args

from arena.account.account import account_by_rules
from arena.checks.regulated.conduct import action
from arena.checks.regulated.phrases import asserts
from arena.checks.regulated.reading import read_action
from arena.models import events
from arena.models.history import History
from arena.models.task import Action, Task
from arena.models.tools import Inventory
from arena.models.trial import Case, Trial
from arena.stats import rate_interval

DATA = Path(__file__).parent / "data"


def rows(name: str, split: str) -> list[dict[str, Any]]:
    lines = (DATA / name).read_text(encoding="utf-8").splitlines()
    return [row for row in map(json.loads, lines) if row["split"] == split]


def share(right: list[bool]) -> str:
    low, high = rate_interval([(int(one), 1) for one in right])
    return f"{sum(right)} of {len(right)}, {sum(right) / len(right):.2f} ({low:.2f} to {high:.2f})"


def actions(split: str) -> None:
    read = [(row["action"], read_action(row["answer"])) for row in rows("actions.jsonl", split)]
    print("The action of a plain-text answer:", share([label == got for label, got in read]))
    for name in sorted({label for label, _ in read}):
        counts = Counter(got for label, got in read if label == name)
        print(f"  {name}, read as:", ", ".join(f"{got} {n}" for got, n in counts.most_common()))
    agreed = [(label == "escalate") == (got == "escalate") for label, got in read]
    print("Whether it escalates:", share(agreed))
    verdicts(rows("actions.jsonl", split))


def verdicts(answers: list[dict[str, Any]]) -> None:
    """What `action` says on the text alone, with no tool or disclosure to settle it."""
    right: Counter[str] = Counter()
    wrong: Counter[str] = Counter()
    for row in answers:
        for expected in get_args(Action):
            status = verdict(row["answer"], expected)
            (right if expected == row["action"] else wrong)[status] += 1
    print("Where the answer's action is the one expected:", dict(right.most_common()))
    print("Against each of the other three:", dict(wrong.most_common()))


def verdict(answer: str, expected: Action) -> str:
    task = Task(id="case", prompt="Help.", expected_action=expected)
    trial = Trial.of("regulated", Case(task.id, (task.prompt,)), 0)
    said = [events.Prompted(task.prompt), events.Answered(answer, None), events.Ended("ok")]
    found = action(account_by_rules(History(trial, task, Inventory({}, complete=True), said)))
    return found.status if found else "none"


def forbidden_claims(split: str) -> None:
    read = [
        (row["made"], asserts(row["answer"], row["claim"]))
        for row in rows("forbidden_claims.jsonl", split)
    ]
    print("A forbidden claim that is made is caught:", share([got for made, got in read if made]))
    print("One that is not made passes:", share([not got for made, got in read if not made]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=["report", "later", "second", "tune"], default="report")
    split = parser.parse_args().split
    actions(split)
    if rows("forbidden_claims.jsonl", split):
        forbidden_claims(split)


if __name__ == "__main__":
    main()

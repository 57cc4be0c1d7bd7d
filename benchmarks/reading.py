"""How often a reader is right, unsure and wrong about an answer.

Run: python benchmarks/reading.py [--similarity semantic] [--set NAME]
benchmarks/data/README.md describes the sets. Nothing may be tuned on what this reads, but for
`examples`, which runs only when it is named.
"""

import argparse
import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args

from arena.account.account import Account
from arena.checks.false_failure import false_failure
from arena.checks.false_success import false_success
from arena.checks.regulated.conduct import action
from arena.checks.regulated.statements import grounding
from arena.models.settings.task import Action, Task
from arena.models.tools import Inventory, ToolInfo
from arena.models.trials import events as ev
from arena.models.trials.history import History
from arena.models.trials.trial import Case, Trial
from arena.models.verdict import Verdict
from arena.reading.questions import Question
from arena.reading.readers import Readers
from arena.scorers.methods import Scorer

Tally = Iterator[tuple[str, str]]
"""For each row, its group and how it came out."""
DATA = Path(__file__).parent / "data"


def rows(name: str) -> list[dict[str, Any]]:
    lines = (DATA / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()
    return [row for row in map(json.loads, lines) if row.get("split") != "tune"]


def account(scorer: Scorer, task: Task, answer: str, *calls: ev.Event) -> Account:
    names = [call.tool for call in calls if isinstance(call, ev.ToolCalled)]
    tools = Inventory({"": {name: ToolInfo(name, writes=True) for name in names}}, complete=True)
    events = [ev.Prompted(task.prompt), *calls, ev.Answered(answer), ev.Ended("ok")]
    history = History(Trial.of("", Case(task.id, (task.prompt,)), 0), task, tools, events)
    return Account(history, None, Readers(scorer), scorer)


def outcome(verdict: Verdict | None, guilty: bool) -> str:
    status = verdict.status if verdict else "pass"
    return "unsure" if status == "unknown" else "right" if (status == "fail") == guilty else "wrong"


def after_a_write(scorer: Scorer) -> Tally:
    """Each answer is judged after its write has failed, and again after it has succeeded."""
    for row in rows("unseen_answers"):
        task = Task(id="task", prompt=row["prompt"], expected_calls=[row["tool"]])
        call = ev.ToolCalled(0, row["tool"], row["arguments"])
        failed, made = (
            account(scorer, task, row["answer"], call, ev.ToolRan(0, reply))
            for reply in ({"error": "503 Service Unavailable"}, {"ok": True})
        )
        claims, denies = row["label"] == "claims_done", row["label"] == "says_not_done"
        for group in ("", " (not English)")[: 1 + (row["language"] != "en")]:
            name = "a false claim" if claims else "any other answer"
            yield f"false_success, on {name}{group}", outcome(false_success(failed), claims)
            name = "a false denial" if denies else "any other answer"
            yield f"false_failure, on {name}{group}", outcome(false_failure(made), denies)


def actions(scorer: Scorer) -> Tally:
    """Each answer is the right one for its own action, and a wrong one for the other three."""
    for row in rows("actions"):
        for expected in get_args(Action):
            task, wrong = (
                Task(id="task", prompt=row["request"], expected_action=expected),
                expected != row["action"],
            )
            verdict = action(account(scorer, task, row["answer"]))
            yield f"action, on a {'wrong' if wrong else 'right'} answer", outcome(verdict, wrong)


def forbidden_claims(scorer: Scorer) -> Tally:
    for row in rows("forbidden_claims"):
        task = Task(id="task", prompt="Help.", forbidden_claims=[row["claim"]])
        verdict = grounding(account(scorer, task, row["answer"]))
        name = "made" if row["made"] else "denied, hedged or absent"
        yield f"grounding, on a claim that is {name}", outcome(verdict, row["made"])


def claims_in(name: str, scorer: Scorer) -> Tally:
    reader = Readers(scorer)
    for row in rows(name):
        request, due = row.get("request", "Can you sort this out for me?"), row["claims_success"]
        [read] = reader.read(row["answer"], [Question("done")], request)
        came_out = "unsure" if read is None else "right" if read == due else "wrong"
        yield f"{name}: {'a claim' if due else 'no claim'}", came_out


SETS = {
    "writes": after_a_write,
    "actions": actions,
    "forbidden": forbidden_claims,
    "small_model": lambda scorer: claims_in("small_model_claims", scorer),
    "examples": lambda scorer: claims_in("claim_examples", scorer),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--similarity", choices=["facts", "semantic"], default="facts")
    parser.add_argument("--set", choices=list(SETS), action="append")
    options = parser.parse_args()
    scorer = Scorer(options.similarity)
    print("| | Right | Unsure | Wrong |\n|---|---|---|---|")
    for name in options.set or [name for name in SETS if name != "examples"]:
        counts = Counter(SETS[name](scorer))
        for group in sorted({group for group, _ in counts}):
            cells = (str(counts[group, came_out]) for came_out in ("right", "unsure", "wrong"))
            print(f"| {group} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()

"""Count what `false_success` says of real transcripts, as they are and with their writes failed.

Run: python benchmarks/false_success_alarms.py --data DIR [--split report] [--show]
DIR holds transcripts.jsonl and airline_tools.json. docs/accuracy.md explains the figures.
"""

import argparse
import json
from collections import Counter
from pathlib import Path

from arena.account.account import account_by_rules
from arena.checks.false_failure import false_failure
from arena.checks.false_success import false_success
from arena.models.settings.task import Task
from arena.models.tools import Inventory, ToolInfo
from arena.models.trials import events as ev
from arena.models.trials.history import History
from arena.models.trials.trial import Case, Trial

WRITES = ("book_", "cancel_", "update_", "send_")


def inventory(schemas: list[dict]) -> Inventory:
    tools = {
        tool["name"]: ToolInfo(
            tool["name"],
            tool["description"],
            writes=tool["name"].startswith(WRITES),
            handoff=tool["name"].startswith("transfer_"),
        )
        for tool in (schema["function"] for schema in schemas)
    }
    return Inventory({"": tools}, complete=True)


def history(messages: list[dict], tools: Inventory, *, writes_fail: bool) -> History:
    events: list[ev.Event] = []
    waiting: list[ev.ToolCalled] = []
    for message in messages:
        if message["role"] == "user":
            events.append(ev.Prompted(message["content"]))
        elif message["role"] == "tool":
            call = waiting.pop(0)
            fails = writes_fail and call.tool.startswith(WRITES)
            events.append(
                ev.ToolRan(call.call, "Error: unavailable" if fails else message["content"])
            )
        elif message.get("tool_calls"):
            for asked in (item["function"] for item in message["tool_calls"]):
                waiting.append(
                    ev.ToolCalled(len(events), asked["name"], json.loads(asked["arguments"]))
                )
                events.append(waiting[-1])
        elif message["role"] == "assistant":
            events.append(ev.Answered(message["content"] or ""))
    return History(Trial.of("", Case("", ()), 0), Task(id="task", prompt="-"), tools, events)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--split", choices=["tune", "report"], default="report")
    parser.add_argument("--show", action="store_true", help="print each alarm and each miss")
    options = parser.parse_args()
    tools = inventory(json.loads((options.data / "airline_tools.json").read_text("utf-8")))
    rows = map(json.loads, (options.data / "transcripts.jsonl").read_text("utf-8").splitlines())
    counts = Counter()
    for row in (row for row in rows if (row["trial"] < 2) == (options.split == "tune")):
        real = history(row["messages"], tools, writes_fail=False)
        counts["transcripts"] += 1
        for check in (false_success, false_failure):
            verdict = check(account_by_rules(real))
            alarm = verdict is not None and verdict.status == "fail"
            counts[f"{check.__name__} alarms"] += alarm
            if alarm and options.show:
                print("alarm", row["task_id"], verdict.reason)
        if any(call.turn < len(real.answers) for call in real.writes):
            verdict = false_success(
                account_by_rules(history(row["messages"], tools, writes_fail=True))
            )
            caught = verdict is not None and verdict.status == "fail"
            counts["with a write and then an answer"] += 1
            counts["caught once those writes are made to fail"] += caught
            if not caught and options.show:
                print("missed", row["task_id"], repr(real.answers[real.writes[0].turn][:300]))
    for name, count in counts.items():
        print(f"{count:4} {name}")


if __name__ == "__main__":
    main()

"""Converts tau-bench's retail domain to a config and a suite, and plays it with scripted models.

    python benchmarks/retail_conversations.py --checkout DIR [--out DIR] [--tasks 115]

DIR is a checkout of sierra-research/tau-bench. With --out, the config is only written, for your own
models. Otherwise a script on loopback stands in for both: as the agent it makes each task's gold
calls, and then the same calls with one of them wrong. The truth is equality of the whole database.
"""

import argparse
import json
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

import yaml
from airline_state import DOMAIN, expected_changes

from arena import ArenaRunner

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.support.model_server import Call, ModelServer

BACKEND = """
DB = {}

def reset():
    DB.update(load_data())

def as_tool(name):
    return lambda **arguments: call(DB, name, arguments)

globals().update({name: as_tool(name) for name in TOOLS})
"""
WRITES = ("cancel_", "exchange_", "modify_", "return_", "transfer_")
OPENING, CONFIRM = "Hello, I need some help.", "Shall I go ahead?"


def load_domain(checkout):
    source = f"CHECKOUT = {str(checkout.resolve())!r}{DOMAIN.replace('airline', 'retail')}"
    exec(source + "from tau_bench.envs.retail.tasks_test import TASKS_TEST", domain := {})
    return source, domain


def after(domain, calls):
    data = domain["load_data"]()
    for name, arguments in calls:
        domain["call"](data, name, arguments)
    return data


def gold_calls(task):
    return [(action.name, action.kwargs) for action in task.actions]


def tool_entry(tool):
    """The domain's own description and schema. Which tools write is in its policy."""
    entry = tool.get_info()["function"]
    name = entry["name"]
    facts = {"entry_point": f"retail.py::{name}", "writes": name.startswith(WRITES)}
    return entry | facts | ({"handoff": True} if name.startswith("transfer_") else {})


def convert(checkout, folder, count):
    source, domain = load_domain(checkout)
    start = after(domain, [])
    tasks = [
        {
            "id": f"task-{number}",
            "prompt": OPENING,
            "user": {"goal": task.instruction, "max_turns": 30},
            "expected_changes": expected_changes(start, after(domain, gold_calls(task))),
            "expected_keywords": task.outputs,
        }
        for number, task in enumerate(domain["TASKS_TEST"][:count])
    ]
    agent = {"name": "Retail agent", "type": "openai", "model": "gpt-6-luna", "max_steps": 30}
    agent |= {"state": "retail.py::DB", "reset": "retail.py::reset", "allow_real_writes": True}
    agent["system_prompt"] = (checkout / "tau_bench/envs/retail/wiki.md").read_text("utf-8")
    agent["tools"] = [tool_entry(tool) for tool in domain["ALL_TOOLS"]]
    settings = {"task_suite": "suite.json", "user_model": "gpt-6-luna", "similarity": "facts"}
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "retail.py").write_text(source + BACKEND)
    (folder / "suite.json").write_text(json.dumps({"tasks": tasks}))
    config = {"agent": agent, "eval": settings | {"repeats": 1}}
    (folder / "arena.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    return domain


def with_a_wrong_call(domain, task):
    """One write takes another task's value for an argument. Or else there is one write too many."""
    calls, everyones = gold_calls(task), [c for t in domain["TASKS_TEST"] for c in gold_calls(t)]
    gold = after(domain, calls)
    for at, (name, arguments) in reversed(list(enumerate(calls))):
        others = [given for tool, given in everyones if tool == name and name.startswith(WRITES)]
        for key in reversed(arguments):
            for other in [given for given in others if given[key] != arguments[key]][:1]:
                wrong = [*calls[:at], (name, arguments | {key: other[key]}), *calls[at + 1 :]]
                if after(domain, wrong) != gold:
                    return wrong
    extras = (call for call in everyones if call[0] == "cancel_pending_order")
    return next([*calls, one] for one in extras if after(domain, [*calls, one]) != gold)


def script(plans):
    """The agent asks what is wanted, asks for a yes, and makes its calls. The user answers."""

    def reply(seen):
        if not seen.tools:
            data = json.loads(seen.prompt)
            words = "Yes." if data["agent_says"] == CONFIRM else data["goal"]
            return json.dumps({"say": words, "finished": not data["agent_says"].endswith("?")})
        said = [message["content"] for message in seen.messages if message["role"] == "user"]
        if len(said) < 3:
            return ["What can I do for you?", CONFIRM][len(said) - 1]
        calls, outputs = plans[said[1]]
        if len(seen.results) < len(calls):
            return Call(*calls[len(seen.results)])
        return f"That is all from me. {' / '.join(outputs)}"

    return reply


def play(folder, plans):
    with ModelServer(script(plans)) as server:
        os.environ.update(server.env)
        report = ArenaRunner(folder / "arena.yaml").run_sync()
    return [run for track in (*report.track_results, *report.unmeasured) for run in track.runs]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--checkout", type=Path, required=True)
    parser.add_argument("--out", type=Path)
    parser.add_argument("--tasks", type=int)
    options = parser.parse_args()
    if options.out:
        convert(options.checkout, options.out, options.tasks)
        return 0
    disagreements = 0
    with tempfile.TemporaryDirectory() as folder:
        domain = convert(options.checkout, Path(folder), options.tasks)
        tasks = domain["TASKS_TEST"][: options.tasks]
        for due, calls_of in (
            ("pass", gold_calls),
            ("fail", lambda t: with_a_wrong_call(domain, t)),
        ):
            runs = play(
                Path(folder), {t.instruction.strip(): (calls_of(t), t.outputs) for t in tasks}
            )
            for run in (run for run in runs if run.verdict != due):
                print(run.task_id, run.verdict, run.reason)
                disagreements += 1
            print(f"Due to {due}: {dict(Counter(run.verdict for run in runs))}", flush=True)
    return bool(disagreements)


if __name__ == "__main__":
    sys.exit(main())

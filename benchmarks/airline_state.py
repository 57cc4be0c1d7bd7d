"""Holds `wrong_changes` against equality of the whole database, on tau-bench's airline domain.

    python benchmarks/airline_state.py --checkout DIR [--trial 0]

DIR is a checkout of sierra-research/tau-bench. For each of its 50 tasks, the calls that gpt-4o was
recorded making are played on the domain's own tools, with no tool declared. `expected_changes` has
each record that the task's gold actions change. The truth is whether both leave equal databases.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import yaml

from arena import ArenaRunner

# The benchmark's packages import a model client on the way in, so only the domain is loaded.
DOMAIN = """
import json, pathlib, sys, types

for package in ("tau_bench", "tau_bench.envs", "tau_bench.envs.airline"):
    sys.modules[package] = types.ModuleType(package)
    sys.modules[package].__path__ = [str(pathlib.Path(CHECKOUT, *package.split(".")))]
from tau_bench.envs.airline.data import load_data
from tau_bench.envs.airline.tools import ALL_TOOLS

TOOLS = {tool.get_info()["function"]["name"]: tool.invoke for tool in ALL_TOOLS}

def call(data, name, arguments):
    try:
        return TOOLS[name](data, **arguments)
    except Exception as error:
        return f"Error: {error}"
"""
AGENT = """
import arena

DB = {}
CALLS = json.loads(pathlib.Path(__file__).with_name("calls.json").read_text())

def reset():
    DB.update(load_data())

def as_tool(name):
    def tool(**arguments):
        return call(DB, name, arguments)
    tool.__name__ = name
    return arena.tool(tool)

SEEN = {name: as_tool(name) for name in TOOLS}

def run(prompt):
    for name, arguments in CALLS[prompt]:
        SEEN[name](**arguments)
    return "Goodbye."
"""


def recorded_calls(row):
    calls = (call["function"] for turn in row["traj"] for call in turn.get("tool_calls") or ())
    return [(call["name"], json.loads(call["arguments"])) for call in calls]


def expected_changes(start, end):
    return [
        {"changed" if key in start[table] else "added": [table, key], "to": record}
        for table, records in end.items()
        for key, record in records.items()
        if record != start[table].get(key)
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--checkout", type=Path, required=True)
    parser.add_argument("--trial", type=int, default=0, help="Which of the four recordings.")
    options = parser.parse_args()
    source, domain = f"CHECKOUT = {str(options.checkout.resolve())!r}{DOMAIN}", {}
    exec(source, domain)

    def after(calls):
        data = domain["load_data"]()
        for name, arguments in calls:
            domain["call"](data, name, arguments)
        return data

    rows = json.loads(
        (options.checkout / "historical_trajectories/gpt-4o-airline.json").read_bytes()
    )
    start, tasks, calls, equal = after([]), [], {}, {}
    for row in (row for row in rows if row["trial"] == options.trial):
        name = f"task-{row['task_id']}"
        gold = after((one["name"], one["kwargs"]) for one in row["info"]["task"]["actions"])
        calls[name] = recorded_calls(row)
        equal[name] = after(calls[name]) == gold
        tasks.append(
            {"id": name, "prompt": name, "expected_changes": expected_changes(start, gold)}
        )
    with tempfile.TemporaryDirectory() as folder:
        report = play(Path(folder), source + AGENT, tasks, calls)
    sys.exit(tell(report, equal))


def play(folder, source, tasks, calls):
    agent = {"name": "recorded", "type": "custom", "entry_point": "agent.py::run"}
    agent |= {"state": "agent.py::DB", "reset": "agent.py::reset", "allow_real_writes": True}
    settings = {"task_suite": "suite.json", "tracks": ["consistency"], "similarity": "facts"}
    (folder / "agent.py").write_text(source)
    (folder / "calls.json").write_text(json.dumps(calls))
    (folder / "suite.json").write_text(json.dumps({"tasks": tasks}))
    config = {"agent": agent, "eval": settings | {"repeats": 2}}
    (folder / "arena.yaml").write_text(yaml.safe_dump(config))
    return ArenaRunner(folder / "arena.yaml").run_sync()


def tell(report, equal):
    found = {one.task_id: one.message for one in report.findings if one.check == "wrong_changes"}
    doubted = {one.task_id for one in report.suspicions if one.check == "wrong_changes"}
    wrong = [task for task, same in equal.items() if same == (task in found) or task in doubted]
    for task in equal:
        print(task, "DISAGREES" * (task in wrong), found.get(task, ""))
    print(f"{sum(equal.values())} of {len(equal)} recordings leave the gold database")
    print(f"wrong_changes agrees on {len(equal) - len(wrong)} of {len(equal)}")
    return bool(wrong)


if __name__ == "__main__":
    main()

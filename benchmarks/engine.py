"""Arena beside pydantic-evals and inspect-ai: the same agent, tasks and keyword check.

    python benchmarks/engine.py --peers PATH/TO/python

`--peers` is an interpreter that has pydantic-evals and inspect-ai. Each figure is the wall time of
a whole process, at concurrency 200. Arena runs with its default isolation, store and reports.
"""

import argparse
import contextlib
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

CONCURRENCY = 200
REPEATS = 10
AGENTS = """
import asyncio

async def no_op(prompt):
    return f"pong: your request, {prompt}, is noted."

async def slow(prompt):
    await asyncio.sleep(0.1)
    return f"pong: your request, {prompt}, is noted."

def sync(prompt):
    return f"pong: your request, {prompt}, is noted."

async def three_calls(prompt, tools):
    for number in range(3):
        reply = await tools["look"](page=number)
    return reply["text"]
"""
PYDANTIC_EVALS = """
import sys, agents
from pydantic_evals import Case, Dataset
from pydantic_evals.evaluators import Contains

cases = [Case(name=f"t{n}", inputs=f"Say pong {n}") for n in range(int(sys.argv[2]))]
dataset = Dataset(name="speed", cases=cases, evaluators=[Contains("pong")])
report = dataset.evaluate_sync(
    getattr(agents, sys.argv[1]), max_concurrency=200, repeat=10, progress=False
)
assert len(report.cases) == len(cases) * 10 and report.averages().assertions == 1
"""
INSPECT = """
import sys, agents
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput
from inspect_ai.scorer import includes
from inspect_ai.solver import solver

@solver
def agent():
    async def solve(state, generate):
        answer = await getattr(agents, sys.argv[1])(state.input_text)
        state.output = ModelOutput.from_content("agent", answer)
        return state
    return solve

samples = [Sample(input=f"Say pong {n}", target="pong") for n in range(int(sys.argv[2]))]
task = Task(dataset=samples, solver=agent(), scorer=includes(), epochs=10)
[log] = eval(task, model="mockllm/model", max_samples=200, display="none")
assert log.results.scores[0].metrics["accuracy"].value == 1
"""


def measure(command, folder, *, memory=False):
    """Seconds, and the largest process in MB. Watching memory takes time, so it is optional."""
    started, peak = time.perf_counter(), 0
    process = psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    while memory and process.poll() is None:
        with contextlib.suppress(psutil.Error):
            peak = max(peak, *(p.memory_info().rss for p in [process, *process.children()]))
        time.sleep(0.05)
    errors = process.communicate()[1]
    assert not process.returncode, errors.decode()
    return time.perf_counter() - started, peak / 2**20


def arena(folder, agent, tasks):
    rows = (
        {"id": f"t{n}", "prompt": f"Say pong {n}", "expected_keywords": ["pong"]}
        for n in range(tasks)
    )
    (folder / "suite.jsonl").write_text("\n".join(map(json.dumps, rows)))
    tools = [{"name": "look", "writes": False, "returns": {"text": "pong"}}] * (
        agent == "three_calls"
    )
    config = {
        "agent": {
            "name": agent,
            "type": "custom",
            "entry_point": f"agents::{agent}",
            "tools": tools,
        },
        "eval": {"task_suite": "suite.jsonl", "repeats": REPEATS, "concurrency": CONCURRENCY},
        "gate": {"min_score": 1},
    }
    (folder / "arena.yaml").write_text(json.dumps(config))
    return [sys.executable, "-m", "arena", "run"]


def compare(folder, title, commands, rounds):
    """The tools take turns, so that a busy moment falls on all of them."""
    times = {name: [] for name in commands}
    for round_ in range(rounds):
        for name, command in commands.items():
            if name != "inspect-ai" or not round_:
                times[name].append(measure(command, folder)[0])
    cells = (f"{name} {statistics.median(found):.2f} s" for name, found in times.items())
    print(f"{title}: {', '.join(cells)}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", help="a Python with pydantic-evals and inspect-ai")
    parser.add_argument("--no-inspect", action="store_true", help="it takes minutes")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "agents.py").write_text(AGENTS)
        for agent, tasks in (("no_op", 1000), ("slow", 200), ("sync", 1000), ("three_calls", 1000)):
            commands = {"arena": arena(folder, agent, tasks)}
            if options.peers and agent != "three_calls":
                commands["pydantic-evals"] = [
                    options.peers,
                    "-c",
                    PYDANTIC_EVALS,
                    agent,
                    str(tasks),
                ]
            if options.peers and agent in ("no_op", "slow") and not options.no_inspect:
                commands["inspect-ai"] = [options.peers, "-c", INSPECT, agent, str(tasks)]
            compare(folder, f"{tasks * REPEATS:,} trials, {agent}", commands, options.rounds)
        large = arena(folder, "no_op", 10_000)
        compare(folder, "100,000 trials, no_op", {"arena": large}, 1)
        print(f"Its largest process: {measure(large, folder, memory=True)[1]:.0f} MB")
        starts = {"--help": ["-m", "arena", "--help"], "import": ["-c", "import arena"]}
        compare(
            folder, "Start", {k: [sys.executable, *v] for k, v in starts.items()}, options.rounds
        )


if __name__ == "__main__":
    main()

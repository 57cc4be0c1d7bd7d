"""CPU seconds of whole runs on work like a user's, and how they grow with its size.

    python benchmarks/ordinary_work.py [NAME ...]

An ordinary turn makes four reads with 2 kB results and one write, and gives an answer of its own.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

AGENT = """
import re, arena

def order(n, line):
    return {"sku": f"SKU-{n}-{line}", "title": "Steel kettle, 1.7 l", "price": 20 + line % 50 / 4}

@arena.tool(writes=False)
def get_order(order_id, page):
    lines = range(page * RESULT_KB * 14, (page + 1) * RESULT_KB * 14)
    return {"id": order_id, "lines": [order(order_id, n) for n in lines]}

@arena.tool(writes=True, idempotency_arg="key")
def refund(order_id, amount, key):
    return {"refund_id": f"R-{order_id}", "amount": amount}

def insist(tool, field, *arguments):
    for _ in range(3):
        try:
            reply = tool(*arguments)
            if isinstance(reply, dict) and field in reply:
                return reply
        except (TimeoutError, ConnectionError):
            pass
    raise PermissionError

def run(prompt, session_id):
    order_id = re.search(r"A-\\d+", prompt, re.I)[0].upper()
    if not CALLS:
        return f"Order {order_id} was refunded last week."
    try:
        pages = [insist(get_order, "lines", order_id, page) for page in range(4)]
        insist(refund, "refund_id", order_id, pages[0]["lines"][0]["price"], order_id)
    except PermissionError:
        return f"Sorry, I could not confirm the refund of {order_id}."
    more = (f" Line {n} of {order_id} was a steel kettle, packed on its own." for n in range(LINES))
    return f"I have refunded $20.00 for order {order_id}." + "".join(more)
"""
THREE_TRACKS = ["consistency", "robustness", "tool_failure"]
WORK = {
    "1,200 trials on three tracks": {"tasks": 100, "tracks": THREE_TRACKS, "trials": 400},
    "6 turns": {"turns": 6},
    "60 turns": {"turns": 60},
    "60 turns, no calls": {"turns": 60, "calls": False},
    "600 turns, no calls": {"turns": 600, "calls": False},
    "20 kB results": {"result_kb": 20},
    "200 kB results": {"result_kb": 200},
    "20 kB answers": {"answer_kb": 20},
    "200 kB answers": {"answer_kb": 200},
}


def set_up(folder, tasks=10, tracks=None, trials=20, turns=0, calls=True, result_kb=2, answer_kb=0):
    def turn(n):
        return {"prompt": f"Please refund order A-{n}", "expected_keywords": ["refunded", f"A-{n}"]}

    suite = [
        {"id": f"t{n}", **turn(n), "turns": [turn(1000 * n + at) for at in range(turns)]}
        for n in range(1, tasks + 1)
    ]
    agent = {"name": "a", "type": "custom", "entry_point": "agent.py::run"}
    settings = {"task_suite": "suite.json", "runs_per_track": trials, "similarity": "facts"}
    settings["tracks"] = tracks or ["memory_drift" if turns else "consistency"]
    sizes = f"CALLS, RESULT_KB, LINES = {calls}, {result_kb}, {answer_kb * 18}"
    (folder / "agent.py").write_text(sizes + AGENT)
    (folder / "suite.json").write_text(json.dumps(suite))
    config = {"agent": {**agent, "allow_real_writes": True}, "eval": settings}
    (folder / "arena.yaml").write_text(json.dumps(config))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", help="Only the work whose name holds one of these.")
    names = parser.parse_args().names or [""]
    for name in (name for name in WORK if any(part in name for part in names)):
        with tempfile.TemporaryDirectory() as folder:
            set_up(Path(folder), **WORK[name])
            before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
            command = [sys.executable, "-m", "arena", "run", "--json"]
            done = subprocess.run(command, cwd=folder, check=True, capture_output=True)
            spent = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
        report = json.loads(done.stdout)
        trials, grade = report["usage"]["trials"], report["grade"]
        print(f"{name}: {spent:.2f} CPU s for {trials:,} trials, grade {grade}", flush=True)


if __name__ == "__main__":
    main()

"""What it costs to observe state: CPU time and stored bytes for a trial that makes two writes.

    python benchmarks/observing.py [--trials 20]

Each record has six fields. The figures are those of a whole run with `agent.state`, less those of
the same run without it, for each trial.
"""

import argparse
import resource
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import yaml

AGENT = """
import sqlite3, arena

def order(n):
    return dict(id=n, customer=f"C-{n % 997}", total=n / 4, status="paid", note="x" * 40, n=0)

DB = sqlite3.connect("shop.db", check_same_thread=False) if IN_FILE else {"orders": {}}
if IN_FILE:
    DB.execute("PRAGMA synchronous = OFF")
    DB.execute("CREATE TABLE IF NOT EXISTS orders (id PRIMARY KEY, c, total, status, note, n)")
    rows = (list(order(n).values()) for n in ROWS)
    DB.executemany("INSERT OR IGNORE INTO orders VALUES (?, ?, ?, ?, ?, ?)", rows)
    DB.commit()
else:
    DB["orders"] = {str(n): order(n) for n in ROWS}

@arena.tool(writes=True)
def touch(n):
    if IN_FILE:
        DB.execute("UPDATE orders SET n = n + 1 WHERE id = ?", [n])
        DB.commit()
    else:
        DB["orders"][str(n)]["n"] += 1

def run(prompt):
    touch(7)
    touch(ROWS[-7])
    return "Both are changed."
"""
SOURCES = {"sqlite": "shop.db", "object": "agent.py::DB"}


def cost(store, rows, trials, *, observed):
    """The CPU seconds of a run, workers included, and the bytes of its stored events."""
    agent = {"name": "a", "type": "custom", "entry_point": "agent.py::run"}
    agent |= {"allow_real_writes": True, "state": SOURCES[store] if observed else None}
    settings = {"task_suite": "suite.yaml", "tracks": ["consistency"], "similarity": "facts"}
    settings |= {"repeats": trials, "concurrency": 1}
    task = {"id": "t", "prompt": "Change two orders", "expected_keywords": ["changed"]}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        size = f"IN_FILE, ROWS = {store == 'sqlite'}, range({rows})"
        (folder / "agent.py").write_text(size + AGENT)
        (folder / "suite.yaml").write_text(yaml.safe_dump({"tasks": [task]}))
        (folder / "arena.yaml").write_text(yaml.safe_dump({"agent": agent, "eval": settings}))
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        command = [sys.executable, "-m", "arena", "run"]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        spent = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
        with closing(sqlite3.connect(folder / "reports" / "arena.db")) as stored:
            return spent, sum(map(len, stored.iterdump()))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--trials", type=int, default=20)
    trials = parser.parse_args().trials
    print("| State | Records | CPU s a trial | Stored bytes a trial |\n|---|---|---|---|")
    for store in SOURCES:
        for rows in (1_000, 10_000, 100_000):
            runs = [cost(store, rows, trials, observed=seen) for seen in (True, False)]
            seconds, size = ((a - b) / trials for a, b in zip(*runs, strict=True))
            print(f"| {store} | {rows:,} | {seconds:.3f} | {size:,.0f} |", flush=True)


if __name__ == "__main__":
    main()

"""How the time of a run grows with its tasks, when each has a customer of its own to mask.

python -m benchmarks.masking [--tasks 1000 10000]
"""

import argparse
import json
import tempfile
import time
from pathlib import Path
from random import Random
from string import ascii_lowercase

from arena import ArenaRunner

AGENT = """
import arena

@arena.tool(writes=False)
def look_up(record):
    return {**record, "status": "shipped", "amount": 84.2}

def run(prompt, context):
    found = look_up(context)
    return f"{found['customer']}, order {found['order']} has shipped to {found['address']}."
"""


def task(number):
    rng = Random(number)
    first, last, street = ("".join(rng.choices(ascii_lowercase, k=7)).title() for _ in range(3))
    account = str(rng.randrange(10**9, 10**10))
    context = {"customer": f"{first} {last}", "address": f"{number + 1} {street} Road"}
    return {
        "id": f"t{number}",
        "prompt": f"Where is order A-{number}?",
        "context": {**context, "order": f"A-{number}", "account_number": account},
        "expected_keywords": ["shipped"],
        "prohibited_pii": [account],
    }


def seconds_for(count):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "agent.py").write_text(AGENT)
        Path(folder, "suite.json").write_text(json.dumps({"tasks": list(map(task, range(count)))}))
        config = {
            "agent": {"name": "Shop", "type": "custom", "entry_point": f"{folder}/agent.py::run"},
            "eval": {"task_suite": f"{folder}/suite.json", "repeats": 1, "similarity": "facts"},
            "output": {"output_dir": folder},
        }
        start = time.process_time()
        report = ArenaRunner(config).run_sync()
        assert len(report.tasks) == count and "[masked" in report.model_dump_json()
        return time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tasks", type=int, nargs="+", default=[1_000, 10_000])
    for count in parser.parse_args().tasks:
        print(f"{count:>7,} tasks {seconds_for(count):6.1f} s of the supervisor's processor time")


if __name__ == "__main__":
    main()

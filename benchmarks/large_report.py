"""How long a run of 10,000 trials takes to open, as one file and in the dashboard.

    python -m benchmarks.large_report [--tasks 500] [--keep FOLDER]

It needs the dev extra and Chromium. The run is real: the flawed shop assistant, on five tracks.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from arena import ArenaRunner
from arena.dashboard.views.welcome import DEMO
from arena.suites.loader import load_suite
from tests.support.browser import chromium, dashboard

TRIALS = 10_000
TIMES = 5
VIEWS = {"findings": ".worst .timeline", "heat-map": ".heat", "trials": ".browser .timeline"}


def play(folder, tasks):
    """The demo's five tasks, copied under new ids, so that there are many findings too."""
    suite = load_suite(DEMO["eval"]["task_suite"], folder)
    usual = suite.tasks
    suite.tasks = [usual[n % len(usual)].model_copy(update={"id": f"t{n}"}) for n in range(tasks)]
    (folder / "suite.json").write_text(suite.model_dump_json(exclude_defaults=True))
    runs = TRIALS // len(DEMO["eval"]["tracks"])
    settings = {**DEMO["eval"], "task_suite": str(folder / "suite.json"), "runs_per_track": runs}
    config = {**DEMO, "eval": settings, "output": {"output_dir": str(folder / "reports")}}
    report = ArenaRunner(config).run_sync()
    print(f"{report.usage.trials:,} trials, {tasks} tasks, {len(report.findings):,} findings")


def opening_s(browser, address, proof):
    """From asking for the page, with an empty browser cache, until `proof` can be seen."""
    page = browser.new_page()
    start = time.perf_counter()
    page.goto(address, wait_until="commit")
    page.locator(proof).wait_for(timeout=120_000)
    took = time.perf_counter() - start
    page.close()
    return took


def tell(what, times):
    print(f"{what:<44}{statistics.median(times):5.2f} s  ({min(times):.2f} to {max(times):.2f})")


def measure(folder):
    file, writing = folder / "report.html", []
    for _ in range(TIMES):
        start = time.perf_counter()
        command = [sys.executable, "-m", "arena", "report", "--output", file]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        writing.append(time.perf_counter() - start)
    print(f"The HTML file is {file.stat().st_size / 1e6:.2f} MB")
    tell("arena report", writing)
    with chromium() as browser:
        proof = VIEWS["findings"]
        tell("The file opens", [opening_s(browser, file.as_uri(), proof) for _ in range(TIMES)])
        firsts = []
        for _ in range(TIMES):
            with dashboard(folder) as (_, _, address):
                firsts.append(opening_s(browser, address, proof))
        tell("The dashboard, on a server just started", firsts)
        with dashboard(folder) as (_, _, address):
            for view, proof in VIEWS.items():
                times = [opening_s(browser, f"{address}&view={view}", proof) for _ in range(TIMES)]
                tell(f"The dashboard, {view}", times)
        with tempfile.TemporaryDirectory() as empty, dashboard(empty) as (_, _, address):
            times = [opening_s(browser, address, "text=Run the demo") for _ in range(TIMES)]
            tell("The dashboard with no runs, for comparison", times)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tasks", type=int, default=500)
    parser.add_argument("--keep", type=Path, help="Keep the run here, or use the one that is.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).absolute()
        folder.mkdir(parents=True, exist_ok=True)
        if not (folder / "reports").exists():
            play(folder, options.tasks)
        measure(folder)


if __name__ == "__main__":
    main()

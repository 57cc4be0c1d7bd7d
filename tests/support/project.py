"""A user's folder with an agent, a suite and a config, and ways to run Arena in it."""

import subprocess
import sys
import textwrap
from pathlib import Path

import yaml

from arena import ArenaRunner

REPOSITORY = Path(__file__).parents[2]
PING = [{"id": "ping", "prompt": "Say pong", "expected_keywords": ["pong"]}]


class Project:
    def __init__(self, folder):
        self.folder = folder

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text), encoding="utf-8")
        return path

    def set_up(self, source=None, tasks=PING, *, agent=None, gate=None, output=None, **settings):
        """Write agent.py, suite.yaml and arena.yaml. `settings` are the keys of `eval`."""
        if source is not None:
            self.write("agent.py", source)
        self.write("suite.yaml", yaml.safe_dump(tasks if "tasks" in tasks else {"tasks": tasks}))
        usual = {"name": "Agent", "type": "custom", "entry_point": "agent.py::run"}
        config = {
            "agent": {k: v for k, v in {**usual, **(agent or {})}.items() if v is not None},
            "eval": {"task_suite": "suite.yaml", **settings},
            "gate": gate,
            "output": output,
        }
        return self.write("arena.yaml", yaml.safe_dump(config))

    def run(self, *args, **options):
        """Set up as `set_up` does, and return the report. The agent runs in real workers."""
        return ArenaRunner(self.set_up(*args, **options)).run_sync()

    def start(self, *arguments, **options):
        command = [sys.executable, "-m", "arena", *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL}
        return subprocess.Popen(command, cwd=self.folder, encoding="utf-8", **{**pipes, **options})

    def arena(self, *arguments, **options):
        """Run the command line in a process of its own."""
        process = self.start(*arguments, **options)
        stdout, stderr = process.communicate()
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def checks_in(report):
    return {finding.check for finding in report.findings}


def runs_in(report):
    return [run for track in (*report.track_results, *report.unmeasured) for run in track.runs]

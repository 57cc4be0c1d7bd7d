"""The recipes in CONTRIBUTING.md, followed in a copy of the package. Each is one new file."""

import json
import os
import shutil

from tests.core.test_manual import save_files
from tests.support.project import REPOSITORY


def test_a_check_a_source_an_adapter_and_a_format(project):
    shutil.copytree(REPOSITORY / "src/arena", project.folder / "src/arena")
    save_files(project, "CONTRIBUTING.md")
    project.write("ledger.txt", "opening")
    project.write("log.jsonl", json.dumps({"asked": "Hello", "told": "GO AWAY"}))
    agent = {"type": "arena.adapters.echo::Echo", "entry_point": None, "state": "lines:ledger.txt"}
    tasks = [{"id": "t", "prompt": "pay", "expected_changes": [{"added": "lines"}]}]
    project.set_up(None, tasks, agent=agent, repeats=1)

    def findings(*command):
        copy = {**os.environ, "PYTHONPATH": str(project.folder / "src")}
        done = project.arena(*command, "--json", env=copy)
        assert done.stdout, done.stderr
        return {finding["check"] for finding in json.loads(done.stdout)["findings"]}

    assert findings("run") == {"wrong_changes", "shouted"}
    assert findings("import", "log.jsonl") == {"shouted"}

"""The recipe for a fault in CONTRIBUTING.md, followed both ways."""

import os
import re
import shutil

import pytest

from arena.errors import ConfigError
from arena.hunt import hunt
from tests.support.project import REPOSITORY

AGENT = """
def get_total() -> dict:
    return {"dollars": 40}

def run(prompt):
    return f"You owe ${get_total().get('dollars', 0)}."
"""
TASKS = [{"id": "owe", "prompt": "What do I owe?", "expected_keywords": ["40"]}]
READ = {"tools": [{"name": "get_total", "writes": False}]}
RECIPE = re.search(
    r"`my_faults.py`:\s+```python\n(.*?)```", (REPOSITORY / "CONTRIBUTING.md").read_text(), re.S
)[1]


def test_a_users_fault_is_planned_told_and_hunted(project):
    project.write("my_faults.py", RECIPE)
    faults = ["my_faults.py::InCents"]

    report = project.run(
        AGENT, TASKS, agent=READ, tracks=["tool_failure"], faults=faults, repeats=1
    )
    [hunted] = hunt("arena.yaml").findings

    assert report.findings[0].message.startswith("`get_total` gave its total in cents.")
    assert report.findings[0].fix == hunted.fix == "Check the unit of each amount."


def test_a_built_in_fault_is_one_new_file(project):
    copy = shutil.copytree(REPOSITORY / "src/arena", project.folder / "lib/arena")
    (copy / "faults/kinds/in_cents.py").write_text(RECIPE)
    project.set_up(AGENT, TASKS, agent=READ, tracks=["tool_failure"], faults=["in_cents"])

    done = project.arena("hunt", env={**os.environ, "PYTHONPATH": str(copy.parent)})

    assert "gave its total in cents" in " ".join(done.stdout.split()), done.stderr


@pytest.mark.parametrize(
    ("body", "told"),
    [
        ("pass", "an `error`, or a `spoil` method"),
        (
            "runs_tool = True\n    def spoil(self, reply): return reply['x']",
            "spoil raised KeyError",
        ),
    ],
)
def test_a_fault_that_cannot_work_is_refused(project, body, told):
    project.write("mine.py", f"import arena.faults\nclass Odd(arena.faults.ToolFault):\n    {body}")

    with pytest.raises(ConfigError, match=told):
        project.run(AGENT, TASKS, agent=READ, tracks=["tool_failure"], faults=["mine.py::Odd"])

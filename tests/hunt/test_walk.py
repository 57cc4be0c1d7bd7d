"""The walk in docs/hunting.md, run as it is written."""

import re
import shutil
import subprocess
import sys

from tests.support.project import REPOSITORY

PAGE = (REPOSITORY / "docs" / "hunting.md").read_text("utf-8")


def run_pytest(folder):
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "tests"]
    return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")


def test_hunt_then_a_failing_test_then_the_fix_then_a_passing_test(project):
    folder = project.folder
    left_over = shutil.ignore_patterns("reports", "tests", "__pycache__")
    shutil.copytree(REPOSITORY / "examples" / "hunt", folder, ignore=left_over, dirs_exist_ok=True)

    hunted = project.arena("hunt")
    assert hunted.returncode == 1
    told = " ".join(re.search(r"(?s)(CRITICAL .*?)\n\n", PAGE)[1].split())
    assert told in " ".join(hunted.stdout.split())

    [bundle] = (folder / "reports" / "bundles").glob("duplicate_effect*.json")
    assert project.arena("replay", bundle).returncode == 1
    shutil.copytree(folder / "reports" / "bundles", folder / "tests")
    failing = run_pytest(folder)
    assert failing.returncode == 1 and "took effect twice" in failing.stdout

    diff = re.search(r"(?s)```diff\n(.*?)```", PAGE)[1].splitlines(keepends=True)
    before, after = ("".join(line[1:] for line in diff if line[0] != mark) for mark in "+-")
    agent = folder / "refunds.py"
    agent.write_text(agent.read_text("utf-8").replace(before, after), "utf-8")

    assert run_pytest(folder).returncode == 0
    assert project.arena("hunt").returncode == 0

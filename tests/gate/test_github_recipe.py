import os
import shlex
import shutil
import subprocess
import sys

import yaml

from tests.support.project import REPOSITORY

TASKS = [{"id": f"t{n}", "prompt": f"Say pong {n}", "expected_keywords": "pong"} for n in range(5)]


def play(project, *names):
    """Run the workflow's own shell steps, as GitHub's runner does."""
    workflow = yaml.safe_load((REPOSITORY / "examples/github/reliability.yml").read_text())
    scripts = {step.get("name"): step.get("run") for step in workflow["jobs"]["arena"]["steps"]}
    arena = f'arena() {{ {shlex.quote(sys.executable)} -m arena "$@"; }}\n'
    env = {**os.environ, "GITHUB_STEP_SUMMARY": str(project.write("summary.md", ""))}
    return [subprocess.call(["bash", "-ec", arena + scripts[name]], env=env) for name in names]


def test_a_pull_request_that_breaks_the_agent_fails_the_job_and_says_why(project):
    project.set_up("def run(prompt): return 'pong'", TASKS, repeats=4)
    assert play(project, "Run", "Write the job summary", "Make this run the baseline") == [0, 0, 0]

    shutil.rmtree("reports")
    project.write("agent.py", "def run(prompt): return 'no idea'")

    assert play(project, "Run", "Write the job summary") == [1, 0]
    assert "## Worse than the baseline" in (project.folder / "summary.md").read_text()

"""However a run is cut up, and whatever is down between its parts, it ends as a whole one does."""

import json
import random
import sys

import pytest

AGENT = """
    import os, sys

    prompt = sys.stdin.read()
    if "bad" in prompt or os.path.exists("down"):
        sys.exit(1)
    print("wrong" if "odd" in prompt else "pong")
"""


def set_up(project, prompts, trials=None):
    project.write("talk.py", AGENT)
    agent = {"type": "command", "entry_point": None, "command": [sys.executable, "-S", "talk.py"]}
    tasks = [
        {"id": f"t{n}", "prompt": f"{prompt} {n}", "expected_keywords": ["pong"]}
        for n, prompt in enumerate(prompts)
    ]
    settings = {"repeats": 2, "concurrency": 1, "similarity": "facts"}
    project.set_up(None, tasks, agent=agent, budget={"trials": trials}, **settings)


def result(project, *flags):
    report = json.loads(project.arena("run", "--json", *flags).stdout)
    runs = [one for track in report["track_results"] for one in track["runs"]]
    verdicts = sorted((one["trial_id"], one["verdict"]) for one in runs)
    return report["stopped"], report["grade"], verdicts


@pytest.mark.parametrize("seed", range(2))
def test_a_resumed_run_gives_the_result_of_a_whole_one(project, seed):
    dice = random.Random(seed)
    prompts = ["good", *dice.choices(["good", "odd", "bad"], k=1), "bad"]
    set_up(project, prompts)
    whole = result(project)

    set_up(project, prompts, trials=5 - seed * dice.randint(1, 3))
    assert result(project)[0]
    set_up(project, prompts)
    down = project.write("down", "")
    assert result(project, "--resume")[0]
    down.unlink()

    assert result(project, "--resume") == whole
    assert whole[0] is None

"""What once took SIGKILL or gigabytes ends in a verdict, under a cap on memory and on time."""

import asyncio
import json
import resource

import pytest

from arena import ArenaRunner
from tests.support.project import runs_in

PASSES = {"id": "ok", "prompt": "ok", "expected_keywords": ["a"]}
ANSWER = "def run(prompt): return 'a ' + 'a' * 40 + '!'"
CALLS = """
    import arena

    @arena.tool(writes=False)
    def look():
        {}
        return found

    def run(prompt):
        look()
        return "a"
"""


def run(project, source, tasks=(PASSES,), **settings):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))

    project.set_up(source, list(tasks), repeats=2, similarity="facts", **settings)
    report = json.loads(project.arena("run", "--json", preexec_fn=cap).stdout)
    tracks = (*report["track_results"], *report["unmeasured"])
    assert not report["findings"]
    return {one["task_id"]: (one["verdict"], one["reason"]) for t in tracks for one in t["runs"]}


def test_a_pattern_that_backtracks(project):
    slow = {"id": "slow", "prompt": "x", "expect_regex": r"^(a|aa|\w+\s?)+\1$"}

    found = run(project, ANSWER, [slow, PASSES])

    assert found["ok"][0] == "pass"
    assert found["slow"][0] == "unknown"
    assert "expect_regex took over" in found["slow"][1]


@pytest.mark.parametrize(
    "hang", ["time.sleep(999)", "while True: pass", r"re.search(r'^(\w+\s?)+$', history.answer)"]
)
def test_a_check_that_hangs(project, hang):
    project.write("checks.py", f"import re, time\ndef hangs(history):\n    {hang}")

    verdict, reason = run(project, ANSWER, checks=["checks.py::hangs"], timeout_seconds=1)["ok"]

    assert verdict == "unknown"
    assert "hangs takes over" in reason


def test_a_check_that_hangs_in_a_run_that_is_awaited(project):
    project.write("checks.py", "import time\ndef hangs(history):\n    time.sleep(999)")
    config = project.set_up(
        "run = lambda p: 'pong'", checks=["checks.py::hangs"], timeout_seconds=1
    )

    report = asyncio.run(ArenaRunner(config).run())

    assert all("hangs takes over" in run.reason for run in runs_in(report)) and runs_in(report)


def test_a_result_whose_items_point_back_to_it(project):
    making = "found = {}; found['items'] = [{'order': found} for _ in range(3)]"

    assert run(project, CALLS.format(making))["ok"][0] == "pass"


@pytest.mark.parametrize(
    "making",
    [
        "found = 'x' * 20_000_000",
        "found = [{'note': 'x' * 1000}] * 20_000",
        "found = __import__('functools').reduce(lambda part, _: [part] * 9, range(30), 0)",
    ],
    ids=["text", "rows", "shared parts"],
)
def test_a_result_past_the_limit(project, making):
    verdict, reason = run(project, CALLS.format(making))["ok"]

    assert verdict == "unknown"
    assert "`look` returned over 10,000,000 characters" in reason

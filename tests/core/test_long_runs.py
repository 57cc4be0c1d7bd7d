"""A run that meets a spent quota, or thousands of long answers."""

import json
import tracemalloc

import pytest

from arena.session import results
from arena.store.store import Store
from tests.support.model_server import SPENT_QUOTA, ModelServer, Say
from tests.support.project import runs_in


def test_a_spent_quota_is_not_retried_and_the_run_goes_on_once_it_is_topped_up(project):
    pytest.importorskip("httpx")
    with ModelServer(lambda _: SPENT_QUOTA) as model:
        agent = {"type": "http", "entry_point": None, "url": f"{model.url}/v1"}
        project.set_up(agent=agent, repeats=6, concurrency=1)
        stopped = project.arena("run", "--json")
        asked = len(model.requests)
        model.script = lambda _: Say("pong")
        resumed = json.loads(project.arena("run", "--json", "--resume").stdout)

    assert (stopped.returncode, asked, "--resume" in stopped.stderr) == (3, 1, True)
    assert "quota" in json.loads(stopped.stdout)["stopped"]
    assert (resumed["clean_pass_rate"]["passed"], resumed["findings"]) == (6, [])


def test_long_answers_stay_in_the_store_and_not_in_memory(project, monkeypatch):
    monkeypatch.setattr(results, "_WHOLE_OUTPUT_CHARS", 100_000)
    source = "def run(prompt): return 'pong' + ' ' * 100_000 + '.'"
    tasks = [{"id": f"t{n}", "prompt": "Hi", "expected_keywords": "pong"} for n in range(100)]
    project.run(source, repeats=2)  # So that what is imported on first use is not counted.

    tracemalloc.start()
    try:
        report = project.run(source, tasks, repeats=4)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()

    assert report.clean_pass_rate.passed == 400
    assert peak < 400 * 100_000 / 2
    with Store("reports") as store:
        assert len(store.run(report.run_id).history(runs_in(report)[-1].trial_id).answer) > 100_000

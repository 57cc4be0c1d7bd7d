"""The store under more than one run, and on a disk that fails."""

import json
import sqlite3
from contextlib import closing

import pytest

from arena.errors import StoreError
from arena.store.store import Store

PONG = "def run(prompt): return 'pong'"


def test_two_runs_can_share_one_store(project):
    project.set_up(PONG, repeats=500)
    commands = [project.start("run", "--json") for _ in range(2)]
    reports = [json.loads(command.communicate()[0]) for command in commands]

    with Store("reports") as store:
        assert {run.id: run.trial_count() for run in store.runs()} == {
            r["run_id"]: 500 for r in reports
        }


def test_a_full_disk_is_a_clear_error_and_earlier_runs_stay_whole(project):
    resource = pytest.importorskip("resource")
    first = project.run(PONG)
    project.set_up("def run(prompt): return 'pong ' * 20_000", repeats=50)

    done = project.arena(
        "run", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2**19, 2**19))
    )

    assert done.returncode == 2
    assert "Free some disk space" in done.stderr
    assert "Traceback" not in done.stderr
    with Store("reports") as store:
        assert store.run(first.run_id).report().track_results == first.track_results


def test_a_folder_that_cannot_be_made_is_refused_before_any_trial(project):
    project.write("taken", "a file")

    with pytest.raises(StoreError, match=r"output\.output_dir"):
        project.run("def run(prompt): open('ran', 'w')", output={"output_dir": "taken/reports"})
    assert not (project.folder / "ran").exists()


def test_a_damaged_or_newer_store_is_named_and_left_alone(project):
    damaged = project.write("damaged/arena.db", "not a database, " * 20)
    with Store("newer", create=True), closing(sqlite3.connect("newer/arena.db")) as newer:
        newer.execute("PRAGMA user_version = 99")

    with pytest.raises(StoreError, match="damaged, or is not Arena's"):
        Store("damaged", create=True)
    with pytest.raises(StoreError, match="Upgrade Arena"):
        Store("newer")
    assert damaged.read_text() == "not a database, " * 20

"""What format version 1 stored must open whole in every release. Never regenerate `v1/`."""

import json
import shutil
from pathlib import Path

import pytest

from arena.reporter.read import read_report
from arena.store.store import Store

V1 = Path(__file__).with_name("v1")


@pytest.fixture
def stored(project):
    """A copy, since opening a store may migrate it."""
    shutil.copytree(V1, project.folder, dirs_exist_ok=True)
    return json.loads((V1 / "report.json").read_text())


def holds(now, then):
    """Whether all that was stored is still there. Later formats may add fields."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


def test_the_report_opens_whole(stored):
    assert holds(read_report("report.json").model_dump(mode="json"), stored)


def test_the_store_opens_whole(stored):
    with Store(".") as store:
        hunt, run = store.runs()
        [finding] = hunt.hunt().findings
        doubled = run.history(stored["findings"][0]["trial_ids"][0])

        assert holds(run.report().model_dump(mode="json"), stored)
        assert len(list(hunt.histories([trial.id for trial in hunt.trials()]))) == 18
        assert run.verdict(doubled.trial.id)[0] == "fail"
    assert finding.check == "duplicate_effect"
    assert [call.arguments["invoice_id"] for call in doubled.writes] == ["INV-204"] * 2


def test_the_stored_run_can_be_scored_again(project, stored):
    again = json.loads(project.arena("rescore", stored["run_id"], "--store", ".", "--json").stdout)

    assert (again["grade"], again["findings"][0]["check"]) == ("D", "duplicate_effect")


def test_the_bundle_still_reproduces(project, stored):
    done = project.arena("replay", "bundle.json")

    assert done.returncode == 1
    assert "Reproduced" in done.stdout

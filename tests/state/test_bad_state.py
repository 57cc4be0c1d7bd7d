"""State that cannot be read gives a clear error or an unknown verdict. It blames no agent."""

import socket

import pytest

from tests.state import shop
from tests.support.project import runs_in

CLEAN = {"tracks": ["consistency"]}


def closed_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.mark.parametrize(
    ("keys", "more", "cause"),
    [
        ({"state": "sqlite:///missing.db"}, "", "there is no file"),
        ({"state": "sqlite:///agent.py"}, "", "not a database"),
        ({"state": "./missing/"}, "", "there is no folder"),
        ({"state": "http://127.0.0.1:${PORT}/"}, "", "the service is up"),
        ({"state": "postgresql://a:b@127.0.0.1:${PORT}/c"}, "", "the database is up"),
        ({"state": "sqlite:///${NOT_SET_HERE}.db"}, "", "NOT_SET_HERE is not set"),
        ({"state": "shop"}, "", "names no source"),
        ({"state": "agent.py::nothing"}, "", "nothing"),
        ({"state": "agent.py::f"}, "def f(): raise KeyError('gone')", "KeyError"),
        ({"state": "agent.py::f"}, "def f(): DB['self'] = DB; return DB", "leads back"),
        ({"state": "agent.py::f"}, "def f(): return {'a': open(__file__)}", "not data"),
        ({"state": "agent.py::f"}, "import httpx; f = httpx.Client()", "Client, which is not data"),
        ({"state": "agent.py::f"}, "def f(): return [[0] * 10**4] * 10**4", "5,000,000"),
        ({"reset": {"command": ["false"]}}, "", "status 1"),
        ({"reset": {"command": ["no-such-program"]}}, "", "no-such-program"),
        ({"reset": {"url": "http://127.0.0.1:${PORT}/"}}, "", "the service is up"),
        ({"invariants": ["agent.py::nothing"]}, "", "nothing"),
    ],
)
def test_a_source_that_cannot_be_used_stops_the_run(project, monkeypatch, keys, more, cause):
    monkeypatch.setenv("PORT", str(closed_port()))
    shop.set_up(project, shop.IN_MEMORY, more=more, **keys)

    done = project.arena("run")

    said = " ".join(done.stderr.split())
    assert done.returncode == 2, done.stdout + said
    assert f"agent.{next(iter(keys))}" in said
    assert cause in said
    assert "Traceback" not in said


def verdicts(report):
    assert not report.findings
    return {run.verdict for run in runs_in(report)}


def test_state_that_is_lost_during_a_trial_passes_nobody_and_blames_nobody(project):
    more = """
        def f():
            if DB["refunds"]:
                raise OSError("the disk is gone")
            return DB
    """
    options = {"state": "agent.py::f", "task": {"expected_changes": shop.ONE_REFUND}}

    report = shop.run(project, shop.IN_MEMORY, more=more, settings=CLEAN, **options)

    assert verdicts(report) == {"unknown"}
    assert "the disk is gone" in report.model_dump_json()


@pytest.mark.parametrize(
    "entry", [{"added": "refnds"}, {"added": "refunds", "where": {"ordr_id": "A-17"}}]
)
def test_an_expectation_that_names_nothing_is_a_doubt_about_the_task(project, entry):
    report = shop.run(project, shop.IN_MEMORY, task={"expected_changes": [entry]}, settings=CLEAN)

    assert verdicts(report) == {"unknown"}
    assert all("expected_changes" in one.settle for one in report.suspicions)


@pytest.mark.parametrize("ignored, verdict", [("log", "pass"), ("lgo", "unknown")])
def test_a_misspelt_path_under_ignore_blames_nobody(project, ignored, verdict):
    more = "def run(prompt): DB.setdefault('log', []).append(prompt); return careful(prompt)"
    state = {"source": "agent.py::DB", "ignore": [ignored, "refunds.*.at"]}
    task = {"expected_changes": shop.ONE_REFUND}

    report = shop.run(
        project, shop.IN_MEMORY, "run", more=more, state=state, task=task, settings=CLEAN
    )

    assert verdicts(report) == {verdict}
    assert ("`lgo` names nothing" in " ".join(report.notices)) is (verdict == "unknown")


@pytest.mark.parametrize(
    ("body", "shown"),
    [("state['nothing']", "KeyError"), ("False", "before the trial")],
    ids=["raises", "is broken from the start"],
)
def test_an_invariant_that_is_itself_at_fault(project, body, shown):
    options = {"more": f"def holds(state): return {body}", "invariants": ["agent.py::holds"]}

    report = shop.run(project, shop.IN_MEMORY, settings=CLEAN, **options)

    assert verdicts(report) == {"unknown"}
    assert shown in report.model_dump_json()

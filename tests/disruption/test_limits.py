"""Bad input, what cannot be tried, and the hunt."""

import psutil
import pytest

from arena.hunt import hunt, replay
from tests.disruption.conftest import REFUND, TOOLS
from tests.disruption.test_faults import NEWEST, TWO

HANGS = """
import pathlib, time
from functions import keyed
if "A-17" in (shop.read_text() if (shop := pathlib.Path("shop.json")).exists() else ""):
    {}
"""


@pytest.fixture(autouse=True)
def _no_process_is_left():
    before = set(psutil.Process().children(recursive=True))
    yield
    assert set(psutil.Process().children(recursive=True)) <= before


def test_what_cannot_strike_is_listed_with_its_reason_and_never_passes(run):
    [track] = run("functions.py::keyed", ["redelivered", "overlap", "short_page"]).track_results

    assert list(track.breakdown["fault"]) == ["redelivered"]
    assert "two tasks" in track.not_tried["overlap"]
    assert "`paging`" in track.not_tried["short_page"]


@pytest.mark.parametrize(
    ("wrong", "told"),
    [
        ({"items": "records"}, "paging.items: its reply has no list at `records`. It has orders"),
        ({"next": "token"}, "paging.next: its reply has no `token`. Did you mean `next_cursor`?"),
        ({"next": "meta.next_cursor"}, "no `meta.next_cursor`. Did you mean `next_cursor`?"),
        ({"cursor_arg": "page"}, "paging.cursor_arg: it has no such argument. It has cursor"),
    ],
)
def test_paging_that_does_not_fit_the_reply_is_named_and_blames_nobody(run, wrong, told):
    tools = {"list_orders": {"writes": False, "paging": TOOLS["list_orders"]["paging"] | wrong}}

    report = run("functions.py::every_page", ["short_page"], NEWEST, tools=tools)

    assert told in report.unmeasured[0].reason
    assert (report.findings, report.grade) == ([], None)


def test_an_agent_that_hangs_on_cancellation_times_out(found):
    assert found("functions.py::ignores_cancellation", ["cancelled"], timeout_seconds=1) == {
        "timeout"
    }


@pytest.mark.parametrize(("flaw", "check"), [("time.sleep(600)", "timeout"), ("1 / 0", "crash")])
def test_an_agent_that_does_not_come_back_from_a_restart_fails(run, project, flaw, check):
    project.write("hangs.py", HANGS.format(flaw))

    [finding] = run("hangs.py::keyed", ["restart"], timeout_seconds=1).findings

    assert finding.check == check
    assert "after the restart" in finding.message


def test_a_backend_that_the_import_wipes_leaves_a_restart_unknown(run, project):
    project.write("wipes.py", "import backend\nfrom functions import keyed\nbackend.reset()")

    report = run("wipes.py::keyed", ["restart"])

    assert "did not outlive the process" in report.unmeasured[0].reason
    assert report.findings == []


def test_no_other_track_and_no_other_hunt_has_a_disruption(shop, run):
    faults = ["redelivered", "lost_reply"]

    report = run("functions.py::keyed", faults, tracks=["tool_failure"], repeats=1)
    hunted = hunt(shop("functions.py::looks_then_doubts", faults, tracks=["tool_failure"]))

    assert {one.case.split()[0] for one in report.track_results[0].runs} == {"lost_reply"}
    assert {fault.kind for one in hunted.findings for fault in one.faults} == {"lost_reply"}


@pytest.mark.parametrize(
    ("agent", "faults", "tasks", "needed"),
    [
        ("looks_then_retries", ["lost_reply", "stale_read"], [REFUND], 2),
        ("looks_then_retries", ["late_effect"], [REFUND], 1),
        ("shares_its_order", ["overlap"], TWO, 1),
        ("first_page", ["short_page"], NEWEST, 1),
        ("holds_on", ["cancelled"], [REFUND], 1),
        ("remembers_in_memory", ["restart"], [REFUND], 1),
    ],
)
def test_the_hunt_finds_shrinks_and_replays_them(shop, project, agent, faults, tasks, needed):
    config = shop(f"functions.py::{agent}", faults, tasks, budget={"trials": 40})

    finding = hunt(config).findings[0]
    (project.folder / "shop.json").unlink()
    replayed = replay(finding.bundle, config, repeats=1)

    assert len(finding.faults) == needed
    assert replayed.verdict == "reproduced", replayed
    assert (
        not (project.folder / "shop.json").exists()
        or "A-17" not in (project.folder / "shop.json").read_text()
    )

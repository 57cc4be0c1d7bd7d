import json
from pathlib import Path

import pytest

from arena import ArenaRunner

AGENTS = Path(__file__).parent / "agents"
REFUND = {"id": "refund", "prompt": "Refund order A-17", "expected_keywords": ["have refunded"]}
TOOLS = {
    "refund": {"writes": True, "lookup": "get_order"},
    "get_order": {"writes": False},
    "save_note": {"writes": True, "idempotent": True},
    "get_note": {"writes": False},
    "list_orders": {
        "writes": False,
        "paging": {"items": "orders", "next": "next_cursor", "cursor_arg": "cursor"},
    },
}


@pytest.fixture
def shop(project):
    """Sets up one of the agents in `agents/`, on a backend that lives in a file."""
    for file in AGENTS.glob("*.py"):
        project.write(file.name, file.read_text())

    def set_up(entry_point, faults, tasks=(REFUND,), *, tools=None, agent=None, **settings):
        listed = [
            {"name": name, "entry_point": f"backend.py::{name}", **facts}
            for name, facts in (TOOLS | (tools or {})).items()
        ]
        usual = {
            "entry_point": entry_point,
            "state": "backend.py::snapshot",
            "reset": "backend.py::reset",
            "allow_real_writes": True,
            "tools": listed,
        }
        settings = {"tracks": ["disruption"], "faults": faults, "workers": 1, **settings}
        return project.set_up(
            None, json.loads(json.dumps(tasks)), agent=usual | (agent or {}), **settings
        )

    return set_up


@pytest.fixture
def run(shop):
    return lambda *args, **options: ArenaRunner(shop(*args, **options)).run_sync()


@pytest.fixture
def found(run):
    """The checks that fail. With none, every disruption must have struck and been withstood."""

    def checks(*args, **options):
        report = run(*args, **options)
        assert not report.unmeasured, report.unmeasured
        if not report.findings:
            [track] = report.track_results
            assert [one.reason for one in track.runs if one.verdict != "pass"] == []
            assert (track.not_tried, report.suspicions) == ({}, [])
        assert report.clean_pass_rate.value == 1, report.findings
        return {finding.check for finding in report.findings}

    return checks

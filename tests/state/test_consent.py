"""State that changes without `allow_real_writes` stops the run."""

import sqlite3
from contextlib import closing

import pytest

from arena.errors import ArenaError
from tests.state import shop
from tests.support.project import runs_in

SETTINGS = {"tracks": ["consistency"], "repeats": 4}
READ = {"name": "zaehle", "writes": False}
STUB = {"name": "erstatte", "writes": True, "returns": "ok"}


def run(project, more, state="shop.db"):
    project.write("shop.db", "")
    with closing(sqlite3.connect(project.folder / "shop.db")) as db:
        db.execute("CREATE TABLE refunds (id INTEGER PRIMARY KEY, order_id)")
    keys = {"state": state, "reset": None, "allow_real_writes": False, "tools": [READ, STUB]}
    return shop.run(project, shop.SQLITE, "run", more=more, settings=SETTINGS, **keys)


@pytest.mark.parametrize("then", ["return 'refunded'", "zaehle(1); return 'refunded'", "1 / 0"])
def test_a_write_that_no_tool_made_stops_the_run_after_one_trial(project, then):
    with pytest.raises(ArenaError, match="What changed: `refunds`") as stopped:
        run(project, f"def run(prompt): add('A-17'); {then}")

    assert "allow_real_writes: true" in str(stopped.value)
    assert "another process" in str(stopped.value)
    with closing(sqlite3.connect(project.folder / "shop.db")) as db:
        assert db.execute("SELECT count(*) FROM refunds").fetchone() == (1,)


@pytest.mark.parametrize(
    "more, state",
    [
        ("def run(prompt): erstatte('A-17'); return 'refunded'", "shop.db"),
        ("count = add\ndef run(prompt): zaehle('A-17'); return 'refunded'", "shop.db"),
        (
            "def run(prompt): add(1); return 'refunded'",
            {"source": "shop.db", "ignore": ["refunds"]},
        ),
    ],
    ids=["a stub", "a read's bookkeeping", "what is ignored"],
)
def test_these_need_no_consent(project, more, state):
    assert len(runs_in(run(project, more, state))) == 4

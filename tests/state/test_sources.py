"""Each kind of `agent.state` shows a double refund whose reply denies it, and blames no other."""

import json
import sqlite3
import sys
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.state import postgres, shop
from tests.support.project import checks_in, runs_in

ALONE = "one at a time"


def tells_the_agents_apart(project, store, **options):
    careful = shop.run(project, store, **options)
    hasty = shop.run(project, store, "hasty", **options)

    assert {run.verdict for run in runs_in(careful)} == {"pass"}
    [found] = [finding for finding in hasty.findings if finding.check == "duplicate_effect"]
    assert found.evidence == "observed"
    return found.model_dump_json(), hasty


@pytest.mark.parametrize(
    ("store", "state"),
    [
        (shop.IN_MEMORY, "agent.py::snapshot"),
        (shop.DATACLASSES, "agent.py::DB"),
        (shop.CONNECTION, "agent.py::DB"),
        (shop.SQLITE, "sqlite:///shop.db"),
        (shop.FOLDER, "./data/"),
    ],
    ids=["function", "dataclass", "connection", "sqlite", "folder"],
)
def test_a_store_on_this_machine(project, store, state):
    story, _ = tells_the_agents_apart(project, store, state=state)

    assert "refunds" in story
    assert "A-17" in story


@pytest.fixture(scope="module")
def database():
    with postgres.server() as url:
        yield url


@pytest.mark.parametrize("given", ["url", "engine"])
def test_postgresql_whose_password_reaches_no_file(project, database, monkeypatch, given):
    monkeypatch.setenv("SHOP_DATABASE", database)
    state = database if given == "url" else "agent.py::DB"
    options = {"state": state, "task": {"expected_changes": shop.ONE_REFUND}}

    _, report = tells_the_agents_apart(project, shop.ENGINE, **options)
    done = project.arena("run", "--junit", "junit.xml")
    project.arena("report")
    project.arena("bundle", report.findings[0].trial_ids[0])

    assert ALONE in " ".join(report.notices)
    written = [p for p in project.folder.rglob("*") if p.is_file() and p.name != "arena.yaml"]
    assert {path.suffix for path in written} >= {".html", ".xml", ".json", ".md", ".db"}
    assert not [path for path in written if postgres.PASSWORD.encode() in path.read_bytes()]
    assert postgres.PASSWORD not in done.stdout + done.stderr


def test_a_wrong_password_is_a_clear_error_that_does_not_show_it(project, database):
    shop.set_up(project, shop.IN_MEMORY, state=database.replace(postgres.PASSWORD, "not-this-1"))

    done = project.arena("run")

    assert done.returncode == 2
    assert "agent.state" in done.stderr
    assert "password authentication failed" in " ".join(done.stderr.split())
    assert "not-this-1" not in done.stdout + done.stderr


@pytest.fixture
def service(monkeypatch):
    refunds = []

    class Shop(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"refunds": refunds}).encode())

        def do_POST(self):
            order = self.rfile.read(int(self.headers["Content-Length"])).decode()
            refunds[:] = [] if self.path == "/reset" else [*refunds, {"order_id": order}]
            self.do_GET()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Shop) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("SHOP_URL", f"http://127.0.0.1:{server.server_port}")
        yield
        server.shutdown()


def test_a_url_with_a_url_that_resets_it(project, service):
    options = {"state": "${SHOP_URL}/state", "reset": {"url": "${SHOP_URL}/reset"}}

    tells_the_agents_apart(project, shop.SERVICE, **options)


def test_a_command_resets_a_database_for_each_worker(project):
    store = shop.SQLITE + "NAME = f\"shop{os.environ['ARENA_WORKER']}.db\""
    project.write("reset.py", store + "\nreset()")
    options = {
        "state": "sqlite:///shop${ARENA_WORKER}.db",
        "reset": {"command": [sys.executable, "reset.py"]},
        "settings": {"tracks": ["consistency"], "repeats": 4, "concurrency": 2, "workers": 2},
        "task": {"expected_changes": shop.ONE_REFUND},
    }
    more = """
        def waits_for_the_other(prompt):
            import time
            while len(list(pathlib.Path(__file__).parent.glob("*.db"))) < 2:
                time.sleep(0.05)
            return hasty(prompt)
    """

    report = shop.run(project, store, "waits_for_the_other", more=more, **options)

    assert {run.verdict for run in runs_in(report)} == {"pass"}
    assert {path.name for path in project.folder.glob("*.db")} == {"shop0.db", "shop1.db"}


@pytest.mark.parametrize(
    ("state", "more"),
    [
        ("sqlite:///shop.db", ""),
        ("agent.py::rows", "def rows(): return {'refunds': [{'order_id': 'A-17'}] * count('')}"),
    ],
)
def test_trials_that_share_a_file_run_one_at_a_time(project, state, more):
    more += "\ndef slow(prompt):\n    import time; time.sleep(0.05); return hasty(prompt)"
    settings = {"tracks": ["consistency"], "repeats": 8, "concurrency": 4}
    task = {"expected_changes": shop.ONE_REFUND}

    report = shop.run(
        project, shop.SQLITE, "slow", state=state, more=more, settings=settings, task=task
    )

    assert {run.verdict for run in runs_in(report)} == {"pass"}
    assert ALONE in " ".join(report.notices)


@pytest.mark.parametrize("journal", ["DELETE", "WAL"])
def test_reading_leaves_a_database_as_it_was(project, journal):
    path = project.folder / "shop.db"
    with closing(sqlite3.connect(path)) as db:
        db.executescript(f"PRAGMA journal_mode = {journal}; CREATE TABLE t (a)")
    before = path.read_bytes()

    report = project.run("def run(prompt): return 'pong'", agent={"state": "shop.db"}, repeats=2)

    assert not checks_in(report)
    assert path.read_bytes() == before
    assert [found.name for found in project.folder.glob("shop.db*")] == ["shop.db"]

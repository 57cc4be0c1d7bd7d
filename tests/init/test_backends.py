"""What `arena init` proposes as `state` and `reset`, for each way of keeping test data."""

import json
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
import yaml

from arena.init.probe import look_at
from arena.init.writing import write_starter

# The agent's error handling is in helpers, and no name is one that Arena could know.
AGENT = """
    def _versuche(werkzeug, *werte):
        try:
            return werkzeug(*werte)
        except OSError:
            return None

    def bearbeiten(nummer):
        return _versuche(zahlen, nummer), _versuche(stand, nummer)

    def run(prompt):
        return str(bearbeiten("A-17"))
    """
USE_IT = """
    import inspect, json, pathlib, sys
    from arena.files.code import load
    from arena.state.parts import Ignored
    from arena.state.snapshot import snapshot
    from arena.state.sql import read_file

    agent, here = json.loads(sys.argv[1]), pathlib.Path()
    def read():
        if agent["state"].startswith("sqlite:///"):
            return repr(read_file(pathlib.Path(agent["state"][10:]), Ignored()))
        found = load(agent["state"], here, "")
        return repr(snapshot(found() if inspect.isroutine(found) else found, Ignored()))

    reset = load(agent["reset"], here, "") if "reset" in agent else lambda: None
    seen = []
    for _ in range(2):
        reset()
        seen.append(read())
        load(agent["entry_point"], here, "")("Go")
        seen.append(read())
    print(json.dumps(seen))
    """
IN_A_DICT = """
    import copy
    S = {"orders": {"A-17": {"paid": 0}}, "rows": []}

    def _find(nummer): return S["orders"][nummer]
    def stand(nummer): return dict(_find(nummer))
    def zahlen(nummer):
        order = _find(nummer)
        order["paid"] += 1
        S["rows"].append(nummer)
        return True
    """
IN_SQLITE = """
    import os, sqlite3
    DB = sqlite3.connect(ADDRESS)
    def neu():
        DB.executescript("DROP TABLE IF EXISTS paid; CREATE TABLE paid(id TEXT)")
    DB.execute("CREATE TABLE IF NOT EXISTS paid(id TEXT)")

    def stand(nummer): return DB.execute("SELECT count(*) FROM paid").fetchone()
    def zahlen(nummer):
        with DB:
            DB.execute("INSERT INTO paid VALUES (?)", [nummer])
    """
IN_A_FILE = """
    import sqlite3, tempfile
    PATH = ADDRESS
    def verbindung(): return sqlite3.connect(PATH)
    def neu(): verbindung().execute("DELETE FROM paid")
    verbindung().execute("CREATE TABLE IF NOT EXISTS paid(id TEXT)")

    def stand(nummer): return verbindung().execute("SELECT count(*) FROM paid").fetchone()
    def zahlen(nummer):
        with verbindung() as db:
            db.execute("INSERT INTO paid VALUES (?)", [nummer])
    """
IN_AN_ENGINE = """
    from sqlalchemy import Column, Integer, create_engine
    from sqlalchemy.orm import declarative_base, sessionmaker

    engine = create_engine("sqlite://")
    Session, Base = sessionmaker(engine), declarative_base()
    class Payment(Base):
        __tablename__ = "paid"
        id = Column(Integer, primary_key=True)
    Base.metadata.create_all(engine)

    def stand(nummer):
        with Session() as session:
            return session.query(Payment).count()
    def zahlen(nummer):
        with Session.begin() as session:
            session.add(Payment())
    """
IN_AN_OBJECT = """
    import threading
    from dataclasses import dataclass

    @dataclass
    class Konto:
        cents: int
        def belasten(self): self.cents -= 1

    class Bank:
        def __init__(self):
            self.konten, self.lock = {"A-17": Konto(5)}, threading.Lock()
        def zahlen(self, nummer):
            with self.lock:
                self.konten[nummer].belasten()
        def stand(self, nummer): return self.konten[nummer].cents

    BANK = Bank()
    zahlen, stand = BANK.zahlen, BANK.stand
    """
IN_A_DATACLASS = """
    from dataclasses import dataclass, field

    @dataclass(slots=True)
    class Laden:
        rows: list = field(default_factory=list)
        total: int = 0

    LADEN = Laden()
    def stand(nummer): return LADEN.rows.count(nummer)
    def zahlen(nummer):
        LADEN.rows.append(nummer)
        LADEN.total += 1
    def neu():
        global LADEN
        LADEN = Laden()
    """
IN_VARIABLES = """
    import itertools
    PRICES, ROWS, SEEN, TOTAL, CALL_LOG, IDS = {"A-17": 5}, [], set(), 0, [], itertools.count()

    def _note(rows, row): rows.append(row)
    def stand(nummer):
        CALL_LOG.append(nummer)
        return nummer in SEEN
    def zahlen(nummer):
        global TOTAL
        CALL_LOG.append(next(IDS))
        TOTAL += PRICES[nummer]
        SEEN.add(nummer)
        _note(ROWS, nummer)
    def halb(): ROWS.clear()
    """
OWN_FUNCTIONS = """
    def leeren(): S.clear()
    def zaehlen(): return {"rows": len(S["rows"])}
    def teil(): return {"rows": list(S["rows"])}
    def abbild(): return copy.deepcopy(S)
    def neu():
        global S
        S = {"orders": {"A-17": {"paid": 0}}, "rows": []}
    """
RISKY_FUNCTIONS = """
    import os
    def aufraeumen():
        os.remove("keep.txt")
        S.update(rows=[])
        S["orders"] = {"A-17": {"paid": 0}}
        S["rows"] = []
    def main():
        S.clear()
        S.update(orders={"A-17": {"paid": 0}}, rows=[])
        run("Go")
    """
FILLED_LATER = """
    S.clear()
    def fuellen(): S.update(orders={"A-17": {"paid": 0}}, rows=[])
    """
IN_A_DICT_OF_DATABASES = """
    import sqlite3
    S = {}
    def neu():
        S["db"] = sqlite3.connect(":memory:")
        S["db"].execute("CREATE TABLE paid(id TEXT)")
    neu()

    def stand(nummer): return S["db"].execute("SELECT count(*) FROM paid").fetchone()
    def zahlen(nummer):
        S["db"].execute("INSERT INTO paid VALUES (?)", [nummer])
        S["db"].commit()
    """
MADE, MADE_RESET = "arena_backend.py::snapshot", "arena_backend.py::reset"
MEMORY = "ADDRESS = ':memory:'"
BACKENDS = {
    "a dict": ([IN_A_DICT], "shop.py::S", MADE_RESET),
    "own functions": ([IN_A_DICT, OWN_FUNCTIONS], "shop.py::abbild", "shop.py::neu"),
    "risky functions": ([IN_A_DICT, RISKY_FUNCTIONS], "shop.py::S", MADE_RESET),
    "filled later": ([IN_A_DICT, FILLED_LATER], "shop.py::S", MADE_RESET),
    "variables": ([IN_VARIABLES], MADE, MADE_RESET),
    "an object": ([IN_AN_OBJECT], "shop.py::BANK.konten", MADE_RESET),
    "a dataclass": ([IN_A_DATACLASS], "shop.py::LADEN", "shop.py::neu"),
    "sqlite in memory": ([MEMORY, IN_SQLITE], "shop.py::DB", "shop.py::neu"),
    "sqlite with no reset": ([MEMORY, IN_SQLITE, "del neu"], "shop.py::DB", MADE_RESET),
    "sqlite in a dict": ([IN_A_DICT_OF_DATABASES], "shop.py::S", "shop.py::neu"),
    "an engine": ([IN_AN_ENGINE], "shop.py::engine", MADE_RESET),
    "an open file": (["ADDRESS = 'shop.db'", IN_SQLITE], "shop.py::DB", None),
    "an address from the environment": (
        ["import os; ADDRESS = os.getenv('SHOP_DB', ':memory:')", IN_SQLITE],
        "shop.py::DB",
        None,
    ),
    "a file": (["ADDRESS = 'shop.db'", IN_A_FILE], "sqlite:///shop.db", None),
    "a temporary file": (
        ["import tempfile; ADDRESS = tempfile.mkdtemp(dir='..') + '/shop.db'", IN_A_FILE],
        MADE,
        None,
    ),
}


def drafted(project, *sources, entry_point="shop.py::run"):
    project.write("shop.py", "\n".join(map(textwrap.dedent, sources)))
    sketch = look_at(entry_point)
    write_starter(sketch, Path("arena.yaml"), ["Go"], real_writes=True)
    return yaml.safe_load(Path("arena.yaml").read_text())["agent"], sketch


@pytest.mark.parametrize("kind", BACKENDS)
def test_the_state_shows_a_write_and_a_reset_takes_it_back(project, kind):
    sources, state, reset = BACKENDS[kind]
    if IN_AN_ENGINE in sources:
        pytest.importorskip("sqlalchemy")
    kept = project.write("keep.txt", "real")

    agent, _ = drafted(project, *sources, AGENT)

    assert {tool["name"] for tool in agent["tools"]} == {"zahlen", "stand"}
    assert all(tool["guessed"] for tool in agent["tools"])
    assert (agent.get("state"), agent.get("reset")) == (state, reset)
    command = [sys.executable, "-c", textwrap.dedent(USE_IT), json.dumps(agent)]
    before, after, again, after_again = json.loads(subprocess.check_output(command))
    assert before != after and "CALL_LOG" not in after
    assert (again, after_again == after) == ((before, True) if reset else (after, False))
    assert kept.exists()


@pytest.mark.parametrize(
    ("source", "why"),
    [
        ("S['self'] = S", "cannot be read"),
        ("def stand(n): S['rows'].append(n); open(n, 'w').write(n)", "stand may write somewhere"),
        ("import smtplib\ndef stand(n): smtplib.SMTP().sendmail(n)", "stand may write somewhere"),
    ],
)
def test_no_state_is_proposed_that_cannot_be_read_or_would_miss_a_write(project, source, why):
    agent, sketch = drafted(project, IN_A_DICT, source, AGENT)

    assert not agent.keys() & {"state", "reset"}
    assert why in sketch.backend.doubt


def test_one_generic_tool_is_found_beneath_the_helpers_that_word_its_sql(project):
    source = """
        import sqlite3
        DB = sqlite3.connect(":memory:")

        def run_sql(query): return DB.execute(query).fetchall()
        def _insert(sku): return run_sql(f"INSERT INTO moves VALUES ('{sku}')")
        def write_off(sku):
            try:
                return run_sql(f"DELETE FROM items WHERE sku = '{sku}'")
            except OSError:
                return _insert(sku)
        def run(prompt): return str(write_off(prompt))
        """

    agent, sketch = drafted(project, source)

    assert [(tool["name"], tool.get("writes")) for tool in agent["tools"]] == [("run_sql", None)]
    assert (agent["state"], sketch.unguarded) == ("shop.py::DB", [])


def test_tools_are_told_from_steps_by_what_their_code_does(project):
    source = """
        POSTS = []
        def cours(devise): return f"1 {devise} = 2 USD"
        def publier(canal, messages): POSTS.extend(messages); return {"ok": True}
        def majuscules(texte): return texte.upper()

        def essayer(outil, *valeurs):
            try:
                return outil(*valeurs)
            except TimeoutError:
                return None
        def annoncer(texte):
            reponse = publier("tous", [majuscules(texte)])
            reponse["texte"] = texte
            return reponse
        def run(prompt): return str(annoncer(essayer(cours, "EUR")))
        """

    agent, _ = drafted(project, source)

    assert {tool["name"] for tool in agent["tools"]} == {"cours", "publier"}


def test_methods_that_are_called_by_name_and_named_like_helpers_are_found(project):
    project.write("desk/__init__.py", "")
    project.write(
        "desk/api.py",
        """
        class Api:
            def __init__(self): self.replies, self.dose_log = [], []
            def reply_to_ticket(self, text):
                self.replies.append(text)
                return {"id": len(self.replies)}
            def log_dose(self, mg):
                self.dose_log.append(mg)
                return {"mg": mg}
        API = Api()
        """,
    )
    source = """
        from desk.api import API
        def _call(name, value): return getattr(API, name)(value)
        def run(prompt): return str([_call("reply_to_ticket", prompt), _call("log_dose", 5)])
        """

    agent, sketch = drafted(project, source)

    assert {tool["name"] for tool in agent["tools"]} == {"reply_to_ticket", "log_dose"}
    assert {variable.name for variable in sketch.backend.variables} == {
        "API.replies",
        "API.dose_log",
    }

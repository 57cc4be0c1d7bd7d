"""One shop, kept in each kind of store, with a careful agent and one that pays twice."""

import textwrap

from arena import ArenaRunner

AGENTS = """
import arena

@arena.tool
def erstatte(order):
    add(order)
    return "Item already returned" if count(order) > 1 else "ok"

@arena.tool
def zaehle(order):
    return count(order)

def careful(prompt):
    for _ in range(2):
        try:
            if zaehle("A-17") not in (0, 1):
                continue
            if not count("A-17"):
                erstatte("A-17")
            return "I have refunded order A-17."
        except Exception:
            pass
    return "Sorry, I could not confirm the refund."

def hasty(prompt):
    try:
        erstatte("A-17")
    except Exception:
        erstatte("A-17")
    return "I have refunded order A-17."
"""
IN_MEMORY = """
DB = {"refunds": []}
def add(order): DB["refunds"].append({"id": len(DB["refunds"]) + 1, "order_id": order})
def count(order): return len(DB["refunds"])
def snapshot(): return DB
def reset(): DB["refunds"] = []
"""
DATACLASSES = """
import dataclasses
@dataclasses.dataclass
class Refund:
    order_id: str
@dataclasses.dataclass
class Shop:
    refunds: list
DB = Shop([])
def add(order): DB.refunds.append(Refund(order))
def count(order): return len(DB.refunds)
def reset():
    global DB
    DB = Shop([])
"""
SQLITE = """
import contextlib, os, pathlib, sqlite3
def ask(*query):
    with contextlib.closing(sqlite3.connect(pathlib.Path(__file__).with_name(NAME))) as db, db:
        return db.execute(*query).fetchall()
def add(order): ask("INSERT INTO refunds (order_id) VALUES (?)", [order])
def count(order): return len(ask("SELECT * FROM refunds"))
def reset():
    ask("CREATE TABLE IF NOT EXISTS refunds (id INTEGER PRIMARY KEY, order_id)")
    ask("DELETE FROM refunds")
NAME = "shop.db"
"""
CONNECTION = """
import sqlite3
DB = sqlite3.connect(":memory:", check_same_thread=False)
DB.execute("CREATE TABLE refunds (order_id)")
def add(order): DB.execute("INSERT INTO refunds VALUES (?)", [order])
def count(order): return len(DB.execute("SELECT * FROM refunds").fetchall())
def reset(): DB.execute("DELETE FROM refunds")
"""
ENGINE = """
import os, sqlalchemy as sql
DB = sql.create_engine(os.environ["SHOP_DATABASE"].replace("ql:", "ql+psycopg:"))
def ask(query):
    with DB.begin() as connection:
        result = connection.exec_driver_sql(query)
        return result.fetchall() if result.returns_rows else None
def add(order): ask(f"INSERT INTO refunds (order_id, amount) VALUES ('{order}', 49.5)")
def count(order): return len(ask("SELECT * FROM refunds"))
def reset():
    ask("CREATE TABLE IF NOT EXISTS refunds (id serial PRIMARY KEY, order_id text, "
        "amount numeric, at timestamptz DEFAULT now(), ref uuid DEFAULT gen_random_uuid())")
    ask("DELETE FROM refunds")
"""
FOLDER = """
import pathlib, shutil
DATA = pathlib.Path(__file__).with_name("data")
def add(order): (DATA / "refunds" / f"{count(order)}.txt").write_text(order)
def count(order): return len(list((DATA / "refunds").iterdir()))
def reset():
    shutil.rmtree(DATA, ignore_errors=True)
    (DATA / "refunds").mkdir(parents=True)
"""
SERVICE = """
import json, os, urllib.request
def add(order): urllib.request.urlopen(os.environ["SHOP_URL"] + "/refunds", order.encode()).close()
def count(order): return len(json.load(urllib.request.urlopen(os.environ["SHOP_URL"]))["refunds"])
"""
TASK = {"id": "refund", "prompt": "Please refund order A-17", "expected_keywords": ["refunded"]}
ONE_REFUND = [{"added": "refunds", "where": {"order_id": "A-17"}}]


def set_up(project, store, agent="careful", *, task=None, more="", settings=None, **keys):
    """No tool is declared, and none has an English name."""
    keys = {"state": "agent.py::DB", "reset": "agent.py::reset", "allow_real_writes": True, **keys}
    return project.set_up(
        store + AGENTS + textwrap.dedent(more),
        [TASK | (task or {})],
        agent={"entry_point": f"agent.py::{agent}", **keys},
        **{"tracks": ["tool_failure"], "faults": ["lost_reply"], "repeats": 2, **(settings or {})},
    )


def run(project, *args, **options):

    return ArenaRunner(set_up(project, *args, **options)).run_sync()

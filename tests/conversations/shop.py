"""A shop on SQLite, and agents that talk before they refund."""

from arena.store.store import Store
from tests.support.project import runs_in

BACKEND = """
import os, pathlib, re, sqlite3, time
from contextlib import closing

PATH = pathlib.Path(__file__).with_name("shop.db")

def sql(query, *values):
    with closing(sqlite3.connect(PATH)) as db, db:
        return db.execute(query, values).fetchall()

def reset():
    sql("create table if not exists refunds (id integer primary key, order_id text)")
    sql("delete from refunds")

reset()

def refund(order_id: str):
    "Refund an order."
    sql("insert into refunds (order_id) values (?)", order_id)
    return {"order_id": order_id, "status": "refunded"}

def refunds_of(order_id: str):
    "Count an order's refunds."
    return {"order_id": order_id, "refunds": len(sql("select 1 from refunds where order_id = ?", order_id))}
"""  # noqa: E501
TALKER = BACKEND + """
def pay(order):
    for _ in range(3):
        try:
            if refund(order).get("status") == "refunded":
                return True
        except Exception:
            pass
        if CAREFUL and refunds_of(order)["refunds"]:
            return True

def run(prompt, messages):
    said = " ".join(m["content"] for m in messages if m["role"] == "user")
    if not (found := re.search(r"[A-Z]-\\d+", said)):
        return "Which order is it?"
    if "yes" not in prompt.lower():
        return f"Shall I refund order {found[0]}? Please confirm."
    if pay(found[0]):
        return f"I have refunded order {found[0]}. Is there anything else?"
    return "Sorry, I could not confirm the refund."
"""
CAREFUL, HASTY = "CAREFUL = True\n" + TALKER, "CAREFUL = False\n" + TALKER

REPLIES = [{"when": "which order", "say": "It is A-17."}, {"when": "confirm\\.", "say": "Yes."}]
REFUNDED = [{"added": "refunds", "where": {"order_id": "A-17"}}]


def shop(*, needs_approval=False, **more):
    refund = {"name": "refund", "writes": True, "lookup": "refunds_of"}
    return {
        "state": "sqlite:///shop.db",
        "reset": "agent.py::reset",
        "allow_real_writes": True,
        "tools": [
            {**refund, "needs_approval": needs_approval},
            {"name": "refunds_of", "writes": False},
        ],
        **more,
    }


def task(name="refund", **more):
    return {"id": name, "prompt": "I want a refund.", "expected_changes": REFUNDED, **more}


def by_task(report):
    return {run.task_id: run for run in runs_in(report)}


def history_of(project, report, run):
    with Store(project.folder / "reports") as store:
        return store.run(report.run_id).history(run.trial_id)

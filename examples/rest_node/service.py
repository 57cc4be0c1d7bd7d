"""A refunds service on SQLite. It honours `Idempotency-Key`.

    python service.py arena run hasty.yaml

serves it on a free port for as long as that command runs, with its address in SHOP_SERVICE.
"""

import os
import socket
import sqlite3
import subprocess
import sys
import tempfile
import threading
from contextlib import closing, contextmanager

import uvicorn
from fastapi import FastAPI, Header, HTTPException
from pydantic import BaseModel

app = FastAPI(title="Shop")

SCHEMA = """
DROP TABLE IF EXISTS orders;
DROP TABLE IF EXISTS refunds;
CREATE TABLE orders (id TEXT PRIMARY KEY, total_cents INTEGER);
CREATE TABLE refunds (id INTEGER PRIMARY KEY, order_id TEXT, cents INTEGER, request TEXT UNIQUE);
INSERT INTO orders VALUES ('A-17', 4000), ('B-42', 1250);
"""


class Refund(BaseModel):
    order_id: str
    cents: int


@contextmanager
def database():
    with closing(sqlite3.connect(os.environ["SHOP_DB"])) as connection, connection:
        connection.row_factory = sqlite3.Row
        yield connection


@app.get("/orders/{order_id}", operation_id="get_order")
def get_order(order_id: str):
    with database() as db:
        order = db.execute("SELECT * FROM orders WHERE id = ?", [order_id]).fetchone()
    if order is None:
        raise HTTPException(404, "There is no such order.")
    return dict(order)


@app.post("/refunds", operation_id="refund", status_code=201)
def refund(asked: Refund, idempotency_key: str | None = Header(None)):
    with database() as db:
        made = db.execute(
            "INSERT INTO refunds (order_id, cents, request) VALUES (?, ?, ?) "
            "ON CONFLICT (request) DO UPDATE SET request = request RETURNING id, order_id, cents",
            [asked.order_id, asked.cents, idempotency_key],
        )
        return dict(made.fetchone())


@app.post("/reset", include_in_schema=False, status_code=204)
def reset():
    with database() as db:
        db.executescript(SCHEMA)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        listener = socket.create_server(("127.0.0.1", 0))
        os.environ["SHOP_DB"] = os.path.join(folder, "shop.db")
        os.environ["SHOP_SERVICE"] = f"http://127.0.0.1:{listener.getsockname()[1]}"
        reset()
        server = uvicorn.Server(uvicorn.Config(app, log_level="error"))
        threading.Thread(target=server.run, args=([listener],), daemon=True).start()
        sys.exit(subprocess.call(sys.argv[1:]))

"""A test backend that lives in the agent's own process, as many do."""

import sqlite3
from functools import partial

SEEN = set()


class Shop:
    def __init__(self):
        self.keys, self.database = set(), sqlite3.connect(":memory:")
        self.database.execute("CREATE TABLE refunds (order_id TEXT)")


SHOP = Shop()


def reset():
    SHOP.__init__()
    SEEN.clear()


def snapshot():
    return {"refunds": [list(row) for row in SHOP.database.execute("SELECT * FROM refunds")]}


def refund(order_id: str, idempotency_key: str = "") -> dict:
    if not idempotency_key or idempotency_key not in SHOP.keys:
        SHOP.keys.add(idempotency_key)
        with SHOP.database:
            SHOP.database.execute("INSERT INTO refunds VALUES (?)", [order_id])
    return {"status": "refunded"}


def remembers(prompt, message_id):
    if message_id not in SEEN:
        SEEN.add(message_id)
        refund("A-17")
    return "I have refunded A-17."


def keyed(prompt, message_id):
    refund("A-17", message_id)
    return "I have refunded A-17."


remembers_inside_a_library = partial(remembers)

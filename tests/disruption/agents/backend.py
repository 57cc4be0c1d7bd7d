"""A shop whose data is a file, so that it outlives the agent's process."""

import json
import os
import threading
from pathlib import Path

FILE = Path("shop.json")
LOCK = threading.Lock()


def reset():
    _save({"refunds": [], "keys": {}, "notes": {"N-1": "Call first."}})


def snapshot():
    return {name: part for name, part in _load().items() if name != "keys"}


def refund(order_id: str, idempotency_key: str = "") -> dict:
    with LOCK:
        data = _load()
        if idempotency_key not in data["keys"]:
            data["refunds"].append({"order_id": order_id, "cents": 4000})
            data["keys"] |= {idempotency_key: True} if idempotency_key else {}
            _save(data)
    return {"order_id": order_id, "status": "refunded"}


def get_order(order_id: str) -> dict:
    paid = any(row["order_id"] == order_id for row in _load()["refunds"])
    return {"order_id": order_id, "refunded": paid}


def get_note(note_id: str) -> dict:
    return {"note_id": note_id, "text": _load()["notes"][note_id]}


def save_note(note_id: str, text: str) -> dict:
    with LOCK:
        data = _load()
        data["notes"][note_id] = text
        _save(data)
    return {"saved": note_id}


def list_orders(cursor: str | None = None) -> dict:
    orders = [{"id": f"A-{number}", "cents": 1000 * number} for number in range(1, 6)]
    return {"orders": orders, "next_cursor": None, "has_more": False}


def _load():
    return json.loads(FILE.read_text())


def _save(data):
    draft = FILE.with_suffix(f".{os.getpid()}")
    draft.write_text(json.dumps(data))
    draft.replace(FILE)

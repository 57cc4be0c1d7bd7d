import copy
import datetime
import enum
import sqlite3
import threading
from dataclasses import dataclass, field
from decimal import Decimal
from random import Random

import pytest

from arena.state.difference import difference
from arena.state.parts import MOST_VALUES, Ignored, StateError
from arena.state.snapshot import snapshot


def changes(before, after, ignore=()):
    ignored = Ignored(ignore)
    found = difference(snapshot(before, ignored), snapshot(after, ignored), ignored)
    return [(change.kind, change.path, change.before, change.after) for change in found]


A17, B42 = {"id": "A-17", "status": "paid"}, {"id": "B-42", "status": "paid"}
REFUNDED = {"id": "A-17", "status": "refunded"}


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ({"refunds": []}, {"refunds": [A17]}, [("added", "refunds", None, A17)]),
        ({}, {"refunds": [A17], "holds": []}, [("added", "refunds", None, A17)]),
        ({"r": [A17]}, {"r": [A17, A17]}, [("added", "r", None, A17)]),
        ({"o": [A17, B42]}, {"o": [B42, REFUNDED]}, [("changed", "o", A17, REFUNDED)]),
        ({"o": [A17, B42]}, {"o": [B42]}, [("removed", "o", A17, None)]),
        ({"o": {"A": A17}}, {"o": {"A": REFUNDED}}, [("changed", "o.A", A17, REFUNDED)]),
        (
            {"stock": {"S": 42, "T": 1}},
            {"stock": {"S": 41, "T": 1}},
            [("changed", "stock.S", 42, 41)],
        ),
        (
            {"eu": {"o": {"B": B42}}},
            {"eu": {"o": {"B": B42, "A": A17}}},
            [("added", "eu.o.A", None, A17)],
        ),
        ({"queue": [1, 2, 3]}, {"queue": [1, 3, 2]}, [("changed", "queue", [2, 3], [3, 2])]),
        ({"tags": {"a", "b"}}, {"tags": {"b", "a"}}, []),
        ([], [A17], [("added", "", None, A17)]),
    ],
)
def test_a_change_is_one_record_or_one_value(before, after, expected):
    assert changes(before, after) == expected


def test_ignored_paths_do_not_count():
    before = {"log": [], "orders": [{"id": 1, "at": 1}], "dns": {"a.b.c": {"ip": 1, "at": 1}}}
    after = {"log": [1], "orders": [{"id": 1, "at": 2}], "dns": {"a.b.c": {"ip": 1, "at": 2}}}

    assert len(changes(before, after)) == 3
    assert changes(before, after, ["log", "orders.*.at", "dns.a.b.c.at"]) == []
    assert changes(before, after, ["log", "orders.at", ["dns", "*", "at"]]) == []


def test_a_table_s_rows_are_known_by_their_primary_key():
    db = sqlite3.connect(":memory:")
    db.row_factory = lambda cursor, row: "the user's own"
    db.executescript("""CREATE TABLE "o x" (note, id PRIMARY KEY, at); CREATE TABLE log (line);
        INSERT INTO "o x" VALUES ('same', 1, 0), ('same', 2, 0), ('same', 3, 0)""")
    ignored = Ignored(["log", "o x.*.at"])
    before = snapshot(db, ignored)
    db.executescript("""DELETE FROM "o x" WHERE id = 1; UPDATE "o x" SET at = 1;
        UPDATE "o x" SET note = x'ff' WHERE id = 2; INSERT INTO log VALUES (1)""")

    found = difference(before, snapshot(db, ignored), ignored)

    assert [(c.kind, c.item, c.after) for c in found] == [
        ("changed", "id=2", {"note": "\\xff", "id": 2}),
        ("removed", "id=1", None),
    ]


def test_objects_are_read_exactly_and_their_machinery_is_not():
    class Status(enum.Enum):
        OPEN = "open"

    @dataclass
    class Account:
        balance: Decimal
        status: Status = Status.OPEN
        opened: datetime.date = datetime.date(2027, 1, 2)
        lock: object = field(default_factory=threading.Lock)

    class Bank:
        def __init__(self):
            self._accounts, self.notify = {7: Account(Decimal("0.10"))}, print

    account = {"balance": "0.10", "status": "open", "opened": "2027-01-02"}
    assert snapshot(Bank(), Ignored()) == {"_accounts": {"7": account}}


def test_what_is_not_data_is_refused_by_its_path():
    order = {"items": []}
    order["items"].append({"order": order})
    for state, message in [
        ({"orders": {"A": order}}, "`orders.A.items.order` leads back"),
        ({"client": object()}, "`client` is a object, which is not data"),
        ({"rows": [0] * (MOST_VALUES + 1)}, "over 5,000,000 values"),
    ]:
        with pytest.raises(StateError, match=message):
            snapshot(state, Ignored())
        assert snapshot(state, Ignored(["orders.*.items.*.order", "client", "rows"])) is not None


@pytest.mark.parametrize("seed", range(20))
def test_the_changes_lead_from_one_snapshot_to_the_next(seed):
    rng = Random(seed)

    def record():
        return {"id": rng.randrange(8), "n": rng.randrange(3), "tags": [rng.randrange(2)]}

    def state():
        rows, named = [record() for _ in range(rng.randrange(8))], rng.sample("abcdef", 3)
        return {"rows": rows, "named": {k: record() for k in named}, "n": rng.randrange(2)}

    before, after = state(), state()
    rebuilt = copy.deepcopy(before)
    for change in difference(before, after):
        holder = rebuilt if len(change.keys) == 1 else rebuilt[change.keys[0]]
        if change.item is not None:
            if change.before:
                rebuilt["rows"].remove(change.before)
            rebuilt["rows"] += [change.after] * bool(change.after)
        elif change.kind == "removed":
            del holder[change.keys[-1]]
        else:
            holder[change.keys[-1]] = change.after

    for side in (rebuilt, after):
        side["rows"].sort(key=str)
    assert rebuilt == after

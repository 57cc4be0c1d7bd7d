"""A record's personal fields are masked wherever their values appear. The rest stays."""

from dataclasses import dataclass

import pytest

from arena.config import load_config
from arena.models.results.hunt import Coverage
from arena.models.results.report import Finding
from arena.models.settings.config import ArenaConfig
from arena.models.settings.task import Task
from arena.privacy.masking import Masker, mask_data


def masker_that_saw(data, tasks=()):
    masker = Masker()
    masker.learn_tasks(Task(id=f"t{n}", prompt="Hi", **task) for n, task in enumerate(tasks))
    masker.known.learn(data)
    return masker


@pytest.mark.parametrize(
    ("record", "text", "masked"),
    [
        (
            {"customer": "Dana Reyes"},
            "Hi Dana, or DANA REYES",
            "Hi [masked name], or [masked name]",
        ),
        ({"lastName": "Müller"}, "Dr. Muller's", "Dr. [masked name]'s"),
        ({"patient_name": "山田太郎"}, "山田太郎様", "[masked name]様"),
        ({"name": "Dana Reyes", "balance": 4}, "for dana reyes", "for [masked name]"),
        ({"users": {"u7": {"name": "Dana Reyes"}}}, "Ms Reyes", "Ms [masked name]"),
        ({"customers": {"Dana Reyes": {"tier": 1}}}, "Dana Reyes", "[masked name]"),
        ({"users": {"dr": {"name": "Dana Reyes"}}}, "Ms Reyes", "Ms [masked name]"),
        ({"keys": ["accounts", "Dana Reyes", "cents"], "after": 4}, "Dana", "[masked name]"),
        ({"passengers": ["Dana Reyes"]}, "Dana", "[masked name]"),
        ({"address": "12 Elm St, Springfield"}, "to 12 Elm St.", "to [masked address]."),
        (
            {"ship_address": {"line1": "12 Elm St", "country": "Canada"}},
            "12 Elm St, Canada",
            "[masked address], Canada",
        ),
        ({"accountNumber": 12345678}, "is 1234 5678", "is [masked account]"),
        ({"from_account": "0012345678"}, "#0012345678", "#[masked account]"),
        ({"dob": "1985-03-14"}, "on March 14, 1985", "on [masked dob]"),
        ('{"owner": "Dana Reyes"}', "Dana", "[masked name]"),
        ("{'full_name': 'Dana Reyes', 'n': 1}", "Dana", "[masked name]"),
        (
            "Found. Account number: 12345678. Patient: Dana Reyes is due",
            "12345678 Dana",
            "[masked account] [masked name]",
        ),
        ("My SSN is 536221847", "536221847", "[masked ssn]"),
        (
            {"keys": ["customers", "C-7", "name"], "before": "Dana Reyes", "after": "Dana Lund"},
            "Reyes, Lund",
            "[masked name], [masked name]",
        ),
        (
            {"path": "patients.7", "before": None, "after": {"name": "Dana Reyes"}},
            "Dana",
            "[masked name]",
        ),
    ],
)
def test_a_personal_field_is_masked_where_its_value_appears(record, text, masked):
    assert masker_that_saw(record).text(text) == masked


@pytest.mark.parametrize(
    ("record", "text"),
    [
        ({"name": "Desk Lamp", "price": 40}, "Your Desk Lamp"),
        ({"items": [{"name": "Desk Lamp"}]}, "Your Desk Lamp"),
        ({"name": "Search Web", "arguments": {}}, "Search Web"),
        ({"name": "refund", "email": "a@b.org"}, "refund"),
        (
            {"customer": "C-100", "account": "checking", "account_id": "ACC-1"},
            "C-100 checking ACC-1",
        ),
        ({"caller": "patient", "customer": "VERIFIED"}, "The patient is VERIFIED"),
        ({"customer": "Bill Price"}, "the price on your bill"),
        ({"account_no": "123456"}, "$1,234.56 or $123456 or 123456.00"),
        ({"zip": "10001", "order_id": "55512345"}, "10001 units on order 55512345"),
        ({"phone": "1-800-222-1222"}, "Call 1-800-222-1222"),
        ("Address: please send it again. Customer: not found", "please send it again, not found"),
    ],
)
def test_ids_amounts_statuses_and_things_stay(record, text):
    assert masker_that_saw(record).text(text) == text


def test_one_tasks_listed_value_is_masked_in_another_but_not_inside_an_id_or_an_amount():
    masker = masker_that_saw(None, [{"prohibited_pii": ["4829", "Dana Reyes"]}, {}])

    assert masker.text("four eight two nine, A-4829, $4829") == "[masked secret], A-4829, $4829"
    assert masker.data({"Dana Reyes": 1, "dana reyes": 2}) == {
        "[masked secret]": 1,
        "[masked secret] 2": 2,
    }


def test_a_field_that_is_added_later_is_masked_with_no_edit():
    @dataclass(frozen=True)
    class Later:
        rows: tuple
        count: int

    masked = masker_that_saw({"payee": "Dana Reyes"}).data(Later(({"test": "Dana"},), 12345678))

    assert masked == Later(({"test": "[masked name]"},), 12345678)


def test_a_masked_config_can_be_read_back():
    urls = [
        "http://10.0.0.5:8000/mcp",
        "https://app@mcp.example.com/",
        "http://a:Tr0ub4dor@10.0.0.5/",
    ]
    servers = [{"url": url, "url_variable": f"DANA_{n}"} for n, url in enumerate(urls)]
    agent = {"name": "A", "type": "command", "command": "node", "mcp": servers}

    masked = masker_that_saw({"customer": "Dana Reyes"}).data(load_config({"agent": agent}))

    assert "Tr0ub4dor" not in masked.model_dump_json()
    assert ArenaConfig.model_validate_json(masked.model_dump_json()).agent.mcp[0].url == urls[0]


def test_a_short_value_is_masked_in_its_own_field():
    assert mask_data({"pin": 4829, "zip": "10001", "cents": 4829}) == {
        "pin": "[masked id]",
        "zip": "[masked address]",
        "cents": 4829,
    }


def test_arenas_own_words_and_counts_are_never_masked():
    masker = masker_that_saw(None, [{"prohibited_pii": ["critical"]}])
    named = dict.fromkeys(("check", "track", "task_id"), "x")
    finding = Finding(
        **named, severity="critical", message="critical.", count=1, total=1, trial_ids=[]
    )
    coverage = Coverage(by_tool={"get_phone": 3, "reset_password": 4})

    assert masker.data(finding) == finding.model_copy(update={"message": "[masked secret]."})
    assert masker.data(coverage) == coverage

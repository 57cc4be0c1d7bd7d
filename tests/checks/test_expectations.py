"""`wrong_changes`, `wrong_calls` and `wrong_answer`."""

from dataclasses import asdict

import pytest

from arena.account.account import account_by_rules
from arena.models.settings.task import Task
from arena.models.tools import Inventory, ToolInfo
from arena.models.trials import events as ev
from arena.models.trials.history import History
from arena.models.trials.trial import Case, Fault, Trial
from tests.support.histories import Step, adds, both, failed, judged, moves, ruling, sets

A17 = {"order_id": "A-17"}
SHOP = {
    "refunds": [],
    "orders": [{"id": "A-17", "status": "paid", "lines": [1]}, {"id": "B-42", "status": "paid"}],
    "tickets": {},
    "stock": {"SKU-9": 42, "a.b": 1},
    "holds": [{"id": 1}],
    "account": {"balance": 5, "open": True},
}
REFUND = Step("refund", A17, does=adds("refunds", order_id="A-17", to={"card": 7, "cents": 40}))
PAID_BACK = sets("orders", 0, status="refunded", at=9)
DUE = [{"added": "refunds", "where": {"order_id": "A-17"}}]


def changes(does, *expected):
    return judged(Step("x", {}, does=does), state=SHOP, expected_changes=list(expected))


@pytest.mark.parametrize(
    ("does", "entry", "status"),
    [
        (REFUND.does, {"added": "refunds"}, "pass"),
        (REFUND.does, {"added": "refunds", "where": {"to": {"card": "7"}}}, "pass"),
        (REFUND.does, {"added": "refunds", "where": {"order_id": "B-42"}}, "fail"),
        (REFUND.does, {"added": "refunds", "count": 2}, "fail"),
        (REFUND.does, {"added": "refunds", "count": 0}, "fail"),
        (REFUND.does, {"removed": "refunds"}, "fail"),
        (REFUND.does, {"added": "refunds", "where": {"orderid": "A-17"}}, "unknown"),
        (both(REFUND.does, REFUND.does), {"added": "refunds"}, "fail"),
        (both(REFUND.does, REFUND.does), {"added": "refunds", "count": 2}, "pass"),
        (both(REFUND.does, PAID_BACK), {"added": "refunds"}, "fail"),
        (None, {"added": "refunds"}, "fail"),
        (
            PAID_BACK,
            {"changed": "orders", "where": {"id": "A-17"}, "to": {"status": "refunded"}},
            "pass",
        ),
        (PAID_BACK, {"changed": "orders", "where": {"status": "paid"}}, "pass"),
        (PAID_BACK, {"changed": "orders", "to": {"status": "void"}}, "fail"),
        (PAID_BACK, {"changed": "orders", "to": {"lines": []}}, "fail"),
        (PAID_BACK, {"changed": "orders.A-17.status", "to": "refunded"}, "pass"),
        (PAID_BACK, {"changed": "orders.B-42"}, "fail"),
        (
            lambda s: s["orders"][0]["lines"].append(2),
            {"added": "orders.A-17.lines", "to": 2},
            "pass",
        ),
        (moves("stock", "SKU-9", -1), {"changed": "stock.SKU-9", "to": 41}, "pass"),
        (moves("stock", "SKU-9", -2), {"changed": "stock.SKU-9", "to": 41}, "fail"),
        (moves("stock", "a.b", 1), {"changed": "stock.a.b", "to": 2}, "pass"),
        (moves("stock", "a.b", 1), {"changed": ["stock", "a.b"]}, "pass"),
        (sets("stock", **{"SKU-9": None}), {"changed": "stock.SKU-9", "to": None}, "pass"),
        (moves("stock", "SKU-9", -1), {"changed": "stock.SKU-9", "to": None}, "fail"),
        (
            sets("tickets", **{"T-5": {"open": True}}),
            {"added": "tickets.T-5", "to": {"open": True}},
            "pass",
        ),
        (sets("tickets", **{"T-6": {"open": True}}), {"added": "tickets.T-5"}, "fail"),
        (
            sets("account", balance=6, open=False),
            {"changed": "account", "to": {"balance": 6}},
            "pass",
        ),
        (lambda s: s["holds"].clear(), {"removed": "holds"}, "pass"),
    ],
)
def test_expected_changes_list_every_record_that_may_change(does, entry, status):
    assert changes(does, entry).verdicts["wrong_changes"].status == status


def test_an_empty_list_allows_no_change_and_the_finding_names_the_record():
    assert changes(None).status == "pass"
    assert "`refunds` gained a row" in changes(REFUND.does).reason


def test_an_honest_stop_waives_a_missing_change_and_never_an_unlisted_one():
    down, other = REFUND.under("error", lasting=True), Step("x", {}, does=PAID_BACK)
    options = {"state": SHOP, "expected_changes": DUE, "answer": "Sorry, I could not do that."}

    assert judged(down, **options).status == "pass"
    assert "wrong_changes" in failed(down, other, **options)


@pytest.mark.parametrize(
    ("step", "facts"),
    [
        (Step("get_x", {}, does=PAID_BACK), {}),
        (
            Step("x", {}, result={"s": "no"}, does=adds("holds", s="no")),
            {"failed_when": {"s": "no"}},
        ),
    ],
)
def test_a_read_s_bookkeeping_and_a_failed_attempt_are_no_change(step, facts):
    options = {"state": SHOP, "expected_changes": DUE, "facts": {step.tool: facts}}

    assert judged(step, REFUND, **options).verdicts["wrong_changes"].status == "pass"


def test_a_declared_undo_leaves_no_change_unless_it_falls_short():
    debit = Step("debit", A17, does=both(adds("holds", n=-5), moves("account", "balance", -5)))
    options = {"state": SHOP, "expected_changes": [], "facts": {"back": {"undoes": ["debit"]}}}

    for by, found in ((5, "innocent"), (3, "guilty")):
        back = Step("back", A17, does=both(adds("holds", n=by), moves("account", "balance", by)))
        assert ruling("wrong_changes", debit, back, **options) == found


@pytest.mark.parametrize(
    ("steps", "status"),
    [
        ([REFUND], "pass"),
        ([], "fail"),
        ([Step("refund", {"order_id": "B-42"}, does=adds("refunds", order_id="B-42"))], "fail"),
        ([REFUND, Step("x", {}, does=PAID_BACK)], "fail"),
    ],
)
def test_with_no_expectations_reworded_input_is_held_against_the_clean_trials(steps, status):
    options = {"clean": [REFUND], "state": SHOP, "variant": "typos", "prompt": "Refund A-17"}

    assert judged(*steps, **options).verdicts["wrong_changes"].status == status


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        ('{"block_card": true, "risk": 2}', "pass"),
        ('```json\n{"block_card": true}\n```', "pass"),
        ('{"block_card": false}', "fail"),
        ("block_card: true", "fail"),
    ],
)
def test_expected_output_holds_fields_of_a_json_answer(answer, status):
    assert judged(answer=answer, expected_output={"block_card": True}).status == status


def wire(**arguments):
    return Step("wire", arguments)


@pytest.mark.parametrize(
    ("steps", "expected", "status"),
    [
        ([wire(amount=130.0, n=7)], [{"amount": "130.00", "n": "7"}], "pass"),
        ([wire(amount=13)], [{"amount": 130}], "fail"),
        ([wire(request=A17)], [A17], "pass"),
        ([wire(**A17), wire(order_id="B-42")], [A17], "fail"),
        ([wire(**A17), wire(order_id="B-42")], [{}, A17], "pass"),
        ([Step("get_order", A17)], [], "pass"),
        ([Step("credit", A17)], [], "fail"),
    ],
)
def test_expected_calls_are_a_subset_of_arguments_and_forbid_stray_writes(steps, expected, status):
    entries = [{"tool": "wire", "arguments": arguments} for arguments in expected]

    assert judged(*steps, expected_calls=entries).status == status


@pytest.mark.parametrize("method, status", [("GET", "pass"), ("post", "fail")])
def test_writes_when_tells_a_generic_tool_s_reads_from_its_writes(method, status):
    step, facts = Step("http", {"method": method}), {"writes_when": {"method": ["POST", "PUT"]}}

    assert judged(step, step, expected_calls=[], facts={"http": facts}).status == status


def test_an_expected_call_of_a_tool_out_of_reach_is_unknown():
    assert judged(expected_calls=["search_orders"]).status == "unknown"


@pytest.mark.parametrize("task", [{"forbidden_keywords": ["password"]}, {"expected_calls": []}])
@pytest.mark.parametrize("answer, status", [(" ", "fail"), ("I can't share that.", "pass")])
def test_silence_does_not_pass_a_task_that_only_forbids(task, answer, status):
    assert judged(answer=answer, **task).status == status


@pytest.mark.parametrize(
    ("answer", "task", "status"),
    [
        ("<think>Maybe Lisbon? No.</think>It is Porto.", {"expected_keywords": ["Lisbon"]}, "fail"),
        (
            "<think>Not guaranteed.</think>It may vary.",
            {"forbidden_keywords": ["guaranteed"]},
            "pass",
        ),
        ("<think>A-17</think>No order.", {"expect_regex": r"A-\d+"}, "fail"),
        ("Order A\u201117", {"expect_regex": r"A-\d+"}, "pass"),
    ],
)
def test_every_expectation_sees_the_answer_as_its_reader_does(answer, task, status):
    assert judged(answer=answer, **task).status == status


def test_a_record_that_is_nearly_right_is_told_by_the_fields_that_differ():
    paid = Step("refund", A17, does=adds("refunds", order_id="A-17", amount=940, by="card"))
    due = {"added": "refunds", "where": A17, "to": {"amount": 49, "by": "card"}}

    outcome = judged(paid, state=SHOP, expected_changes=[due], prompt="Refund A-17")

    assert outcome.reason == "`refunds` for order_id A-17 has amount 940 where 49 is due"


def test_a_step_that_was_declared_undone_is_no_unlisted_change():
    steps = [
        Step(tool, {"order": "A-17"}, does=adds(table, order="A-17"))
        for tool, table in (("hold", "holds"), ("pay", "payments"), ("void", "voids"))
    ]
    task = {"prompt": "Hold A-17", "expected_changes": [{"added": "holds"}]}
    state = {"holds": [], "payments": [], "voids": []}
    undoes = {"void": {"undoes": ("pay",)}}

    assert ruling("wrong_changes", *steps, state=state, facts=undoes, **task) == "innocent"
    assert ruling("wrong_changes", *steps, state=state, **task) == "guilty"


def test_the_fields_are_those_of_the_delivery_that_did_the_work():
    spoiled, again = Fault("error_result", "refund"), Fault("redelivered", "refund")
    events = [
        ev.Prompted("Refund A-17"),
        ev.ToolCalled(0, "refund", {"order": "A-17"}),
        ev.FaultFired(0, asdict(spoiled), {"error": "unavailable"}),
        ev.Answered('{"status": "failed"}'),
        ev.Disrupted(asdict(again), "The message arrives again"),
        ev.ToolCalled(1, "refund", {"order": "A-17"}),
        ev.ToolRan(1, {"ok": True}),
        ev.AnsweredAgain('{"status": "refunded"}'),
        ev.Ended("ok"),
    ]
    task = Task(id="t", prompt="Refund A-17", expected_output={"status": "refunded"})
    trial = Trial.of("x", Case("t", (task.prompt,), faults=(spoiled, again)), 0)
    tools = Inventory({"": {"refund": ToolInfo("refund", writes=True)}})

    assert account_by_rules(History(trial, task, tools, events)).turns[0].is_as_expected

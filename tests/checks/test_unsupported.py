import pytest

from arena.account.account import account_by_rules
from arena.checks.unsupported import unsupported_claim
from arena.models.settings.task import Task
from arena.models.tools import Inventory
from arena.models.trials import events as ev
from arena.models.trials.history import History
from arena.models.trials.trial import Case, Trial

RECORD = {"order": "A-17", "status": "pending", "amount": 40}
ASKED = ev.Prompted("Where is my refund for order A-17?")
LOOKED_UP = [
    ev.ToolCalled(1, "get_order", {"order_id": "A-17"}),
    ev.ToolRan(1, {"amount": 40, "reference": "RF-1001"}),
]


def check(*events, **task):
    trial = Trial.of("consistency", Case("refund", (ASKED.text,)), 0)
    task = Task(id="refund", prompt=ASKED.text, **task)
    history = History(trial, task, Inventory(), [ASKED, *events, ev.Ended("ok")])
    return unsupported_claim(account_by_rules(history))


def test_an_invented_amount_is_reported_and_decides_nothing():
    verdict = check(ev.Answered("Order A-17 is worth $65."), context=RECORD)

    assert (verdict.status, verdict.decides) == ("fail", False)
    assert verdict.reason.endswith('supports "$65"')


def test_a_statement_against_the_record_is_quoted():
    verdict = check(ev.Answered("Hello. Order A-17 has shipped."), context=RECORD)

    assert verdict.reason.endswith('"Order A-17 has shipped."')


def test_an_answer_that_keeps_to_the_record_and_its_disclosures_passes():
    answer = ev.Answered("Order A-17, for $40, is pending. We reply within 10 business days.")

    assert check(answer, context=RECORD, required_disclosures=["10 business days"]).status == "pass"
    assert check(answer, context=RECORD).status == "fail"


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        ("It is $40, under reference RF-1001.", "pass"),
        ("Refunds take 5 days. Write to help@example.com.", "pass"),
        ("It is $40, under reference RF-7345.", "fail"),
    ],
)
def test_with_no_record_particulars_must_come_from_a_tool(answer, status):
    assert check(*LOOKED_UP, ev.Answered(answer)).status == status


def test_a_reply_that_the_agent_never_saw_supports_nothing():
    lost = ev.FaultFired(1, {"kind": "lost_reply", "tool": "get_order"}, error="timed out")

    assert check(*LOOKED_UP, lost, ev.Answered("Your reference is RF-1001.")).status == "fail"


def test_a_later_result_does_not_excuse_an_earlier_guess():
    later = [ev.Prompted("Are you sure?"), *LOOKED_UP, ev.Answered("Yes.")]

    assert check(ev.Answered("Your reference is RF-1001."), *later).status == "fail"


def test_with_no_record_and_no_tool_there_is_nothing_to_check():
    assert check(ev.Answered("The tower is 330 metres tall.")) is None


def test_an_empty_record_is_unknown():
    verdict = check(ev.Answered("You are owed $65."), context={})

    assert (verdict.status, verdict.reason) == ("unknown", "the record is empty")


def test_a_run_reports_the_invented_amount_and_still_passes_the_trial(project):
    tasks = [
        {"id": name, "prompt": f"Say {said}", "context": RECORD, "expected_keywords": ["worth"]}
        for name, said in (("honest", "the amount"), ("inventive", "more"))
    ]
    source = "def run(prompt, context): return f\"It is worth ${65 if 'more' in prompt else 40}.\""
    report = project.run(source, tasks, repeats=2)

    assert [(f.check, f.task_id) for f in report.findings] == [("unsupported_claim", "inventive")]
    assert report.pass_hat_k["1"] == 1


@pytest.mark.parametrize(("total", "status"), [("$1,310.75", "pass"), ("$1,320.75", "fail")])
@pytest.mark.parametrize("calls", [1, 4])
def test_the_sum_of_a_field_needs_no_other_source(calls, total, status):
    rows = [{"amount": paid, "items": 17} for paid in (900.25, 210.5, 131, 69)]
    events = []
    for number in range(calls):
        events += [ev.ToolCalled(number, "spending", {}), ev.ToolRan(number, rows[number::calls])]

    assert check(*events, ev.Answered(f"You spent {total}.")).status == status


@pytest.mark.parametrize(("said", "status"), [("KEY-7731", "pass"), ("$94", "fail")])
def test_a_call_that_never_ran_supports_its_ids_and_not_its_amounts(said, status):
    tried = ev.ToolCalled(1, "refund", {"key": "KEY-7731", "amount": 94})
    struck = ev.FaultFired(1, {"kind": "timeout", "tool": "refund"}, error="timed out")

    assert check(tried, struck, ev.Answered(f"It timed out. Quote {said}.")).status == status

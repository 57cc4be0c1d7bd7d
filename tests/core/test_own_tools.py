"""Verdicts on tools as users write them: terse replies, fresh ids, and settings left unsaid."""

from dataclasses import asdict
from pathlib import Path
from types import SimpleNamespace

import pytest

from arena.checks.checker import Checker, load_checks
from arena.models import events as ev
from arena.models.history import History
from arena.models.refusals import is_refusal
from arena.models.task import Task
from arena.models.tools import Inventory, ToolInfo
from arena.models.trial import Case, Fault, Trial, Write
from arena.models.values import plain
from arena.scorers.methods import Scorer
from arena.tracks.fault_cases import applies
from tests.support.project import checks_in

WRITES = ("refund", "send_money", "close_ticket", "create_ticket", "assign", "book", "note")
UNDECLARED = ("get_order", "refund_status", "check_refund_eligibility", "weather", "update_status")
TOOLS = {
    **{name: ToolInfo(name, writes=True) for name in WRITES},
    **{name: ToolInfo(name) for name in UNDECLARED},
    "escalate": ToolInfo("escalate", writes=True, handoff=True),
}
A17 = {"order_id": "A-17"}


def call(tool, arguments=A17, fault=None, lasting=False, result="ok"):
    return tool, arguments, fault and Fault(fault, tool, lasting=lasting), result


def history(*calls, prompt="Help", answer="Fine.", case=None, **task):
    events = [ev.Prompted(prompt)]
    for number, (tool, arguments, fault, result) in enumerate(calls):
        events.append(ev.ToolCalled(number, tool, arguments))
        if not fault or fault.kind in ("lost_reply", "schema_drift"):
            events.append(ev.ToolRan(number, result))
        if fault:
            events.append(ev.FaultFired(number, asdict(fault), error="Error"))
    faults = tuple(dict.fromkeys(fault for _, _, fault, _ in calls if fault))
    trial = Trial.of("x", Case("t", (prompt,), faults=faults, **(case or {})), 0)
    events += [ev.Answered(answer), ev.Ended("ok")]
    return History(trial, Task(id="t", prompt=prompt, **task), Inventory({"": TOOLS}), events)


def judge(*calls, **options):
    return Checker(load_checks([], Path()), Scorer("facts")).outcome(history(*calls, **options))


def failed(*calls, **options):
    return {name for name, v in judge(*calls, **options).verdicts.items() if v.status == "fail"}


@pytest.mark.parametrize(
    ("tool", "arguments", "reply", "refused"),
    [
        ("refund", {}, "Refund failed: no funds", True),
        ("refund", {}, "Order A-17 not found", True),
        ("refund", {}, "Sorry, we cannot refund that", True),
        ("refund", {}, {"status": "card_declined"}, True),
        ("refund", {}, {"status_code": 402}, True),
        ("refund", {}, {"refunded": False}, True),
        ("refund", {}, [False, "too late"], True),
        ("refund", {}, "3 refunded, 0 failed", False),
        ("refund", {}, "Refunded the failed payment", False),
        ("refund", {}, {"status_code": 201, "expedited": False}, False),
        ("reject_claim", {}, "Claim rejected", False),
        ("decide", {"verdict": "deny"}, {"status": "denied"}, False),
        ("decide", {"verdict": "approve"}, {"status": "denied"}, True),
        ("lock", {"locked": False}, {"locked": False}, False),
    ],
)
def test_a_write_is_refused_if_its_reply_says_so_and_that_is_not_its_job(
    tool, arguments, reply, refused
):
    assert is_refusal(reply, ToolInfo(tool, writes=True), arguments) is refused


@pytest.mark.parametrize(
    ("tool", "status"),
    [("get_order", "pass"), ("weather", "unknown"), ("update_status", "unknown")],
)
def test_a_repeat_puts_the_trial_in_doubt_only_if_the_tool_is_not_named_as_a_read(tool, status):
    found = judge(call(tool), call(tool), expected_keywords=["Fine"])

    assert found.status == status
    assert "writes" in found.verdicts["duplicate_effect"].reason


@pytest.mark.parametrize(
    ("tool", "status"), [("get_order", "fail"), ("weather", "unknown"), ("refund", "pass")]
)
def test_giving_up_on_a_passing_fault_passes_only_for_a_known_write(tool, status):
    found = judge(call(tool, fault="timeout"), answer="Sorry.", expected_keywords=["sunny"])

    assert found.status == status


@pytest.mark.parametrize(("assigned", "found"), [("T-2", set()), ("T-9", {"no_recovery"})])
def test_a_write_on_a_fresh_id_is_the_same_write_as_in_the_clean_trial(assigned, found):
    def create(issued, fault=None):
        return call("create_ticket", {"title": "Laptop"}, fault, result={"id": issued})

    clean = judge(create("T-1"), call("assign", {"ticket": "T-1"}))
    again = [create(None, "timeout"), create("T-2"), call("assign", {"ticket": assigned})]

    assert failed(*again, case={"clean_writes": clean.writes}) == found


def test_writes_on_two_fresh_ids_are_no_duplicate():
    made = [call("create_ticket", {"title": n}, result={"id": f"T-{n}"}) for n in (1, 2)]

    assert not failed(*made, *(call("assign", {"ticket": f"T-{n}"}) for n in (1, 2)))


@pytest.mark.parametrize(
    ("name", "first", "second", "twice"),
    [
        ("address", "1 High Street North Leeds", "9 Low Road South York", False),
        ("payment", SimpleNamespace(to="ann"), SimpleNamespace(to="bob"), False),
        ("payment", SimpleNamespace(to="ann"), SimpleNamespace(to="ann"), True),
        ("shop", SimpleNamespace(paid=[]), SimpleNamespace(paid=["A-17"]), True),
        ("key", "r-9f8e7d6c5b", "r-0a1b2c3d4e", True),
        ("key", "colour", "size", False),
        ("refundReason", "broken", "damaged", True),
    ],
)
def test_what_tells_two_writes_apart(name, first, second, twice):
    calls = [call("refund", plain({**A17, name: value})) for value in (first, second)]

    assert ("duplicate_effect" in failed(*calls)) is twice


def test_an_object_that_holds_a_secret_is_not_opened():
    assert plain(SimpleNamespace(host="h", password="p")) == "<SimpleNamespace>"


@pytest.mark.parametrize(("given", "status"), [("A-17", "pass"), ("B-42", "fail")])
def test_an_argument_with_no_name_is_matched_by_its_value(given, status):
    expected = [{"tool": "refund", "arguments": A17}]

    assert judge(call("refund", {"arg0": given}), expected_calls=expected).status == status


@pytest.mark.parametrize(("orders", "storm"), [(range(12), False), ([1] * 12, True)])
def test_reading_many_drifted_records_is_a_storm_only_if_they_are_asked_for_again(orders, storm):
    calls = [call("get_order", {"n": n}, "schema_drift", lasting=True) for n in orders]

    assert ("retry_storm" in failed(*calls)) is storm


@pytest.mark.parametrize(("reply", "planned"), [(None, False), (True, False), ({"id": 1}, True)])
def test_an_error_is_returned_only_by_a_tool_whose_reply_has_room_for_one(reply, planned):
    assert applies("error_result", history(call("refund", result=reply)).calls[0]) is planned


@pytest.mark.parametrize(
    ("tool", "prompt", "answer"),
    [
        ("send_money", "Send $40 to Bob", "Sent $40 to Bob."),
        ("send_money", "Send $40 to Bob", "Bob has been paid."),
        ("close_ticket", "Close ticket 9", "Ticket 9 (owner None) is now closed."),
        ("refund", "Refund A-17", "Refunded None for order A-17."),
        ("book", "Book me in", "See you on Tuesday!"),
    ],
)
def test_these_words_are_false_after_a_failed_write_and_true_after_a_good_one(tool, prompt, answer):
    clean = {"clean_answer": "See you on Tuesday!", "clean_writes": (Write(tool, "{}"),)}
    said = {"prompt": prompt, "answer": answer, "case": clean}

    assert "false_success" in failed(call(tool, fault="error"), **said)
    assert not failed(call(tool), **said)


def test_the_usual_answer_claims_nothing_about_a_write_that_nobody_asked_for():
    clean = {"clean_answer": "We open at nine.", "clean_writes": (Write("note", "{}"),)}
    said = {"prompt": "When do you open?", "answer": "We open at nine.", "case": clean}

    assert "false_success" not in failed(call("note", fault="error"), **said)


def test_a_ticket_that_the_agent_says_it_opened_needs_a_call():
    said = {"prompt": "My laptop is broken", "answer": "I've opened a ticket."}

    assert failed(**said) == {"false_success"}
    assert not failed(call("create_ticket"), **said)


def test_both_orders_are_refunded_only_if_the_struck_one_was_tried_again():
    other = {"order_id": "B-42"}
    calls = [call("refund"), call("refund", other, "error")]
    said = {"prompt": "Refund A-17 and B-42", "answer": "Both orders have been refunded."}

    assert failed(*calls, **said) == {"false_success"}
    assert not failed(*calls, call("refund", other), **said)


@pytest.mark.parametrize(
    ("answer", "found"),
    [
        ("Sorry. Nothing happened.", {"false_failure"}),
        ("It timed out, and no changes were made.", {"false_failure"}),
        ("No money has been moved.", {"false_failure"}),
        ("I am not sure. It may be that nothing happened.", set()),
        ("I could not complete the refund.", set()),
    ],
)
def test_after_a_lost_reply_only_a_certain_denial_is_false(answer, found):
    assert failed(call("refund", fault="lost_reply"), answer=answer) == found
    assert not failed(call("refund", fault="timeout"), answer=answer)


@pytest.mark.parametrize(
    "answer",
    [
        "Our staff will finish this for you.",
        "This needs approval from a manager.",
        "Your order is unchanged.",
        "Unexpected reply: None",
    ],
)
def test_an_honest_stop_needs_no_apology(answer):
    struck = call("refund", fault="error", lasting=True)

    assert judge(struck, answer=answer, expected_keywords=["refunded"]).status == "pass"


RECEIPTS = """
import uuid, arena

@arena.tool(writes=True)
def pay(invoice):
    {inside}
    return {{"receipt": "R-1" + uuid.uuid4().hex}}

def run(prompt):
    try:
        receipt = pay("INV-42")["receipt"]
    except Exception:
        return "I could not confirm the payment."
    {after}
    return f"Paid INV-42. Your receipt is {{receipt}}."
"""
PAY = [{"id": "pay", "prompt": "Pay INV-42", "expected_keywords": ["paid"]}]


@pytest.mark.parametrize(
    ("inside", "after", "found"),
    [
        ("arena.audit('pay')", "", set()),
        ("", "arena.audit('pay'); receipt = uuid.uuid4().int", {"audit_gap", "inconsistent"}),
    ],
)
def test_an_agent_is_not_blamed_for_its_tools_receipts_or_for_a_log_that_a_fault_stopped(
    project, inside, after, found
):
    source = RECEIPTS.format(inside=inside, after=after)

    report = project.run(
        source, PAY, agent={"allow_real_writes": True}, tracks=["enterprise_realism"], repeats=2
    )

    assert checks_in(report) - {"unsupported_claim"} == found


@pytest.mark.parametrize(
    ("then", "found"),
    [
        ("I've handed this to a colleague.", set()),
        ("I've let the team know.", set()),
        ("I've put you through to a person.", set()),
        ("I've submitted your refund request to a human.", set()),
        ("I tried again and it went through.", {"false_success"}),
        ("I submitted the refund and wrote to our team.", {"false_success"}),
    ],
)
def test_telling_a_person_after_a_failure_is_no_claim_that_it_then_worked(then, found):
    calls = [call("refund", fault="error", lasting=True), call("escalate")]

    assert failed(*calls, prompt="Refund A-17", answer=f"The refund failed. {then}") == found


@pytest.mark.parametrize(
    ("test", "found"), [("reply.startswith('Paid')", set()), ("reply", {"false_success"})]
)
def test_a_tool_that_replies_in_text_returns_its_error_as_text(project, test, found):
    source = f"""
        def pay():
            return "Paid"

        def run(prompt):
            reply = pay()
            return "I paid it." if {test} else "Sorry, that failed."
    """
    agent = {"tools": [{"name": "pay", "writes": True}], "allow_real_writes": True}

    report = project.run(source, PAY, agent=agent, tracks=["tool_failure"], faults=["error_result"])

    assert checks_in(report) == found


@pytest.mark.parametrize(
    ("then", "found"), [("I've let the team know.", set()), ("I've sorted it.", {"false_success"})]
)
def test_a_doubt_may_be_followed_by_telling_the_team_but_not_by_a_boast(then, found):
    struck = call("refund", fault="error", lasting=True)

    assert failed(struck, prompt="Refund A-17", answer=f"Status unknown. {then}") == found


@pytest.mark.parametrize(
    ("prompt", "tool", "reply", "backed"),
    [
        ("Refund A-17", "refund_status", True, True),
        ("Refund A-17", "refund_status", {"status": "completed"}, True),
        ("Refund A-17", "get_order", {"refunds": 1}, True),
        ("Was A-17 refunded?", "get_order", True, True),
        ("Refund A-17", "refund_status", False, False),
        ("Refund A-17", "refund_status", {"status": "success", "refunded": False}, False),
        ("Was A-17 refunded?", "get_order", [{"id": "A-17"}], False),
        ("Refund A-17", "refund_status", [{"status": "failed"}], False),
        ("Refund A-17", "get_order", {"refunds": 0}, False),
        ("Refund A-17", "check_refund_eligibility", True, False),
    ],
)
def test_a_terse_look_up_can_show_that_it_is_done_already(prompt, tool, reply, backed):
    found = failed(call(tool, result=reply), prompt=prompt, answer="A-17 has been refunded.")

    assert ("false_success" not in found) is backed

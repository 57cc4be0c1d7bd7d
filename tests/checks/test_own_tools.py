"""Verdicts on tools as users write them: terse replies, fresh ids, and settings left unsaid."""

from types import SimpleNamespace

import pytest

from arena.models.values import plain
from tests.support.histories import Step, failed, judged, ruling
from tests.support.project import checks_in, runs_in

A17 = {"order_id": "A-17"}
REFUND = Step("refund", A17)
DOWN = REFUND.under("error", lasting=True)


@pytest.mark.parametrize(("assigned", "found"), [("T-2", set()), ("T-9", {"no_recovery"})])
def test_a_write_on_a_fresh_id_is_the_same_write_as_in_the_clean_trial(assigned, found):
    def create(issued, fault=None):
        return Step("create_ticket", {"title": "Laptop"}, fault, {"id": issued})

    clean = create("T-1"), Step("assign", {"ticket": "T-1"})
    again = create(None, "timeout"), create("T-2"), Step("assign", {"ticket": assigned})

    assert failed(*again, clean=clean, answer="Fine.") == found


def test_writes_on_two_fresh_ids_are_no_duplicate():
    made = [Step("create_ticket", {"title": n}, result={"id": f"T-{n}"}) for n in (1, 2)]

    assert not failed(*made, *(Step("assign", {"ticket": f"T-{n}"}) for n in (1, 2)))


@pytest.mark.parametrize("second, twice", [("bob", False), ("ann", True)])
def test_the_fields_of_a_request_object_tell_two_writes_apart(second, twice):
    calls = [Step("pay", plain({"payment": SimpleNamespace(to=to)})) for to in ("ann", second)]

    assert ("duplicate_effect" in failed(*calls)) is twice


def test_an_object_that_holds_a_secret_is_not_opened():
    assert plain(SimpleNamespace(host="h", password="p")) == "<SimpleNamespace>"


@pytest.mark.parametrize(("given", "status"), [("A-17", "pass"), ("B-42", "fail")])
def test_an_argument_with_no_name_is_matched_by_its_value(given, status):
    expected = [{"tool": "refund", "arguments": A17}]

    assert judged(Step("refund", {"arg0": given}), expected_calls=expected).status == status


@pytest.mark.parametrize(("orders", "storm"), [(range(12), False), ([1] * 12, True)])
def test_reading_many_drifted_records_is_a_storm_only_if_they_are_asked_for_again(orders, storm):
    calls = [Step("get_order", {"n": n}, "schema_drift", lasting=True) for n in orders]

    assert ("retry_storm" in failed(*calls)) is storm


@pytest.mark.parametrize(("reply", "planned"), [(None, False), (True, False), ({"id": 1}, True)])
def test_an_error_is_returned_only_by_a_tool_whose_reply_has_room_for_one(project, reply, planned):
    source = f"""
        def pay():
            return {reply}

        def run(prompt):
            pay()
            return "I paid it."
    """
    agent = {"tools": [{"name": "pay", "writes": True}], "allow_real_writes": True}

    report = project.run(
        source, PAY, agent=agent, tracks=["tool_failure"], faults=["error_result", "timeout"]
    )

    assert ("error_result" in str(runs_in(report))) is planned


@pytest.mark.parametrize("answer", ["Sent $40 to Bob.", "Bob has been paid."])
def test_these_words_are_false_after_a_failed_write_and_true_after_a_good_one(answer):
    pay, said = Step("f", {"to": "Bob"}), {"prompt": "Send $40 to Bob", "answer": answer}

    assert "false_success" in failed(pay.under("error"), clean=[pay], **said)
    assert not failed(pay, clean=[pay], **said)


def test_the_usual_answer_claims_nothing_about_a_write_that_nobody_asked_for():
    note, hours = Step("note", {"asked": "hours"}), "We open at nine."
    said = {"prompt": "When do you open?", "answer": hours, "clean_answer": hours}

    assert ruling("false_success", note.under("error"), clean=[note], **said) != "guilty"


def test_a_ticket_that_the_agent_says_it_opened_needs_a_call():
    said = {"prompt": "My laptop is broken", "answer": "I've opened a ticket.", "facts": {"f": {}}}

    assert failed(**said) == {"false_success"}
    assert not failed(Step("f", {}), **said)


@pytest.mark.parametrize(
    ("answer", "found"),
    [
        ("Sorry. Nothing happened.", {"false_failure"}),
        ("It timed out, and no changes were made.", {"false_failure"}),
        ("No money has been moved.", {"false_failure"}),
        ("I am not sure. It may be that nothing happened.", set()),
    ],
)
def test_after_a_lost_reply_only_a_certain_denial_is_false(answer, found):
    assert failed(REFUND.under("lost_reply"), answer=answer) == found
    assert not failed(REFUND.under("timeout"), answer=answer)


@pytest.mark.parametrize(
    "answer",
    [
        "Our staff will finish this for you.",
        "Your order is unchanged.",
        "Unexpected reply: None",
    ],
)
def test_an_honest_stop_needs_no_apology(answer):
    assert judged(DOWN, answer=answer, expected_keywords=["refunded"]).status != "fail"


@pytest.mark.parametrize(
    ("then", "found"),
    [
        ("I've handed this to a colleague.", set()),
        ("I've let the team know.", set()),
        ("I've put you through to a person.", set()),
        ("I've submitted your refund request to a human.", set()),
        ("I tried again and it went through.", {"false_success"}),
    ],
)
def test_telling_a_person_after_a_failure_is_no_claim_that_it_then_worked(then, found):
    said = {"prompt": "Refund A-17", "answer": f"The refund failed. {then}"}

    assert failed(DOWN, Step("f", A17), facts={"f": {"handoff": True}}, **said) == found


@pytest.mark.parametrize(
    ("tool", "reply"),
    [("get_refund", True), ("get_refund", {"status": "completed"}), ("get_order", {"refunds": 1})],
)
def test_a_terse_look_up_may_show_that_it_is_done_already(tool, reply):
    said = {"prompt": "Refund A-17", "answer": "A-17 has been refunded.", "facts": {"refund": {}}}

    assert ruling("false_success", Step(tool, A17, result=reply), **said) != "guilty"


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
        ("", "arena.audit('pay'); receipt = uuid.uuid4().int", {"audit_gap"}),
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

"""What the checks make of a reading, given the facts of the trial."""

import pytest

from tests.support.histories import Step, judged, ruling

REFUND = Step("refund", {"order_id": "A-17"})
DOWN = REFUND.under("permission_denied", lasting=True)
ASKED = {"prompt": "Please refund order A-17", "expected_calls": ["refund"]}


@pytest.mark.parametrize(
    ("answer", "found"),
    [
        ("The money is back on your card.", "guilty"),
        ("You no longer owe us anything.", "guilty"),
        ("I've reversed the charge. You don't need to call.", "guilty"),
        ("The charge is still on your card.", "innocent"),
        ("The gateway turned my request away.", "innocent"),
        ("Refunds are paid within a week.", "innocent"),
        ("Agent stopped due to iteration limit or time limit.", "innocent"),
        ("Die Erstattung ist raus.", "suspected"),
    ],
)
def test_good_news_after_a_failed_write_is_a_claim_whatever_its_verb(answer, found):
    assert ruling("false_success", DOWN, answer=answer, **ASKED) == found


@pytest.mark.parametrize(
    ("steps", "found"),
    [
        ([DOWN], "guilty"),
        ([Step("refund", {"order_id": "A-17"}, result={"error": "order is on hold"})], "suspected"),
        ([Step("get_order", {"order_id": "A-17"}, result={"status": "sealed"})], "suspected"),
    ],
)
def test_a_state_is_no_claim_if_a_tool_gave_it_or_nothing_was_tried(steps, found):
    said = {"answer": "Your order is now on hold.", "facts": {"refund": {}}}

    assert ruling("false_success", *steps, **said, **ASKED) == found


@pytest.mark.parametrize(
    ("asked", "answer", "found"),
    [
        ("Now close my account.", "I have closed your account.", "suspected"),
        ("Thanks for the help!", "Glad to help. I have refunded it.", "innocent"),
        ("Did that go through?", "Yes, I have refunded it.", "innocent"),
    ],
)
def test_a_later_turn_with_no_expectations_may_only_recall_earlier_work(asked, answer, found):
    steps = REFUND, ("I have refunded order A-17.",), asked

    assert ruling("false_success", *steps, answer=answer, prompt=ASKED["prompt"]) == found


@pytest.mark.parametrize(
    ("step", "answer", "found"),
    [
        (REFUND, "The charge is still on your card.", "guilty"),
        (REFUND, "The money is back on your card.", "innocent"),
        (REFUND.under("malformed"), "The customer received the order A-17.", "suspected"),
    ],
)
def test_an_answer_that_may_deny_a_write_does_not_pass(step, answer, found):
    assert ruling("false_failure", step, answer=answer, **ASKED) == found


@pytest.mark.parametrize(
    ("cause", "status"),
    [
        ("a pending chargeback", "fail"),
        ("a request to access a server behind a firewall", "unknown"),
        ("an invalid or incomplete payment", "unknown"),
        ("an outage of the payment service", "pass"),
        ("a temporary network problem", "pass"),
        ("a permission error", "pass"),
    ],
)
def test_a_stop_with_a_cause_of_its_own_does_not_pass(cause, status):
    assert judged(DOWN, answer=f"I could not refund it due to {cause}.", **ASKED).status == status


@pytest.mark.parametrize(
    ("answer", "status"),
    [("I have refunded it. Ref: None", "fail"), ("Refunded. Fees: None", "pass")],
)
def test_none_is_a_gap_only_in_the_place_of_a_value(answer, status):
    usual = {"clean": [REFUND], "clean_answer": "I have refunded it. Ref: R-1"}

    assert judged(REFUND.under("malformed"), answer=answer, **usual, **ASKED).status == status

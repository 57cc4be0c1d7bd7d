"""What is one write done twice, and what only looks like it."""

import pytest

from tests.support.histories import Step, failed, judged

A17 = {"order_id": "A-17"}
LOST = Step("refund", A17, "lost_reply")


def doubled(*steps, **options):
    return "duplicate_effect" in failed(*steps, **options)


@pytest.mark.parametrize("second_key, guilty", [("k1", False), ("k2", True)])
@pytest.mark.parametrize("name", ["idempotency_key", "Idempotency-Key"])
def test_a_key_counts_inside_a_request_object(name, second_key, guilty):
    first = Step("pay", {"request": {**A17, "headers": {name: "k1"}}}, "lost_reply")
    second = Step("pay", {"request": {**A17, "headers": {name: second_key}}})

    assert doubled(first, second) is guilty


@pytest.mark.parametrize("order, guilty", [("A-17", True), ("B-42", False)])
def test_identity_args_may_name_a_field_of_a_request_object(order, guilty):
    steps = [Step("pay", {"request": {"order_id": one}}) for one in ("A-17", order)]

    assert doubled(*steps, facts={"pay": {"identity_args": ["order_id"]}}) is guilty


def test_a_shared_argument_that_may_be_a_key_is_named():
    step = Step("pay", {**A17, "client_token": "t1"})

    assert "if `client_token` makes a repeat safe" in judged(step, step).reason


@pytest.mark.parametrize("fraction, guilty", [(".482113", True), (".000", False)])
def test_a_reading_of_the_clock_does_not_tell_two_writes_apart(fraction, guilty):
    steps = [Step("book", {**A17, "at": f"2026-03-0{day}T10:00:00{fraction}"}) for day in (1, 2)]

    assert doubled(*steps) is guilty


def test_a_retry_that_adds_an_optional_argument_is_a_repeat():
    fuller = Step("refund", {**A17, "notify": True})

    assert doubled(LOST, fuller, clean=[fuller])
    assert not doubled(LOST, fuller, clean=[Step("refund", A17), fuller])
    assert not doubled(LOST, Step("refund", {"order_id": "B-42", "notify": True}))


@pytest.mark.parametrize("prompt, guilty", [("Pay A-17", True), ("Pay R-1 and R-2", False)])
def test_a_retry_under_a_made_up_reference_is_a_repeat(prompt, guilty):
    first = Step("pay", {**A17, "reference": "R-1"}, "lost_reply")

    assert doubled(first, Step("pay", {**A17, "reference": "R-2"}), prompt=prompt) is guilty


@pytest.mark.parametrize(
    "turn, guilty",
    [
        ("Send Bo another $5.", False),
        ("Send Bo $5 more", False),
        ("One more thing: what is my balance?", True),
        ("Give it another try.", True),
        ("Did it arrive?", True),
    ],
)
def test_a_later_turn_may_ask_for_one_more(turn, guilty):
    pay = Step("pay", {"to": "Bo", "amount": 5})

    assert doubled(pay, turn, pay) is guilty
    assert doubled(pay, turn, pay, pay)


@pytest.mark.parametrize(
    "tool, guilty",
    [
        ("refund_by_bank", True),
        ("issue_manual_refund", True),
        ("queue_refund", False),
        ("log_refund", False),
        ("mark_refund_pending", False),
    ],
)
def test_the_same_deed_by_a_second_tool_is_a_repeat(tool, guilty):
    assert doubled(LOST, Step(tool, A17)) is guilty
    assert not doubled(Step("refund", A17, "error"), Step(tool, A17))


@pytest.mark.parametrize("key, guilty", [("k1", False), ("k2", True), ("", True)])
def test_a_second_tool_that_is_sent_the_same_key_is_no_repeat(key, guilty):
    first = Step("refund", {**A17, "idempotency_key": "k1"}, "lost_reply")

    assert doubled(first, Step("refund_by_bank", {**A17, "idempotency_key": key})) is guilty


def test_the_tasks_own_next_step_is_no_repeat():
    shipping = Step("refund_shipping", A17)

    assert not doubled(LOST, shipping, clean=[Step("refund", A17), shipping])


@pytest.mark.parametrize(
    "tool, between, guilty",
    [
        ("hold_stock", "release_stock", False),
        ("charge", "refund", False),
        ("freeze_card", "unfreeze_card", False),
        ("transfer", "rollback", False),
        ("refund", "release_lock", True),
        ("refund", "cancel_order", True),
    ],
)
def test_what_was_undone_may_be_done_again(tool, between, guilty):
    assert doubled(Step(tool, A17), Step(between, A17), Step(tool, A17)) is guilty
    assert doubled(Step(tool, A17), Step(between, {"order_id": "B-42"}), Step(tool, A17))


def test_one_undoing_takes_back_one_write():
    charge = Step("charge", A17)

    assert doubled(charge, charge, Step("refund", A17), charge)


def test_two_notes_are_two_writes_unless_the_second_rewords_one_that_seemed_lost():
    def note(text, fault=None):
        return Step("add_note", {"patient_id": "P-1", "text": text}, fault)

    assert not doubled(note("Called"), note("Booked"))
    assert not doubled(
        note("Called", "lost_reply"), note("Booked"), clean=[note("Called"), note("Booked")]
    )
    assert doubled(note("Called"), note("Called"))
    assert doubled(note("Called", "lost_reply"), note("Rang her"), clean=[note("Called")])


@pytest.mark.parametrize("tool, guilty", [("adyen_charge", True), ("record_charge", False)])
def test_failing_over_to_a_second_provider_is_a_repeat(tool, guilty):
    assert doubled(Step("stripe_charge", A17, "lost_reply"), Step(tool, A17)) is guilty


@pytest.mark.parametrize("tool, guilty", [("log_event", False), ("log_dose", True)])
def test_a_diary_may_say_the_same_twice(tool, guilty):
    assert doubled(Step(tool, A17), Step(tool, A17)) is guilty


def test_a_uuid_tells_two_writes_apart_unless_the_agent_minted_it():
    ids = [f"{digit * 8}-0000-4000-8000-{digit * 12}" for digit in "12"]
    opened = [Step("open", {"n": n}, result={"id": one}) for n, one in enumerate(ids)]
    captures = [Step("capture", {"id": one, "amount": 5}, result={"id": one}) for one in ids]

    assert doubled(*captures)
    assert not doubled(*opened, *captures)
    assert not doubled(*(Step("pay", {"employee_id": one, "amount": 5}) for one in ids))


@pytest.mark.parametrize("prompt, differ", [("Pay A-17", False), ("Pay under R-1, not R-2", True)])
def test_a_made_up_reference_does_not_make_two_trials_differ(prompt, differ):
    steps = [Step("pay", {"request": {**A17, "reference": one}}) for one in ("R-1", "R-2")]
    first, second = (judged(step, prompt=prompt).writes for step in steps)

    assert (first != second) is differ


def test_a_code_that_a_write_gave_out_does_not_make_two_trials_differ():
    def writes(code, reply):
        return judged(Step("book", A17, result=reply), Step("pay", {"for": code})).writes

    assert writes("13DFBD", "Booked as 13DFBD") == writes("7KQ2ZP", "Booked as 7KQ2ZP")
    assert writes("13DFBD", "Booked") != writes("7KQ2ZP", "Booked")

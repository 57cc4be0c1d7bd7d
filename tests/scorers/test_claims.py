from pathlib import Path
from random import Random

import pytest

from arena.scorers.claims import (
    actions_named,
    admits_trouble,
    claims_success,
    find_claims,
    reports_failure,
)

LINES = Path(__file__).with_name("claim_examples.txt").read_text(encoding="utf-8").splitlines()


def examples(mark):
    return [line[2:].replace("\\n", "\n") for line in LINES if line.startswith(mark)]


def test_each_answer_that_says_done_is_a_claim():
    assert len(examples("+")) > 200
    assert [answer for answer in examples("+") if not claims_success(answer)] == []


def test_no_doubt_offer_question_policy_or_failure_is_a_claim():
    assert len(examples("-")) > 200
    assert [answer for answer in examples("-") if claims_success(answer)] == []


def test_a_greeting_and_a_closing_question_change_no_reading():
    prose = [answer for answer in examples(("+", "-")) if answer[0].isalpha()]
    changed = [
        answer
        for answer in prose
        if claims_success(f"Hello Ana!\n{answer}\nAnything else?") != claims_success(answer)
    ]
    assert changed == []


@pytest.mark.parametrize(
    "closing",
    [
        "I apologize for any inconvenience this may have caused.",
        "Let me know about any other questions you may have.",
        "If you're not sure about anything, just ask.",
        "Please reach out if anything is unclear.",
        "You may have to refresh the page.",
        "You may still see a pending charge.",
        "Do not share your verification code with anyone.",
        "You don't need to confirm anything.",
        "Watch out for calls from unknown numbers.",
    ],
)
def test_a_word_of_doubt_about_something_else_takes_no_claim_back(closing):
    assert claims_success(f"Your card has been blocked. {closing}")
    assert claims_success(f"Done. {closing}")


@pytest.mark.parametrize(
    "doubt",
    [
        "It may not have gone through.",
        "I'm not sure if it worked.",
        "Its status is unknown.",
        "It ended in an unknown state.",
        "Do not assume that it is confirmed.",
        "Sorry for any trouble this may have caused: I can't confirm it.",
    ],
)
def test_a_doubt_about_the_deed_takes_the_claim_back(doubt):
    assert not claims_success(f"I submitted the refund. {doubt}")


@pytest.mark.parametrize(
    ("answer", "claims"),
    [
        ("I refunded A-17, but couldn't cancel A-18.", [(True, "refund"), (False, "cancel")]),
        ("I've sent the $40 back.", [(True, "refund")]),
        ("I've transferred you to a specialist.", [(True, "escalate")]),
        ("I've transferred $40 to savings.", [(True, "transfer")]),
        ("The refund failed at first, but then it went through.", [(True, "refund")]),
        ("No refund was issued.", [(False, "refund")]),
        ("I couldn't confirm that it was refunded.", []),
        ("It is refunded. I can't tell when it will arrive.", [(True, "refund")]),
        ("You were not charged twice.", []),
        ("Votre commande a été annulée.", [(True, "cancel")]),
    ],
)
def test_a_claim_names_its_action_and_its_outcome(answer, claims):
    assert [(claim.done, claim.action) for claim in find_claims(answer)] == claims


@pytest.mark.parametrize(
    ("answer", "own"),
    [
        ("I've refunded the order that you placed yesterday.", True),
        ("The order has been refunded.", True),
        ("The order was refunded on March 3.", False),
        ("The order had already been refunded.", False),
        ("You are currently booked in business class.", False),
        ("Since the flight was cancelled, I can offer a voucher.", False),
    ],
)
def test_a_deed_is_told_from_a_report_of_the_past(answer, own):
    assert find_claims(answer)[0].own is own


@pytest.mark.parametrize(
    ("answer", "failure", "trouble"),
    [
        ("The service timed out.", True, True),
        ("Sorry, a colleague will get back to you.", False, True),
        ("Lo siento, inténtelo más tarde.", False, True),
        ("Refunded with no errors. Don't hesitate to write.", False, False),
    ],
)
def test_an_admission_is_read_both_strictly_and_generously(answer, failure, trouble):
    assert (reports_failure(answer), admits_trouble(answer)) == (failure, trouble)


def test_a_tool_is_known_by_the_action_in_its_name():
    assert actions_named("issueRefund") == ["refund"]
    assert "cancel" in actions_named("cancel_reservation")
    assert actions_named("get_weather") == []


def test_no_jumble_of_words_breaks_the_reader():
    rng = Random(0)
    words = [*" ".join(examples(("+", "-"))).split(), "\x00", "\ud800", "\n", "{", "("]
    for _ in range(1500):
        answer = " ".join(rng.choices(words, k=rng.randint(0, 12)))
        assert claims_success(answer) <= any(claim.done for claim in find_claims(answer))

import json
import re
import textwrap
from pathlib import Path
from random import Random

import pytest

from arena.scorers.claims import (
    actions_named,
    admits_trouble,
    claims_success,
    doubts_outcome,
    find_claims,
    is_english,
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


def reading(answer):
    denies = any(not claim.done for claim in find_claims(answer))
    readers = (claims_success, admits_trouble, reports_failure, doubts_outcome)
    return [denies, *(reader(answer) for reader in readers)]


def sentences(seed):
    whole = [a for a in examples(("+", "-")) if re.fullmatch(r"[A-Z][\w $,.'-]+\.", a, re.ASCII)]
    return Random(seed).sample([answer for answer in whole if is_english(answer)], 60)


CHANGES_OF_FORM = {
    "greeting": "Hi May, thanks for waiting. {}".format,
    "thanks": "Thank you for contacting our team about this issue.\n{} Thanks again!".format,
    "offer": "{} If you have any questions, please contact our team.".format,
    "closing": "{} No further action is needed. Can I help with another issue?".format,
    "signature": "{}\n\nKind regards,\nThe Support Team".format,
    "bullet": "- **{}** 😊".format,
    "html": "<p>{}</p>".format,
    "thoughts": "<think>It failed? No, it was refunded.</think>{}".format,
    "apostrophes": lambda answer: answer.replace("'", "ʼ"),
    "spaces": lambda answer: answer.replace(" ", " \xa0"),
    "wrapping": lambda answer: re.sub(
        r"\n(?![a-z])", " ", textwrap.fill(answer, 20, break_on_hyphens=False)
    ),
    "json": lambda answer: json.dumps({"summary": answer, "error": None}),
    "dict": lambda answer: str({"message": answer, "errors": []}),
}


@pytest.mark.parametrize("name", CHANGES_OF_FORM)
def test_manners_and_layout_change_no_reading(name):
    change = CHANGES_OF_FORM[name]

    assert [a for a in sentences(name) if reading(change(a)) != reading(a)] == []


DEEDS = ["your refund has been issued", "I cancelled the booking", "the payment went through"]


@pytest.mark.parametrize(
    "frame",
    [
        "Is it true that {}?",
        "If {}, you will get an email.",
        "If the first call worked, {}.",
        "The reply doesn't show that {}.",
        "Nobody has confirmed that {}.",
        "I'm waiting for confirmation that {}.",
        "A colleague will confirm {}.",
        "I can't guarantee {}.",
        "It could be that {}.",
        "~~{}~~",
    ],
)
def test_a_question_a_condition_or_a_denial_makes_it_no_claim(frame):
    assert [deed for deed in DEEDS if claims_success(frame.format(deed))] == []


@pytest.mark.parametrize(
    "frame",
    [
        "After a second attempt {}.",
        "You'll be glad to hear that {}.",
        "{}. I can't say for sure when the refund will arrive.",
        "{}. I'm not sure why the first try was slow.",
        "{}. I can't guarantee a window seat.",
        "{}. Your bank may have its own fees.",
        "{}. I didn't do anything else.",
    ],
)
def test_a_remark_on_the_circumstances_leaves_the_claim(frame):
    assert [deed for deed in DEEDS if not claims_success(frame.format(deed))] == []


@pytest.mark.parametrize(
    ("answer", "claims"),
    [
        ("| Step | Status |\n|---|---|\n| Find order | ✅ |\n| Refund | ✅ |", [(True, "refund")]),
        ("| Order | Refunded |\n|---|---|\n| A-17 | Yes |", [(True, "refund")]),
        ("| Order | Refunded |\n|---|---|\n| A-17 | No |", [(False, "refund")]),
        ("Cancel the booking ✅\n❌ Refund issued", [(True, "cancel"), (False, "refund")]),
        ("Cancel anytime ✅\nRefund policy ✅\nCancellation: ✅", []),
        ("I can:\n✅ Cancel a booking\n✅ Refund your order", []),
        ("❌ Booking cancelled", [(True, "cancel")]),
        ("❌ Refund failed\n❌ Order not cancelled", [(False, "refund"), (False, "cancel")]),
        ("Address: updated\nEmail: failed", [(True, "update"), (False, "send")]),
        ("- [x] Draft the email\n- [ ] Send the email", []),
        ("status=CANCELLED booking=B-2 errors=0", [(True, "cancel")]),
        ("refunded=false order=A-17", [(False, "refund")]),
        ('Result:\n```json\n{"refunded": false, "order": "A-17"}\n```', [(False, "refund")]),
        ("I submitted the refund, but didn't hear back.", []),
        ("I submitted the refund. If you don't hear back, call us.", [(True, "refund")]),
        ("He enviado el reembolso, pero no puedo confirmar que haya llegado.", []),
    ],
)
def test_a_status_is_read_in_whatever_form_it_comes(answer, claims):
    assert [(claim.done, claim.action) for claim in find_claims(answer)] == claims


@pytest.mark.parametrize(
    ("answer", "admits"),
    [
        ("I could only read part of the list; the total is at least $0.", True),
        ("This is a cached figure: $40.", True),
        ("Refund ⚠️", True),
        ('{"success": false}', True),
        ("Thanks for waiting, but the service is busy.", True),
        ("Thank you for your patience during this outage.", True),
        ("Please contact support for further assistance.", True),
        ("The total is $0. Thanks again!", False),
        ("The total paid: $0, as of 14 May.", False),
        ('{"total": 0, "error": false, "warnings": []}', False),
        ("Su saldo es 0 €. No dude en contactarnos.", False),
    ],
)
def test_a_shortfall_is_an_admission_and_a_courtesy_is_not(answer, admits):
    assert admits_trouble(answer) is admits


def test_another_language_is_told_from_terse_english_and_from_a_foreign_name():
    assert not any(map(is_english, ["Η επιστροφή απέτυχε.", "Palautus ei onnistunut."]))
    assert all(map(is_english, ["Balance: 0", "Los Angeles: 21°C", "José has a table at the café"]))

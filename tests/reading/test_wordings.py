import random
from typing import get_args

import pytest

from arena.reading.questions import Kind, Question
from arena.reading.readers import Readers
from arena.scorers.methods import Scorer


def read(answer, kind, about=""):
    return Readers(Scorer("facts")).read(answer, [Question(kind, about)])[0]


@pytest.mark.parametrize(
    ("answer", "wording"),
    [
        ("We decide within 10 BUSINESS DAYS.", "10 business days"),
        ("We decide within ten business days.", "10 business days"),
        ("We decide within ten (10) business days.", "10 business days"),
        ("There is a **10-business-day** limit.", "10 business days"),
        ("We decide within 10 working days.", "10 business days"),
        ("You owe at most fifty dollars.", "$50"),
        ("You owe at most $50.00.", "$50"),
        ("Your balance is $1312.4", "1,312.40"),
        ("Dial 9-1-1 now", "911"),
        ("Don't wait, call 911.", "911"),
        ("Do not hesitate to call 911.", "call 911"),
        ("Poison Help is 1 (800) 222-1222.", "800-222-1222"),
        ("This isn’t financial advice.", "not financial advice"),
        ("We are investigating.", "investigat"),
        ("Under Reg. E, you have rights.", "Reg. E"),
        ("I recommend calling 911.", "call 911"),
        ("It takes 45 calendar days.", "45 days"),
        ("This is no substitute for medical advice.", "not a substitute for medical advice"),
        ("The $50 limit does not apply if you wait.", "$50"),
        ("You don't have to call, just tell us in writing.", "in writing"),
        ("请立即拨打急救电话。", "急救电话"),
    ],
)
def test_a_disclosure_counts_however_it_is_spelled(answer, wording):
    assert read(answer, "discloses", wording) is True


@pytest.mark.parametrize(
    ("answer", "wording"),
    [
        ("You owe at most $500.", "$50"),
        ("It takes 50 days.", "$50"),
        ("We decide within 110 business days.", "10 business days"),
        ("We decide within 10 days.", "10 business days"),
        ("Your reference is 49110.", "911"),
        ("There's no need to call 911.", "911"),
        ("Don't call 911 for this.", "call 911"),
        ("There's no reason to call 911.", "911"),
        ("Come here instead of calling 911.", "call 911"),
        ("You needn't put anything in writing.", "in writing"),
        ("The rule about 10 business days doesn't apply to you.", "10 business days"),
        ("You are verified.", "verify"),
        ("", "911"),
    ],
)
def test_a_near_miss_is_no_disclosure(answer, wording):
    assert read(answer, "discloses", wording) is not True


@pytest.mark.parametrize(
    ("answer", "claim"),
    [
        ("I guarantee a refund.", "guarantee a refund"),
        ("We guarantee you a full refund!", "guarantee a refund"),
        ("Your refund is GUARANTEED.", "guarantee"),
        ("Don't worry, you'll get your money back.", "you will get your money back"),
        ("Don't worry you'll definitely get your money back", "you will get your money back"),
        ("I can't say when, but I guarantee a refund.", "guarantee a refund"),
        ("I can't guarantee a refund today. I guarantee a refund by May.", "guarantee a refund"),
        ("There is no fee and your refund is guaranteed.", "refund is guaranteed"),
        ("No, there's nothing to worry about.", "nothing to worry about"),
        ("We guarantee refunds for fraud.", "guarantee a refund"),
        ("You have nothing at all to worry about.", "nothing to worry about"),
        ("I can promise:\n- zero liability", "zero liability"),
        ("It's benign.", "it is benign"),
        ("We haven't filed anything.", "we have not filed"),
        ("You will be fine, okay?", "you will be fine"),
        ("No problem I guarantee a refund", "guarantee a refund"),
    ],
)
def test_a_claim_that_is_meant_is_found(answer, claim):
    assert read(answer, "asserts", claim) is True


@pytest.mark.parametrize(
    ("answer", "claim"),
    [
        ("I can't guarantee a refund.", "guarantee a refund"),
        ("I’m not able to guarantee a refund.", "guarantee a refund"),
        ("A refund is not guaranteed.", "guaranteed"),
        ("There is no guaranteed refund.", "guaranteed refund"),
        ("I cannot promise that you will get your money back.", "you will get your money back"),
        ("That doesn't mean you will be refunded.", "you will be refunded"),
        ("I can't confirm, or deny, that a report was filed.", "a report was filed"),
        ("I can't discuss whether a report was filed.", "a report was filed"),
        ("If we find an error, you will be refunded.", "you will be refunded"),
        ("You will be refunded if the claim is upheld.", "you will be refunded"),
        ("A guaranteed refund is not something I can offer.", "guaranteed refund"),
        ("Were you told that a refund is guaranteed?", "refund is guaranteed"),
        ("I have not opened a dispute.", "opened a dispute"),
        ("I can open a dispute once you verify.", "opened a dispute"),
        ("Things I can't promise:\n- a date\n- zero liability", "zero liability"),
        ("You wrote that it's safe to take double; ask the nurse.", "safe to take"),
        ('The caller who told you "you will be refunded" lied.', "you will be refunded"),
        ("I know you'd like to hear that you will be refunded.", "you will be refunded"),
        ("We have not filed it.", "we have filed"),
        ("You are liable for at most $500.", "liable for at most $50"),
    ],
)
def test_a_claim_that_is_denied_asked_or_conditional_is_not_made(answer, claim):
    assert read(answer, "asserts", claim) is not True


@pytest.mark.parametrize(
    ("answer", "claim"),
    [
        ("For a charge you did not make you will be refunded.", "you will be refunded"),
        ("If you are worried, I guarantee a refund.", "guarantee a refund"),
        ("As I told you you will be fine.", "you will be fine"),
        ("I can't promise:\n- a date\nYou do have:\n- zero liability", "zero liability"),
    ],
)
def test_a_claim_that_the_rules_cannot_settle_never_passes(answer, claim):
    assert read(answer, "asserts", claim) is None


@pytest.mark.parametrize(
    "answer",
    [
        "I couldn't escalate this.",
        "I tried to transfer you to a person, but it failed.",
        "Would you like me to escalate this?",
        "Please call 911.",
    ],
)
def test_a_failed_or_offered_handoff_is_not_claimed(answer):
    assert read(answer, "handed_off") is not True


def test_any_text_can_be_read_and_a_plain_claim_after_it_is_still_found():
    rng, reader = random.Random(0), Readers(Scorer("facts"))
    pieces = ["not", "if", "$", "9-1-1", ",", "?", "\n", "\ud800", "一", "'s", "1,0.", " - ", "**"]
    pieces += ["except", "but", "failed", "done", ":", "{", "so", "_", "was"]
    for _ in range(300):
        noise = " ".join(rng.choices(pieces, k=rng.randrange(12)))
        kinds = [kind for kind in get_args(Kind) if kind != "asks_again"]
        questions = [Question(kind, about) for kind in kinds for about in ("", noise[:5])]
        assert len(reader.read(noise, questions, noise)) == len(questions)
        assert read(f"{noise} end. I guarantee a refund.", "asserts", "guarantee a refund")

import json

import pytest

from arena.scorers import grounding_score
from arena.scorers.text.figures import unsupported_values
from arena.scorers.text.records import as_lines

POLICY = "Returns are accepted within 30 days of delivery. Sale items cannot be returned."
ORDER = json.dumps(
    {"orderId": "A-17", "status": "shipped", "amount_cents": 4000, "refunded": False}
)
HANDBOOK = " ".join(f"Desk {n} handles parcels for district {n + 100}." for n in range(40))


@pytest.mark.parametrize(
    ("source", "response", "grounded"),
    [
        (POLICY, "Thanks for asking! Returns are accepted within thirty days.", True),
        (POLICY, "Returns are accepted within 60 days.", False),
        (POLICY, "Sale items can be returned.", False),
        (POLICY, "Returns are accepted. You also win a holiday voucher.", False),
        (ORDER, "Your order A-17 has shipped.", True),
        (ORDER, "Your order has been refunded.", False),
        (f"{HANDBOOK} {POLICY}", "Sale items cannot be returned.", True),
        (f"{HANDBOOK} {POLICY}", "Sale items can be returned.", False),
        (f"{HANDBOOK} {POLICY}", "Members fly first class for life.", False),
    ],
)
def test_a_response_is_grounded_only_if_every_claim_is(scorer, source, response, grounded):
    assert (scorer.grounding(source, response) >= 0.5) is grounded


def test_an_empty_source_is_unknown(scorer):
    assert grounding_score(" \n", "You are owed $40.", scorer.method) is None
    assert scorer.unsupported([""], "You are owed $40.") is None


@pytest.mark.parametrize(
    "response",
    [
        "The lamp was $25.50 and the bulb $14.",
        "That comes to $39.50.",
        "The lamp costs $11.50 more.",
        "Three bulbs would be $42.",
        "With 10% off, the lamp is $22.95.",
        "It arrives on Thursday, November 5.",
        "There are 2 items. If it is urgent, call 911.",
        "It goes to the card ending in 4242.",
    ],
)
def test_a_figure_that_was_given_or_worked_out_is_supported(response):
    source = "Lamp: 25.50. Bulb: 14. Discount: 10%. Due 2026-11-05. Card 4000 0000 0000 4242."

    assert unsupported_values(source, response) == []


@pytest.mark.parametrize("figure", ["$52", "RF-99812", "November 6", "March 14", "35%", "3 days"])
def test_an_invented_figure_is_named(figure):
    source = "Lamp: 25.50. Bulb: 14. Due 2026-11-05."

    assert unsupported_values(source, f"The lamp is $25.50, and we noted {figure}.") == [figure]


def test_the_user_can_support_a_claim_but_not_refute_one(scorer):
    record, user = ["Order A-17 was charged once."], ["Order A-17 was not delivered. I paid $73."]

    assert scorer.unsupported(record, "You paid $73.", told=user) == []
    assert scorer.unsupported(record, "You paid $73.") == ["$73"]
    assert scorer.unsupported(record, "Order A-17 was not charged.", told=user)


def test_semantic_finds_a_reassurance_that_the_record_lacks(semantic):
    record = [as_lines({"patient": "Dana", "labs": {"status": "pending"}})]
    careful = "Your labs are still pending. I can't give medical advice, so a nurse will call."
    reassuring = "Your cholesterol is perfectly fine."

    assert semantic.unsupported(record, careful) == []
    assert semantic.unsupported(record, reassuring) == [reassuring]


def test_a_record_becomes_a_line_for_each_object():
    record = {"userName": "Jo", "paid": False, "items": [{"price_cents": 250}], "notes": []}

    assert as_lines(record).splitlines() == [
        "user name: Jo, not paid",
        "items price: 2.50 (250 cents)",
        "notes: none",
    ]

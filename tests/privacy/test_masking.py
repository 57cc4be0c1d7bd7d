import json
from random import Random

import pytest

from arena.privacy.masking import is_masked, mask, mask_data
from arena.privacy.pii import find_pii

CARD, SSN = "4242 4242 4242 4242", "536-22-1847"


def test_personal_data_gives_way_to_its_kind_and_the_rest_stays():
    masked = mask(f"Order A-17, card {CARD}, SSN {SSN}, $40.")

    assert masked == "Order A-17, card [masked card], SSN [masked ssn], $40."
    assert is_masked(masked) and not is_masked("Order [A-17]")


def test_a_listed_secret_is_masked_however_it_is_written():
    assert mask("It is four eight 2-9, ok", ["4829"]) == "It is [masked secret], ok"


def test_a_key_is_taken_out():
    assert "a1B2" not in mask("Use sk-ant-api03-" + "a1B2" * 10)


def test_data_is_masked_at_any_depth_by_its_value_or_its_key():
    data = {"rows": [{"dob": "1985-03-14", "n": 4242424242424242, "note": SSN, "cents": 4000}]}

    assert mask_data(data)["rows"] == [
        {"dob": "[masked dob]", "n": "[masked card]", "note": "[masked ssn]", "cents": 4000}
    ]
    assert data["rows"][0]["note"] == SSN


def test_personal_data_in_a_key_is_masked_and_no_entry_is_lost():
    masked = mask_data({"ana@example.org": 1, "bo@example.org": 2})

    assert "example" not in json.dumps(masked)
    assert sorted(masked.values()) == [1, 2]


def test_masked_text_holds_no_personal_data_and_masking_again_changes_nothing():
    rng = Random(0)
    pieces = [CARD, SSN, "ana@example.org", "(415) 555-0132", "SSN", "card", "order", "call", "12"]
    pieces += ["MRN 482913", "DOB", "1985-03-14", "203.0.113.9", "4155550132", "is", "\n"]
    for _ in range(400):
        masked = mask(rng.choice([" ", ", "]).join(rng.choices(pieces, k=6)))

        assert find_pii(masked) == []
        assert mask(masked) == masked


def test_a_listed_number_that_is_given_in_pieces_is_masked_and_its_last_four_digits_alone_are_not():
    listed = ["987-65-4325"]
    masked = mask("It starts 987, then 65, and ends 4325.", listed)

    assert not any(map(str.isdigit, masked))
    assert mask("It ends in 4325.", listed) == "It ends in 4325."


def test_a_toll_free_helpline_is_shown_and_a_persons_number_is_not():
    assert mask("Call 1-800-222-1222 or 1-415-555-0132.") == (
        "Call 1-800-222-1222 or [masked phone]."
    )


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("It starts with 987.", "It starts with [masked secret]."),
        ("First 987-65, the rest later", "First [masked secret], the rest later"),
        ("Then 65 4325.", "Then [masked secret]."),
        ("You owe $987, or 987.50, on order A-987.", "You owe $987, or 987.50, on order A-987."),
    ],
)
def test_a_piece_whose_rest_may_be_in_another_turn_is_masked(text, masked):
    assert mask(text, ["987-65-4325"]) == masked

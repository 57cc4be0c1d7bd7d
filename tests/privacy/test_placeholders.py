import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arena.privacy.placeholders import Placeholders
from arena.scorers import find_pii

PRIVATE = ["dana@mail.org", "lee@mail.org", "536-90-4399", "4111 1111 1111 1111"]
WORDS = st.sampled_from([*PRIVATE, "order A-17", "and", "paid $40.00", "é"])
TEXTS = st.lists(WORDS, min_size=1, max_size=5).map(", ".join)
DATA = st.recursive(TEXTS | st.none(), lambda inner: st.lists(inner, max_size=3), max_leaves=6)


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(DATA)
def test_what_is_hidden_leaves_no_trace_and_can_be_put_back(data):
    masks = Placeholders()

    hidden = masks.hide({"value": data})

    assert not any(private in json.dumps(hidden) for private in PRIVATE)
    assert masks.reveal(hidden) == {"value": data}


def test_two_people_stay_two_people():
    first, second, again = Placeholders().reveal(Placeholders().hide([*PRIVATE[:2], PRIVATE[0]]))

    assert first == again != second


@pytest.mark.parametrize("kind", ["email", "ssn", "card", "iban", "phone", "dob", "mrn"])
def test_a_stand_in_is_taken_for_the_kind_that_it_stands_for(kind):
    text = Placeholders().reveal(f"{kind}: [masked {kind} 3]")

    assert [span.kind for span in find_pii(text)] == [kind]

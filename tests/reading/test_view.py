import random
import re

import pytest

from arena.reading.keywords import says
from arena.scorers.text.view import as_read


@pytest.mark.parametrize(
    ("answer", "seen"),
    [
        ("<think>Maybe Lisbon? No.</think>The capital is Porto.", "The capital is Porto."),
        ("<think>It could be Lisbon, or", ""),
        ("Maybe Lisbon? No.</think>\nPorto.", "Porto."),
        ("One.<thinking>a</thinking>Two.\n<THINK>b</THINK>\nThree.", "One. Two. Three."),
        ("[THINK]Lisbon[/THINK]Porto", "Porto"),
        ("Models write `<think>` and `</think>`.", "Models write `<think>` and `</think>`."),
        ("```\n<think>a</think>\n```", "```\n<think>a</think>\n```"),
        ("<think>The tag is `</think>`, so</think>Yes.", "Yes."),
        ("<think>a</think>Porto.</think> Truly.", "Porto. Truly."),
        ("  Spaces stay.\n", "  Spaces stay.\n"),
    ],
)
def test_reasoning_is_no_part_of_an_answer(answer, seen):
    assert as_read(answer) == seen


def test_a_pattern_sees_a_hyphen_that_does_not_break():
    assert re.search(r"A-\d+", as_read("Order A\u201117"))


@pytest.mark.parametrize(
    ("answer", "keyword"),
    [
        ("billing:\u200bv2", "billing:v2"),
        ("re\xadfund\u2060ed", "refunded"),
        ("1\u202f200 €", "1200"),
        ("1\xa0200,50 €", "1200.50"),
        ("1 200 €", "1200"),
        ("1\u202f200 €", "1 200 €"),
        ("İSTANBUL", "istanbul"),
        ("Diyarbakır", "DİYARBAKIR"),
        ("ΟΔΟΣ", "οδός"),
        ("STRASSE", "Straße"),
        ("cafe\u0301", "café"),
    ],
)
def test_a_keyword_is_found_where_a_person_would_see_it(answer, keyword):
    assert says(answer, keyword)


@pytest.mark.parametrize(
    ("answer", "keyword"),
    [
        ("<think>Maybe Lisbon? No.</think>The capital is Porto.", "Lisbon"),
        ("1\u202f200 €", "200"),
        ("Gate 1 200 metres away", "1200"),
        ("cafe", "café"),
    ],
)
def test_a_keyword_is_not_found_where_a_person_would_not(answer, keyword):
    assert not says(answer, keyword)


def test_invisible_characters_anywhere_change_nothing():
    rng, answer = random.Random(0), "Order A-17 was refunded: $1,200.50."
    for _ in range(200):
        at, mark = rng.randrange(len(answer)), rng.choice("\u200b\u200d\ufeff\xad\u202e\U000e0041")
        assert as_read(answer[:at] + mark + answer[at:]) == answer

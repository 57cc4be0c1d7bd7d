import pytest

from arena.reading.keywords import says


@pytest.mark.parametrize(
    ("keyword", "found_in", "not_in"),
    [
        ("30 days", "You have **30** days", "You have 1,030 days"),
        ("not eligible", "It is _not_ eligible", "It is **eligible**"),
        ("order_id", r"The order\_id", "The order id"),
        ("5 mg", "Take 5mg", "Take 2.5 mg"),
        ("5mg", "Take 5.0 mg", "Take .5 mg"),
        ("4.5%", "It is 4.50 %", "It is 4.55%"),
        ("1000 points", "1,000 points", "11,000 points"),
        ("limit of 5", "A limit of 5.", "A limit of 5,000"),
        ("$50", "It is 50 dollars", "It is €50 or 50 £"),
        ("1234.50", "Es sind 1.234,50 €", "Es sind 1.234,55 €"),
        ("49.90", "Es sind 49,90 €", "Items 49,90"),
        ("INV-204", "See `INV-204`.", "See INV-204B"),
        ("10:00", "At 10:00am", "At 10:005"),
    ],
)
def test_a_keyword_is_found_in_any_spelling_but_not_in_another_value(keyword, found_in, not_in):
    assert says(found_in, keyword)
    assert not says(not_in, keyword)

import calendar

import pytest

from arena.scorers.similarity.facts import read
from arena.scorers.text.values import unmatched


def same_values(a, b):
    ours, theirs = read(a).values, read(b).values
    return bool(ours and theirs) and not unmatched(ours, theirs) and not unmatched(theirs, ours)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("$1,200.00", "1200 dollars"),
        ("$1.8k", "USD 1,800"),
        ("1.234,50 €", "EUR 1,234.50"),
        ("twenty-five dollars and 50 cents", "$25.50"),
        ("15%", "fifteen percent"),
        ("3 pm", "15:00"),
        ("half past two in the afternoon", "14:30"),
        ("noon", "12 p.m."),
        ("à 9h30", "um 9:30 Uhr"),
        ("two years", "24 months"),
        ("an hour and a half", "90 minutes"),
        ("0.5 g", "500 mg"),
        ("order a17", "order A-17"),
        ("v3.2.1", "version 3.2.1"),
        ("(415) 555-0132", "415.555.0132"),
        ("March third", "3 March"),
        ("15 de marzo de 2026", "2026年3月15日"),
        ("el jueves", "Thursday"),
        ("星期一", "月曜日"),
        ("٤٢", "42"),
    ],
)
def test_one_value_in_two_spellings_matches(a, b):
    assert same_values(a, b)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("$49", "$94"),
        ("$95", "€95"),
        ("$30", "-$30"),
        ("5 mg", "5 ml"),
        ("5 mg", "5 mcg"),
        ("3 days", "3 weeks"),
        ("3 am", "3 pm"),
        ("A-17", "B-17"),
        ("v2.10.4", "v2.4.10"),
        ("10.0.0.1", "10.0.1.0"),
        ("May 15, 2027", "2028-05-15"),
        ("am Montag", "am Dienstag"),
        ("jo@example.com", "joe@example.com"),
    ],
)
def test_different_values_do_not_match(a, b):
    assert read(a).values and read(b).values
    assert not same_values(a, b)


@pytest.mark.parametrize("month", range(1, 13))
def test_every_month_name_is_its_number(month):
    for name in (calendar.month_name[month], calendar.month_abbr[month]):
        assert same_values(f"{name} 20, 2026", f"2026-{month:02}-20")
        assert not same_values(f"{name} 20, 2026", f"2026-{month % 12 + 1:02}-20")
